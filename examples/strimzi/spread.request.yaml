provider: aws
region: ap-northeast-2
zones: [ap-northeast-2a, ap-northeast-2b, ap-northeast-2c]
strategy: topology-spread
name: brokers
replicas: 6
matchLabels:
  strimzi.io/cluster: events
  strimzi.io/pool-name: brokers

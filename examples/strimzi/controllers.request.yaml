provider: aws
region: ap-northeast-2
zones: [ap-northeast-2a, ap-northeast-2b, ap-northeast-2c]
strategy: topology-spread
name: controllers
replicas: 3
matchLabels:
  strimzi.io/cluster: events
  strimzi.io/pool-name: controllers

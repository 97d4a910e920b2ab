provider: aws
region: us-east-1
zones: [us-east-1a, us-east-1b, us-east-1c]
strategy: topology-spread
name: controllers
replicas: 3
matchLabels:
  strimzi.io/cluster: events
  strimzi.io/pool-name: controllers

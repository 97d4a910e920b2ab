provider: aws
region: us-east-1
zones: [us-east-1a, us-east-1b, us-east-1c]
strategy: per-zone
name: brokers
replicas: 6

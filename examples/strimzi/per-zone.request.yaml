provider: aws
region: ap-northeast-2
zones: [ap-northeast-2a, ap-northeast-2b, ap-northeast-2c]
strategy: per-zone
name: brokers
replicas: 6

# Two brokers in each zone, with the rules that `zoneplan spread` gives for per-zone.request.yaml.
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-ap-northeast-2a
  labels:
    strimzi.io/cluster: events
spec:
  replicas: 2
  roles: [broker]
  storage:
    type: persistent-claim
    size: 100Gi
    deleteClaim: false
  template:
    pod:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: topology.kubernetes.io/zone
                    operator: In
                    values: [ap-northeast-2a]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-ap-northeast-2b
  labels:
    strimzi.io/cluster: events
spec:
  replicas: 2
  roles: [broker]
  storage:
    type: persistent-claim
    size: 100Gi
    deleteClaim: false
  template:
    pod:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: topology.kubernetes.io/zone
                    operator: In
                    values: [ap-northeast-2b]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-ap-northeast-2c
  labels:
    strimzi.io/cluster: events
spec:
  replicas: 2
  roles: [broker]
  storage:
    type: persistent-claim
    size: 100Gi
    deleteClaim: false
  template:
    pod:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: topology.kubernetes.io/zone
                    operator: In
                    values: [ap-northeast-2c]

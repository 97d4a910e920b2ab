# Two brokers in each zone, with the rules that `zoneplan spread` gives for per-zone.request.yaml.
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-us-east-1a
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
                    values: [us-east-1a]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-us-east-1b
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
                    values: [us-east-1b]
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaNodePool
metadata:
  name: brokers-us-east-1c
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
                    values: [us-east-1c]

# The cluster. Apply it with controllers.yaml, and with either spread.yaml or per-zone.yaml.
apiVersion: kafka.strimzi.io/v1
kind: Kafka
metadata:
  name: events
spec:
  kafka:
    # Kafka puts a partition's replicas on brokers of different racks, so a rack must be a zone.
    rack:
      topologyKey: topology.kubernetes.io/zone
    listeners:
      - {name: tls, port: 9093, type: internal, tls: true}
    config:
      default.replication.factor: 3
      min.insync.replicas: 2
      offsets.topic.replication.factor: 3
      transaction.state.log.replication.factor: 3
      transaction.state.log.min.isr: 2

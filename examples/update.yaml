# The cluster of cluster.yaml, later: training gains a zone, batch is new, and kafka goes.
id: shop
provider: aws
region: ap-northeast-2
platform: gardener
pools:
  - {name: main, main: true, machineTypes: [m6i.large]}
  - {name: training, machineTypes: [g6e.xlarge], zoneCount: 2}
  - {name: batch, machineTypes: [c7i.xlarge]}
removePools: [kafka]
existing:
  - {name: main, machineTypes: [m6i.large], zones: [ap-northeast-2a, ap-northeast-2b, ap-northeast-2c]}
  - {name: training, machineTypes: [g6e.xlarge], zones: [ap-northeast-2b]}
  - {name: kafkaa, pool: kafka, machineTypes: [r6i.xlarge], zones: [ap-northeast-2a]}
  - {name: kafkab, pool: kafka, machineTypes: [r6i.xlarge], zones: [ap-northeast-2b]}
  - {name: kafkac, pool: kafka, machineTypes: [r6i.xlarge], zones: [ap-northeast-2c]}

# EKS cannot give the node group db another type, so db2 takes over in the same zone.
id: shop
provider: aws
region: ap-northeast-2
platform: eks
pools:
  - {name: main, main: true, machineTypes: [m6i.large]}
  - {name: db2, replaces: db, machineTypes: [r7i.xlarge]}
removePools: [db]
existing:
  - {name: main, machineTypes: [m6i.large], zones: [ap-northeast-2a, ap-northeast-2c, ap-northeast-2d]}
  - {name: db, machineTypes: [r6i.xlarge], zones: [ap-northeast-2d]}

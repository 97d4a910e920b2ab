id: shop
provider: aws
region: ap-northeast-2
pools:
  - name: main
    main: true
    machineTypes: [m6i.large]
  - name: training
    machineTypes: [g6e.xlarge]
  - name: kafka
    machineTypes: [r6i.xlarge]
    perZone: {poolCount: 3}

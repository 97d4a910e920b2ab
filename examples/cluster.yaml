id: shop
provider: aws
region: us-east-1
pools:
  - name: main
    main: true
    machineTypes: [m6i.large]
  - name: training
    machineTypes: [trn1.2xlarge]
  - name: kafka
    machineTypes: [r6i.xlarge]
    perZone: {poolCount: 3}

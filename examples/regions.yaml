provider: aws
regions: [us-east-1, us-west-1, us-west-2, eu-central-1]
pools:
  - name: main
    main: true
    machineTypes: [m6i.large]
  - name: training
    machineTypes: [trn1.2xlarge]

providersConfiguration:
  aws:
    zonesDiscovery: true
    regionsSupportingMachine:
      g6: {ap-south-1: , us-west-2: }
    machinesVersions:
      mi.{size}: m6i.{size}
  azure:
    regions:
      eastus: {availabilityZoneCount: 3}
      centralus: {zones: "2, 3"}
      westus: {zones: ""}

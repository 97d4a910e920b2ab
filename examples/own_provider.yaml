datacentre:
  zonesDiscovery: true

apiVersion: v2
name: zoneplan
description: Plans the availability zones of a cluster's worker pools
type: application
version: 0.4.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"

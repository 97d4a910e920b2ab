variable "zoneplan_url" {
  description = "Where zoneplan listens, with no slash at the end."
  type        = string
  default     = "http://127.0.0.1:50051"
}

variable "tls" {
  description = "For an https URL: the server's authority, and this caller's certificate and key."
  type        = map(string)
  default     = {}
  sensitive   = true
  nullable    = false

  validation {
    condition     = length(setsubtract(keys(var.tls), ["ca_cert_pem", "client_cert_pem", "client_key_pem"])) == 0
    error_message = "The only keys of tls are ca_cert_pem, client_cert_pem and client_key_pem."
  }
}

variable "cluster_name" {
  description = "It settles ties between zones, so it must not change."
  type        = string
}

variable "region" {
  description = "The cluster's AWS region."
  type        = string
}

variable "account" {
  description = "The account's name in zoneplan's accounts file, where that has several."
  type        = string
  default     = ""
}

variable "subnet_ids" {
  description = "The subnets that node groups may use."
  type        = set(string)
}

variable "pools" {
  description = <<-EOT
    The node groups that the cluster should have, by name. Each needs instance_types, min_size and
    max_size. It may have high_availability, zone_count, min_zone_count, zones, excluded_zones, spot,
    max_pods and replaces.
  EOT
  type        = any
  nullable    = false

  validation {
    condition     = can([for entry in values(var.pools) : keys(entry)])
    error_message = "Give pools as a map from each node group's name to an object."
  }
}

variable "running_node_groups" {
  description = <<-EOT
    The node groups that the cluster has now, by name: {} for a new cluster. Each needs
    instance_types, subnet_ids, min_size and max_size. It may have desired_size, spot, has_volumes
    and zones.
  EOT
  type        = any
  nullable    = false

  validation {
    condition     = can([for entry in values(var.running_node_groups) : keys(entry)])
    error_message = "Give running_node_groups as a map from each node group's name to an object."
  }
}

variable "remove_pools" {
  description = "The running node groups to remove. Taking one out of pools removes nothing."
  type        = set(string)
  default     = []
}

variable "zone_ids" {
  description = "The account's zone IDs by zone name, for a zoneplan that answers from a snapshot."
  type        = map(string)
  default     = null
}

# These go to zoneplan as they are, and it refuses the keys that it does not know.

variable "pod_network" {
  description = "Where pods get their addresses, as the API's PodNetwork. Unset: from the VPC CNI."
  type        = any
  default     = null
}

variable "shortages" {
  description = "The zones that have run out of machines, as a list of the API's Shortage."
  type        = any
  default     = null
}

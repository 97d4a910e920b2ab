# Asks zoneplan which of a cluster's subnets each EKS node group should get.
# docs/calling.md says how to call it, and how to replace a node group.

terraform {
  required_version = ">= 1.5"
  required_providers {
    http = {
      source  = "registry.terraform.io/hashicorp/http"
      version = ">= 3.5"
    }
  }
}

# An object type drops the keys that it does not know, in silence. So these two variables take
# any type, and their keys are checked here. zoneplan checks the values.
locals {
  given = { pools = var.pools, running_node_groups = var.running_node_groups }

  required_keys = {
    pools               = ["instance_types", "min_size", "max_size"]
    running_node_groups = ["instance_types", "subnet_ids", "min_size", "max_size"]
  }
  optional_keys = {
    pools               = ["high_availability", "zone_count", "min_zone_count", "zones", "excluded_zones", "spot", "max_pods", "replaces"]
    running_node_groups = ["desired_size", "spot", "has_volumes", "zones"]
  }
  known_keys = { for variable, required in local.required_keys : variable => concat(required, local.optional_keys[variable]) }

  mistakes = flatten([for variable, entries in local.given : [for name in keys(entries) : [
    [for key in setsubtract(keys(entries[name]), local.known_keys[variable]) :
      "${variable}.${name} has the unknown key ${key}. It takes ${join(", ", local.known_keys[variable])}."
    ],
    [for key in local.required_keys[variable] :
      "${variable}.${name} needs ${key}." if try(entries[name][key], null) == null
    ],

    # zoneplan reads a maximum of 0 as none given, and EKS refuses it.
    try(entries[name].max_size < 1, false) ? ["${variable}.${name} needs a max_size of at least 1."] : [],
  ]]])

  # Each entry with every key, null where it was left out.
  filled = { for variable, entries in local.given : variable => {
    for name, entry in entries : name => { for key in local.known_keys[variable] : key => try(entry[key], null) }
  } }

  running = { for name, group in local.filled.running_node_groups : name => merge(group, {
    spot        = tobool(group.spot) == true
    has_volumes = tobool(group.has_volumes) == true
  }) }
}

locals {
  cluster = {
    id           = var.cluster_name
    provider     = "aws"
    platform     = "PLATFORM_EKS"
    region       = var.region
    account      = var.account
    subnets      = var.subnet_ids
    remove_pools = var.remove_pools
    pod_network  = var.pod_network
    shortages    = var.shortages
    zone_ids     = var.zone_ids

    pools = [for name, pool in local.filled.pools : {
      name              = name
      machine_types     = pool.instance_types
      min_nodes         = pool.min_size
      max_nodes         = pool.max_size
      high_availability = pool.high_availability
      zone_count        = pool.zone_count
      min_zone_count    = pool.min_zone_count
      zones             = pool.zones
      excluded_zones    = pool.excluded_zones
      spot              = pool.spot
      node_config       = pool.max_pods == null ? null : { max_pods = pool.max_pods }
      replaces          = pool.replaces
    }]

    # Without these, a new subnet or pool could give a running node group other subnets, and
    # Terraform would replace it. Their sizes tell how much of a resize is growth.
    existing = [for name, group in local.running : {
      name          = name
      machine_types = group.instance_types
      subnets       = group.subnet_ids
      min_nodes     = group.min_size
      max_nodes     = group.max_size
      nodes         = group.desired_size
      spot          = group.spot
      has_volumes   = group.has_volumes

      # Subnets tell the zones, where there are any.
      zones = try(length(group.subnet_ids), 0) == 0 ? group.zones : null
    }]
  }
}

data "http" "plan" {
  url             = "${var.zoneplan_url}/zoneplan.v1.PlannerService/PlanPools"
  method          = "POST"
  request_headers = { content-type = "application/json" }
  request_body    = jsonencode({ cluster = { for key, value in local.cluster : key => value if value != null } })

  ca_cert_pem     = lookup(var.tls, "ca_cert_pem", null)
  client_cert_pem = lookup(var.tls, "client_cert_pem", null)
  client_key_pem  = lookup(var.tls, "client_key_pem", null)

  # Every call is safe to repeat. The provider repeats it after a 429 or a 5xx. If it gives
  # up, zoneplan's log has the cause.
  retry {
    attempts     = 3
    min_delay_ms = 1000
  }

  lifecycle {
    precondition {
      condition     = length(local.mistakes) == 0
      error_message = join("\n", local.mistakes)
    }

    postcondition {
      condition     = self.status_code == 200
      error_message = "zoneplan: ${replace(try(jsondecode(self.response_body).message, self.response_body), local.api_size, local.own_size)}"
    }
  }
}

locals {
  plan = jsondecode(data.http.plan.response_body)

  # Advice must name this module's keys: min_size for min_nodes, and max_size for max_nodes.
  api_size = "/\\b(min|max)_nodes\\b/"
  own_size = "$${1}_size"

  # Terraform would destroy one node group while it is still creating another. So removals wait
  # for an apply that creates nothing.
  created = [for group in local.plan.nodePools : group.name if group.action == "ACTION_CREATE"]
  waiting = [for group in local.plan.removals : group if length(local.created) > 0]

  notices = concat(
    [for notice in local.plan.notices : replace(notice.message, local.api_size, local.own_size)],
    [for group in local.waiting :
      "Node group ${group.name} is not removed yet. Apply this plan, add ${join(", ", local.created)} to running_node_groups once ready, and apply again."
    ],
  )
}

check "notices" {
  assert {
    condition     = length(local.notices) == 0
    error_message = join("\n", formatlist("zoneplan: %s", local.notices))
  }
}

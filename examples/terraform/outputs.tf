output "node_groups" {
  description = "What to give each aws_eks_node_group. Once applied, it can go back in as running_node_groups."
  value = { for group in concat(local.plan.nodePools, local.waiting) : group.name => {
    # Terraform replaces a node group if one of these changes, even the order of its types. So a
    # running one keeps exactly what it has.
    instance_types = tolist(try(local.running[group.name].instance_types, group.resolvedMachineTypes))
    subnet_ids     = toset(try(local.running[group.name].subnet_ids, group.subnets))
    spot           = try(local.running[group.name].spot, group.spot)

    min_size    = group.minNodes
    max_size    = group.maxNodes
    zones       = toset(group.zones)
    has_volumes = try(local.running[group.name].has_volumes, false)
  } }
}

output "notices" {
  description = "The text of each warning, such as a quota that max_size would pass."
  value       = local.notices
}

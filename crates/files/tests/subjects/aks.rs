use zoneplan_core::{ClusterRequest, PodAddressing, State, ZoneSource};
use zoneplan_files::Found;

use crate::{SUBSCRIPTION, node_pools, outline, read, request, subject};

fn cluster(network: &str, pool: &str) -> ClusterRequest {
    request(&format!(
        "{{name: shop, location: eastus, networkProfile: {{{network}}}, agentPoolProfiles: [{{name: a, {pool}}}]}}"
    ))
}

#[test]
fn a_pool_gives_its_mode_disk_subnets_and_surge() {
    let fields = "mode: System, osDiskSizeGB: 128, maxPods: 50, count: 10, vnetSubnetID: nodes, podSubnetId: pods";
    let pool = |more: &str| cluster("", &format!("{fields}, {more}")).existing.remove(0);
    let ephemeral = pool("osDiskType: Ephemeral, upgradeSettings: {maxSurge: 33%}");
    let config = &ephemeral.nodes.config;
    assert_eq!(
        (config.system, &*config.disk_type, config.disk_gib, config.max_pods),
        (true, "Ephemeral", 128, 50)
    );
    assert_eq!(
        (&*ephemeral.subnets[0], &*ephemeral.pod_subnet, ephemeral.nodes.max_surge),
        ("nodes", "pods", 4)
    );

    let managed = pool("osDiskType: Managed, upgradeSettings: {maxSurge: null}");
    assert_eq!((&*managed.nodes.config.disk_type, managed.nodes.max_surge), ("", 1));
    assert_eq!(pool("scaleSetPriority: Spot").nodes.max_surge, 0);
}

#[test]
fn a_virtual_machines_pool_is_a_node_pool_for_each_size() {
    let pools = |scale: &str| {
        let pools = cluster("", &format!("vmSize: '', virtualMachinesProfile: {{scale: {scale}}}"))
            .existing;
        let describe = |pool: &zoneplan_core::NodePoolRequest| {
            format!(
                "{} {} {}..{}",
                pool.name, pool.nodes.machine_types[0], pool.nodes.min_nodes, pool.nodes.max_nodes
            )
        };
        Vec::from_iter(pools.iter().map(describe))
    };
    assert_eq!(pools("{autoscale: [{size: D2, minCount: 1, maxCount: 3}]}"), ["a D2 1..3"]);
    assert_eq!(pools("{autoscale: {size: D2, minCount: 1, maxCount: 3}}"), ["a D2 1..3"]);
    assert_eq!(
        pools("{manual: [{size: D2, count: 2}, {sizes: [D4, D8], count: 1}]}"),
        ["a/D2 D2 2..2", "a/D4 D4 1..1"]
    );
}

#[test]
fn the_resource_managers_list_is_read() {
    let resource = "{name: shop, location: eastus, properties: {agentPoolProfiles: [{name: a}]}}";
    assert_eq!(outline(&format!("{{value: [{resource}], nextLink: null}}")), ["shop"]);
}

#[test]
fn zones_that_aks_chooses_are_unknown() {
    let pool = cluster("", "availabilityZones: [auto]").existing.remove(0);
    assert_eq!((pool.zone_source, pool.zones.len()), (ZoneSource::Unknown, 0));
}

#[test]
fn pods_take_addresses_as_the_network_plugin_has_it() {
    use PodAddressing::{Range, Subnet};
    for (profile, addressing, range) in [
        ("networkPlugin: azure, podCidr: null", Some(Subnet), ""),
        (
            "networkPlugin: azure, networkPluginMode: overlay, podCidr: 10.0.0.0/22",
            Some(Range),
            "10.0.0.0/22",
        ),
        (
            "networkPlugin: kubenet, podCidrs: ['fd00::/64', 10.1.0.0/16]",
            Some(Range),
            "10.1.0.0/16",
        ),
        ("networkPlugin: kubenet", Some(Range), "10.244.0.0/16"),
        ("networkPlugin: none, podCidr: 10.0.0.0/22", None, ""),
        ("", None, ""),
    ] {
        let network = cluster(profile, "").pod_network;
        assert_eq!((network.addressing, &*network.range), (addressing, range), "{profile}");
    }
}

#[test]
fn aks_is_read_alone_in_an_array_and_as_a_resource() {
    let profiles = r#""agentPoolProfiles": [
        {"name": "system", "vmSize": "Standard_D4s_v5", "availabilityZones": ["1", "2"], "count": 3, "minCount": 2, "maxCount": 5},
        {"name": "batch", "vmSize": "Standard_F8", "availabilityZones": null, "count": 1, "minCount": null, "scaleSetPriority": "Spot"}]"#;
    let head =
        format!(r#""id": "/subscriptions/{SUBSCRIPTION}/x", "name": "shop", "location": "eastus""#);
    for text in [
        format!(r#"{{{profiles}, "kind": "Base", {head}}}"#),
        format!("[{{{head}, {profiles}}}]"),
        format!(r#"{{{head}, "properties": {{{profiles}}}}}"#),
    ] {
        let cluster = request(&text);
        assert_eq!(
            node_pools(&cluster),
            ["system [Standard_D4s_v5] [1 2] 2..5", "batch [Standard_F8] [] 1..1"]
        );
        assert!(cluster.state == State::Running && cluster.existing[1].nodes.spot);
        assert_eq!(subject(&text).target.subscription.as_deref(), Some(SUBSCRIPTION));
    }
    let pools =
        r#"[{"name": "a", "type": "Microsoft.ContainerService/managedClusters/agentPools"}]"#;
    let Found::Error(error) = read(pools).remove(0) else { panic!() };
    assert_eq!(error.remedy.unwrap(), "Check what `az aks show` prints instead");
}

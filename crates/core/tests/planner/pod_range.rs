//! A range of the pods' own, and the requests that describe a network badly.

use zoneplan_core::*;

use crate::addresses::{aws, azure, planned, pods, rules};
use crate::world::{World, counted, with};

fn range(cidr: &str, node_prefix_length: u32) -> PodNetwork {
    with!(pods(PodAddressing::Range), range: cidr.into(), node_prefix_length: node_prefix_length)
}

fn verdict(
    network: PodNetwork,
    nodes: [u32; 2],
    max_surge: u32,
    platform: Option<Platform>,
) -> Verdict {
    let pools = [
        counted("one", "d4", 1, [1, 0]),
        with!(counted("rest", "d4", 1, nodes.map(|all| all - 1)), nodes.max_surge: max_surge),
    ];
    azure().validate(&with!(azure().request(&pools, ""), pod_network: network, platform: platform))
}

#[test]
fn the_range_needs_a_part_for_each_node_of_the_cluster() {
    let found =
        |nodes, surge, platform| rules(&verdict(range("10.0.0.0/22", 0), nodes, surge, platform));
    assert_eq!(found([4, 4], 0, None), []);
    assert_eq!(found([5, 5], 0, None), [Rule::PodRangeTooSmall]);
    assert_eq!(found([4, 5], 0, None), [Rule::PodRangeBelowMax]);
    assert_eq!(found([2, 4], 0, Some(Platform::Aks)), []);
    assert_eq!(found([2, 5], 0, Some(Platform::Aks)), [Rule::PodRangeTooSmall]);
    assert_eq!(found([2, 2], 2, None), []);
    assert_eq!(found([2, 2], 3, None), [Rule::AddressesBelowSurge]);
}

#[test]
fn each_way_out_of_a_small_range_works() {
    let problems = |cidr, length, nodes| verdict(range(cidr, length), [nodes; 2], 0, None).problems;
    assert_eq!(
        problems("10.0.0.0/23", 0, 5)[0].message(),
        "The pods' range 10.0.0.0/23 holds 2 nodes at a /24 each, and the cluster has 5. Use a range \
         of /21 or larger. Or give each node a /26, and at most 32 pods. Or ask for at most 1 node in pool rest."
    );
    assert_eq!(
        [
            problems("10.0.0.0/21", 0, 5),
            problems("10.0.0.0/23", 26, 5),
            problems("10.0.0.0/23", 0, 2)
        ],
        [[], [], []]
    );
    assert_eq!([problems("10.0.0.0/22", 0, 5).len(), problems("10.0.0.0/23", 25, 5).len()], [1, 1]);
}

#[test]
fn nodes_that_only_run_or_are_yet_to_be_removed_hold_their_parts() {
    let world = azure();
    let mut request = with!(world.request(&[counted("new", "d4", 1, [2, 0])], "kept@1=d4 old@1=d4"), pod_network: range("10.0.0.0/22", 0));
    request.remove_pools = vec!["old".into()];
    request.existing.iter_mut().for_each(|running| running.running_nodes = Some(1));
    assert_eq!(world.validate(&request).problems, []);
    request.existing[1].running_nodes = Some(2);
    assert_eq!(world.problem(&request).problem().unwrap(), ProblemKind::PodRangeTooSmall);
}

#[test]
fn a_bad_network_names_its_field() {
    let violation = |world: &World, change: &dyn Fn(&mut ClusterRequest)| {
        let mut request = world.request(&[counted("p", "any", 1, [1, 0])], "");
        change(&mut request);
        world.cloud.cluster(&request, Call::Plan).unwrap_err().to_string()
    };
    for (network, expected) in [
        (range("10.0.0.0", 0), "range: \"10.0.0.0\" is not an IPv4 CIDR, such as 10.0.0.0/16"),
        (range("fd00::/56", 0), "range: \"fd00::/56\" is not an IPv4 CIDR, such as 10.0.0.0/16"),
        (range(" ", 0), "range: must not be empty, since addressing is RANGE"),
        (
            range("10.0.0.0/25", 0),
            "range: each node's /24 is larger than the whole range, 10.0.0.0/25",
        ),
        (
            range("10.0.0.0/16", 15),
            "node_prefix_length: each node's /15 is larger than the whole range, 10.0.0.0/16",
        ),
        (range("10.0.0.0/16", 280), "node_prefix_length: must be at most 32, not 280"),
        (with!(range("10.0.0.0/16", 0), addressing: None), "range: needs addressing to be RANGE"),
        (
            pods(PodAddressing::SubnetPrefixes),
            "addressing: must be SUBNET, RANGE or OTHER on this provider",
        ),
        (
            with!(pods(PodAddressing::Subnet), addresses_at_start: Some(1)),
            "addresses_at_start: needs addressing to be SUBNET or SUBNET_PREFIXES, on AWS",
        ),
    ] {
        assert_eq!(
            violation(&azure(), &|request| request.pod_network = network.clone()),
            format!("pod_network.{expected}")
        );
    }
    for (subnet, expected) in [
        (planned("two", "r-1a", 33), "range: \"10.0.0.0/33\" is not an IPv4 CIDR"),
        (planned("ONE", "r-1a", 24), "name: \"ONE\" is listed twice"),
        (planned("", "r-1a", 24), "name: must not be empty"),
        (planned("two", "", 24), "zone: must not be empty"),
    ] {
        let found = violation(&aws(), &|request| {
            request.planned_subnets = vec![planned("one", "r-1a", 24), subnet.clone()]
        });
        assert!(found.starts_with(&format!("planned_subnets[1].{expected}")), "{found}");
    }
    let outside = "/subscriptions/s/resourceGroups/../providers/Microsoft.Network/virtualNetworks/n/subnets/x";
    for id in [outside, "subnet-0a", "/subscriptions/s?x"] {
        let found = violation(&azure(), &|request| request.subnets = vec![id.into()]);
        assert!(found.starts_with("subnets[0]: ") && found.contains("resource ID"), "{found}");
    }
}

#[test]
fn the_largest_counts_and_ranges_overflow_nothing() {
    for addressing in [PodAddressing::Subnet, PodAddressing::SubnetPrefixes] {
        let mut request = aws().request(&[], "p@a=m5.large q@a=p3dn.24xlarge");
        request.pod_network = with!(pods(addressing), addresses_at_start: Some(u32::MAX));
        request.planned_subnets = vec![planned("all", "r-1a", 0), planned("none", "r-1a", 32)];
        for node_pool in &mut request.existing {
            (
                node_pool.nodes.min_nodes,
                node_pool.nodes.max_surge,
                node_pool.nodes.config.max_pods,
            ) = (u32::MAX, u32::MAX, u32::MAX);
        }
        assert!(rules(&aws().check(&request, true).verdict).contains(&Rule::TooFewAddresses));
    }
    let most = |network| rules(&verdict(network, [u32::MAX; 2], u32::MAX, None));
    assert!(most(range("0.0.0.0/0", 32)).contains(&Rule::AddressesBelowSurge));
    assert!(most(range("0.0.0.0/0", 1)).contains(&Rule::PodRangeTooSmall));
}

#[test]
fn on_aks_the_maximum_of_a_node_pool_that_only_runs_counts_too() {
    let world = azure();
    let problems = |max_nodes| {
        let mut request = world.request(&[counted("new", "d4", 1, [1, 0])], "kept@1=d4");
        (request.pod_network, request.platform) = (range("10.0.0.0/22", 0), Some(Platform::Aks));
        (request.existing[0].nodes.min_nodes, request.existing[0].nodes.max_nodes) = (1, max_nodes);
        world.validate(&request).problems.len()
    };
    assert_eq!([problems(3), problems(4)], [0, 1]);
}

#[test]
fn a_gardener_cluster_that_runs_is_not_told_to_change_its_range() {
    let remedies = |existing| {
        let mut request = azure().request(&[counted("p", "d4", 1, [5, 0])], existing);
        (request.pod_network, request.platform) =
            (range("10.0.0.0/23", 0), Some(Platform::Gardener));
        Vec::from_iter(azure().problem(&request).remedies.into_iter().map(|remedy| remedy.message))
    };
    assert_eq!(remedies("")[0], "Use a range of /21 or larger");
    assert_eq!(
        remedies("p@1=d4"),
        [
            "Move to a new cluster with a range of /21 or larger, since Gardener cannot change it",
            "Ask for at most 2 nodes in pool p"
        ]
    );
}

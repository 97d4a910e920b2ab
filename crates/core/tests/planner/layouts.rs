//! A cluster's subnets, its control plane, and its platform's rules about zones.

use zoneplan_core::*;

use crate::checks::{NONE, PUBLIC, east};
use crate::support::{Cloud, numbered, words};
use crate::world::{World, counted, with};

/// An eksctl file whose subnets exist: `subnet-a` for the key `a`, and so on.
pub(crate) fn in_vpc(world: &World, keys: &str, groups: &str) -> ClusterRequest {
    let mut request = world.eksctl(keys, groups);
    for subnet in &mut request.planned_subnets {
        subnet.id = format!("subnet-{}", subnet.name);
    }
    request
}

fn offline(world: &World, request: &ClusterRequest) -> Vec<String> {
    World { unread_subnets: Some(Unread::NoLiveCloud), ..world.clone() }.found(request)
}

#[test]
fn the_control_plane_needs_two_zones_that_exist_are_open_and_are_accepted() {
    let mut world = east();
    world.cloud = world.cloud.mark("f", |zone| zone.unavailable = true);
    assert_eq!(
        world.found(&world.eksctl("a", "")),
        ["control-plane-zones@a planned_subnets[0].zone"]
    );
    let mut request = world.eksctl("a c z f b", "");
    let expected = [
        "control-plane-zone-refused@c planned_subnets[1].zone",
        "unknown-zone@z planned_subnets[2].zone",
        "zone-unavailable@f planned_subnets[3].zone",
    ];
    assert_eq!(world.found(&request), expected);
    request.control_plane = ControlPlane::Unknown;
    assert_eq!(world.found(&request), expected[1..2]);
    request.planned_subnets.drain(2..4);
    for control_plane in [ControlPlane::Subnets(words("a b")), ControlPlane::Unknown] {
        assert_eq!(world.found(&with!(request, control_plane: control_plane)), NONE);
    }
}

#[test]
fn of_an_unknown_choice_of_subnets_only_what_holds_for_all_is_a_problem() {
    let world = east();
    let mut request = with!(world.eksctl("a b c d", "g=rare"), tool: Some(&Tool::TERRAFORM));
    request.control_plane = ControlPlane::SomeSubnets(words("a b c"));
    request.existing[0] = with!(
        request.existing[0],
        zone_source: ZoneSource::SomeSubnets,
        traits.subnet_group: None,
        subnets: words("d a"),
    );
    let refused = "control-plane-zone-refused@c planned_subnets[2].zone";
    assert_eq!(
        world.found(&request),
        [&format!("?{refused}"), "?type-not-in-zone@a existing[0].subnets[1]"]
    );
    request.control_plane = ControlPlane::SomeSubnets(words("a c"));
    request.existing[0].subnets = words("b a");
    assert_eq!(world.found(&request), [refused, "type-not-in-zone@ab existing[0].subnets[0]"]);
}

#[test]
fn a_new_eks_cluster_from_the_api_needs_two_zones_too() {
    let eks = |world: &World| with!(world.fresh("g@a=any"), platform: Some(Platform::Eks));
    let world = east();
    let allowed = |zones| with!(eks(&world), allowed_zones: words(zones));
    assert_eq!(world.found(&allowed("us-east-1a")), ["control-plane-zones region"]);
    assert_eq!(world.found(&allowed("us-east-1a us-east-1c")), ["control-plane-zones region"]);
    assert_eq!(world.found(&allowed("us-east-1a us-east-1b")), NONE);
    assert_eq!(world.found(&with!(allowed("us-east-1a"), state: State::Running)), NONE);
    assert_eq!(world.found(&eks(&world)), ["?control-plane-zones@a existing[0].zones[0]"]);
    let world = east().subnet("a", 9);
    assert_eq!(world.found(&eks(&world)), ["control-plane-zones region"]);
}

#[test]
fn each_zone_of_a_node_pool_needs_a_subnet_of_its_own_group() {
    let world = east();
    let mut request = world.eksctl("a b", "g@b,d,z=any all=any");
    let expected =
        ["unknown-zone@z existing[0].zones[2]", "zone-without-subnet@d existing[0].zones[1]"];
    assert_eq!(world.found(&request), expected);
    request.existing.remove(0);
    request.existing[0].traits.subnet_group = Some(SubnetGroup::new(PUBLIC.list, "private subnet"));
    assert_eq!(world.found(&request)[0], "zone-without-subnet existing[0].name");
}

#[test]
fn a_node_pool_is_in_the_zones_of_its_subnets_as_far_as_they_are_known() {
    let world = east();
    let found = |subnets| {
        let mut request = in_vpc(&world, "a d", "g=rare");
        request
            .planned_subnets
            .push(PlannedSubnet { name: "far".into(), ..PlannedSubnet::default() });
        let group = &mut request.existing[0];
        *group = with!(group, zone_source: ZoneSource::Listed, traits.subnet_group: None, subnets: words(subnets));
        offline(&world, &request)
    };
    assert_eq!(found("d subnet-a"), ["type-not-in-zone@a existing[0].subnets[1]"]);
    assert_eq!(found("d far"), ["?zones-unchecked existing[0].name"]);
    assert_eq!(found("far"), ["?zones-unchecked existing[0].name"]);
    assert_eq!(found("d typo")[0], "unknown-subnet existing[0].subnets[1]");
}

#[test]
fn subnets_are_where_the_cloud_says_whatever_the_file_does() {
    let mut world = east().subnet("a", 9).subnet("b", 9).subnet("d", 9);
    world.subnets[2].network = "vpc-2".into();
    let mut request = in_vpc(&world, "a b", "g@b=any");
    assert_eq!(world.found(&request), NONE);
    request.planned_subnets[1].zone = "us-east-1f".into();
    assert_eq!(world.found(&request), ["subnet-in-other-zone planned_subnets[1].id"]);
    assert_eq!(
        world.found(&in_vpc(&world, "a f", "g@f=any")),
        ["unknown-subnet planned_subnets[1].id"]
    );
    assert_eq!(world.found(&in_vpc(&world, "a d", "")), ["several-networks planned_subnets[0].id"]);
}

#[test]
fn subnets_need_not_be_looked_up_if_the_file_gives_their_zones() {
    let world = east();
    let needs = |request: &ClusterRequest| {
        let check = world.validated(request);
        let needs = check.unwrap().needs();
        (crate::support::texts(&needs.subnets), needs.subnets_are_optional)
    };
    let mut request = in_vpc(&world, "a b", "g@a=any");
    assert_eq!(needs(&request), (words("subnet-a subnet-b"), true));
    assert_eq!(offline(&world, &request), NONE);
    let unchecked = ["?subnets-unchecked planned_subnets[0].id"];
    assert_eq!(offline(&world, &with!(request, state: State::New)), unchecked);
    request.planned_subnets[1].zone.clear();
    assert_eq!(
        (needs(&request).1, offline(&world, &request)),
        (false, unchecked.map(String::from).to_vec())
    );
}

#[test]
fn a_gardener_worker_needs_zones_except_where_the_cloud_and_the_file_do_without() {
    let gardener = |world: &World, workers| with!(world.request(&[], workers), platform: Some(Platform::Gardener));
    assert_eq!(east().found(&gardener(&east(), "w=any")), ["no-zones existing[0].name"]);
    let azure = World::new(numbered("1 2 3"));
    let found = |zoned, workers| azure.found(&with!(gardener(&azure, workers), zoned: zoned));
    assert_eq!(found(None, "w=vm"), NONE);
    assert_eq!(found(Some(true), "w=vm z@1=vm"), ["zonal-and-non-zonal existing[0].name"]);
    assert_eq!(found(Some(false), "w=vm z@1=vm"), ["zonal-and-non-zonal existing[1].zones[0]"]);
}

#[test]
fn gardener_needs_a_node_for_each_zone_only_for_system_components() {
    let world = east();
    let request = |workers, most: [u32; 2]| {
        let mut request = with!(world.request(&[], workers), platform: Some(Platform::Gardener));
        request
            .existing
            .iter_mut()
            .zip(most)
            .for_each(|(worker, most)| worker.nodes.max_nodes = most);
        request
    };
    let too_low = ["max-nodes-too-low existing[0].max_nodes"];
    assert_eq!(world.found(&request("w@a,b=any other@b,a=any", [1, 2])), NONE);
    assert_eq!(world.found(&request("w@a,b=any other@a,b,d=any", [1, 3])), too_low);
    for (without, expected) in [(0, &NONE[..]), (1, &too_low[..])] {
        let mut request = request("w@a,b=any other@a,b=any", [1, 1 + without as u32]);
        request.existing.truncate(1 + without);
        request.existing[without].traits.no_system_components = true;
        assert_eq!(world.found(&request), expected);
    }

    let pools = |most| [counted("main", "rare", 2, [0, most]), counted("small", "rare", 2, [0, 1])];
    let plan = |most| {
        world.plan(&with!(world.request(&pools(most), ""), platform: Some(Platform::Gardener)))
    };
    assert!(plan(2).is_ok() && plan(1).is_err());
}

#[test]
fn kyma_has_at_most_eight_zones_on_aws() {
    let zones = "a b c d e f g h i";
    let world = World::new(Cloud::new("r-1", ZoneNames::Appended, zones).offer("any", zones));
    let request = world.request(&[], "x@a,b,c,d,e=any y@a,f,g,h,i=any");
    assert_eq!(world.found(&request), NONE);
    assert_eq!(
        world.found(&with!(request, tool: Some(&Tool::KYMA))),
        ["too-many-zones@i existing[1].zones[4]"]
    );
}

#[test]
fn a_made_up_name_is_not_held_to_the_platforms_rules() {
    let world = east();
    let mut request =
        with!(world.request(&[], "Not_A_Name@a=any"), platform: Some(Platform::Gardener));
    assert_eq!(world.found(&request), ["node-pool-name existing[0].name"]);
    request.existing[0].traits.has_made_up_name = true;
    assert_eq!(world.found(&request), NONE);
}

#[test]
fn a_finding_names_the_entry_of_a_list_however_it_is_spelt() {
    let world = east();
    let mut request = world.request(&[], "g=rare");
    request.existing[0].zones = words("us-east-1d,us-east-1f us-east-1d use1-az1 B");
    let problem = &world.report(&request).verdict.problems[0];
    let zones = FieldPath::node_pool(0).key("zones");
    assert_eq!((&problem.field, &problem.related[0].0), (&zones.index(2), &zones.index(3)));

    request.existing[0].zones = words("a a*");
    let violations = world.validated(&request).unwrap_err();
    assert_eq!(violations.as_slice()[0].path, zones.index(1));
    assert!(zones < zones.index(2) && zones.index(2) < zones.index(10));
}

#[test]
fn zone_loss_is_remarked_on_only_where_a_more_even_spread_would_help() {
    let world = east();
    let remark = |node_pools, nodes: &[u32]| {
        let mut request = world.request(&[], node_pools);
        request
            .existing
            .iter_mut()
            .zip(nodes)
            .for_each(|(pool, nodes)| pool.nodes.min_nodes = *nodes);
        let report = world.report(&request);
        assert_eq!(report.verdict, Verdict::default());
        report.zone_loss.map(|notice| notice.cause)
    };
    assert_eq!(remark("x@a=any", &[9]), None);
    assert_eq!(remark("x@a,b=any", &[1]), None);
    assert_eq!(remark("x@a,b=any", &[3]), None);
    assert_eq!(remark("x@a,b,d=any y@a=any", &[3, 1]), None);
    // The cloud chooses where a node pool's odd nodes go.
    assert_eq!(remark("x@a,b,d=any y@a,b,d=any", &[2, 1]), None);
    assert_eq!(
        remark("x@a,b=any y@b=any", &[1, 4]).unwrap(),
        "Losing zone us-east-1b would take at least 4 of the 5 nodes"
    );
    assert_eq!(
        remark("x@a,b=any y@b=any", &[2, 3]).unwrap(),
        "Losing zone us-east-1b would take 4 of the 5 nodes"
    );

    let mut seen = world.request(&[], "x@a,b=any");
    seen.existing[0] = with!(seen.existing[0], running_nodes: Some(6), nodes_by_zone: vec![1, 5]);
    assert_eq!(world.report(&seen).nodes_after_zone_loss, Some(1));
    seen.existing[0].running_nodes = Some(7);
    assert_eq!(world.report(&seen).nodes_after_zone_loss, None);
}

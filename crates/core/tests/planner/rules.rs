//! Aliases, region rules and the spelling of zones.

use zoneplan_core::*;

use crate::support::*;

fn resolve(aliases: &[(&str, &str)], name: &str) -> String {
    numbered("").aliases(aliases).settings.resolve(&name.parse().unwrap()).unwrap().to_string()
}

#[test]
fn the_most_specific_alias_wins_in_one_pass() {
    let sizes = [
        ("Standard_D{size}", "Standard_D{size}_v3"),
        ("Standard_D{size}s", "Standard_D{size}s_v5"),
    ];
    assert_eq!(resolve(&sizes, "Standard_D2s"), "Standard_D2s_v5");
    assert_eq!(resolve(&sizes, "standard_d4"), "Standard_D4_v3");
    assert_eq!(resolve(&sizes, "Standard_D48s_v5"), "Standard_D48s_v5");

    assert_eq!(resolve(&[("{a}.{b}xlarge", "many"), ("m.{a}", "few")], "m.2xlarge"), "few");
    assert_eq!(resolve(&[("{a}b", "later"), ("a{a}", "earlier")], "ab"), "earlier");
    assert_eq!(resolve(&[("a", "b"), ("b", "c")], "a"), "b");
    assert_eq!(resolve(&[("m.{a}", "dot")], "mxlarge"), "mxlarge");
    assert_eq!(resolve(&[("{a}-{b}", "{b}.{a}")], "x-y"), "y.x");
}

#[test]
fn a_broken_alias_is_refused() {
    for (pattern, target) in [
        ("m.{size", "x"),
        ("m.{}", "x"),
        ("m.*", "x"),
        ("", "x"),
        ("m", "m.{size}"),
        ("{a}{a}", "x"),
        ("m", "$1"),
    ] {
        assert!(Alias::new(pattern, target).is_err(), "{pattern}: {target}");
    }
}

#[test]
fn the_longest_prefix_says_where_a_type_may_go() {
    let mut cloud =
        ["g6", "g6e", "g6f", "m5"].iter().fold(lettered(), |cloud, name| cloud.offer(name, "a b"));
    let rule = |prefix: &str, region: &str, zones: &str| RegionRule {
        prefix: prefix.parse().unwrap(),
        regions: [(
            region.parse().unwrap(),
            zones.split_whitespace().map(|zone| cloud.zone(zone)).collect(),
        )]
        .into(),
    };
    let rules =
        vec![rule("G6", "r-1", ""), rule("g6e", "elsewhere", ""), rule("g6f", "r-1", "c x")];
    cloud.settings = ProviderSettings::new(cloud.settings.conventions, vec![], rules);

    let problem = cloud.problem(&[pool("p", "g6e")], "");
    assert_eq!(problem.problem(), Some(ProblemKind::NotAllowedInRegion));
    assert!(problem.message().contains("allowed in elsewhere"));

    let discovery = Discovery::new("r-1", &words("g6 g6e g6f m5"), &cloud.settings).unwrap();
    assert_eq!(texts(&discovery.needs().offerings), ["g6", "g6f", "m5"]);
    let (zones, found) = discovery.discover(&cloud.facts(FactSource::OwnAccount), false);
    let found: Vec<_> = found.iter().map(|entry| texts(&entry.zones).join(" ")).collect();
    assert_eq!(
        (zones.len(), found),
        (7, ["r-1a r-1b", "", "r-1c r-1x", "r-1a r-1b"].map(String::from).to_vec())
    );
}

#[test]
fn discovery_leaves_out_unavailable_zones_and_special_ones_unless_asked() {
    let cloud =
        lettered().mark("c", |zone| zone.unavailable = true).mark("f", |zone| zone.special = true);
    let discovery = Discovery::new("r-1", &words("rare"), &cloud.settings).unwrap();
    assert_eq!(discovery.discover(&cloud.facts(FactSource::OwnAccount), false).1[0].zones, []);
    assert_eq!(
        texts(&discovery.discover(&cloud.facts(FactSource::OwnAccount), true).1[0].zones),
        ["r-1f"]
    );
}

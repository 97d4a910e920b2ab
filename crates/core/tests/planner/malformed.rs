//! Requests that are refused before anything is looked up.

use zoneplan_core::*;

use crate::support::*;

#[test]
fn every_bad_field_is_named() {
    let spec = ClusterRequest {
        id: "a\nb".into(),
        region: "us-east-1.evil.example/".into(),
        allowed_zones: words("a/b"),
        ..lettered().request(&[main_pool("m6i.*"), main_pool("any"), pool(" ", "")], "x@a x@b")
    };
    let expected = "id region pools[0].machine_types[0] pools[1].main pools[1].name pools[2].name \
                    pools[2].machine_types existing[1].name allowed_zones[0]";
    assert_eq!(lettered().bad_fields(&spec), words(expected));
    assert_eq!(lettered().bad_fields(&ClusterRequest::default()), ["region", "pools"]);
}

#[test]
fn a_pool_cannot_contradict_itself_or_its_cloud() {
    let disabled = || per_zone(3, |layout| layout.non_zonal = true);
    for (cloud, spec, field) in [
        (numbered(""), per_zone(0, |_| ()), "per_zone.pool_count"),
        (numbered(""), per_zone(101, |_| ()), "per_zone.pool_count"),
        (numbered(""), spread_out(per_zone(2, |_| ())), "per_zone.pool_count"),
        (numbered(""), spread_out(disabled()), "per_zone.zone_redundant_mode"),
        (numbered(""), PoolRequest { zone_count: Some(1), ..per_zone(1, |_| ()) }, "zone_count"),
        (lettered(), disabled(), "per_zone.zone_redundant_mode"),
        (lettered(), PoolRequest { zone_count: Some(0), ..pool("p", "any") }, "zone_count"),
        (lettered(), PoolRequest { min_zone_count: Some(0), ..main_pool("any") }, "min_zone_count"),
        (lettered(), PoolRequest { min_zone_count: Some(4), ..main_pool("any") }, "min_zone_count"),
    ] {
        assert_eq!(cloud.bad_fields(&cloud.request(&[spec], "")), [format!("pools[0].{field}")]);
    }
    assert_eq!(
        lettered().bad_fields(&lettered().request(&[pool("p", "any")], "p")),
        ["existing[0].zones"]
    );
}

#[test]
fn each_limit_admits_its_value_and_no_more() {
    fn numbered_words(prefix: &str, count: usize) -> String {
        (0..count).map(|n| format!("{prefix}{n} ")).collect()
    }
    fn pools(count: usize, make: fn(usize) -> PoolRequest) -> ClusterRequest {
        let named = |n| PoolRequest { name: format!("p{n}x"), ..make(n) };
        lettered().request(&(0..count).map(named).collect::<Vec<_>>(), "")
    }
    type Request = fn(usize) -> ClusterRequest;
    let cases: [(usize, &str, Request); 7] = [
        (1_000, "pools", |count| pools(count, |_| pool("", "any"))),
        (500, "pools", |count| pools(count, |n| pool("", &format!("t{n} T{n}")))),
        (50, "pools", |count| pools(count, |_| per_zone(100, |_| ()))),
        (5_000, "existing", |count| lettered().request(&[], &numbered_words("n", count))),
        (20, "pools[0].machine_types", |count| {
            lettered().request(&[pool("p", &numbered_words("t", count))], "")
        }),
        (253, "pools[0].name", |count| lettered().request(&[pool(&"x".repeat(count), "any")], "")),
        (128, "excluded_zones", |count| ClusterRequest {
            excluded_zones: words(&numbered_words("z", count)),
            ..pools(1, |_| pool("", "any"))
        }),
    ];
    for (limit, field, request) in cases {
        assert!(lettered().cluster(&request(limit), Call::Plan).is_ok(), "{field} at {limit}");
        assert_eq!(lettered().bad_fields(&request(limit + 1)), [field]);
    }
}

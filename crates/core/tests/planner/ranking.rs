//! The order of alternatives, their drawbacks and their prices.

use zoneplan_core::*;

use crate::alternatives::names;
use crate::support::lettered;
use crate::world::{World, counted, with};

fn plain() -> Specification {
    with!(
        Specification::new(4, 16_384),
        architecture: Some(Architecture::Amd64),
        cores: Some(2),
        local_disk_gb: Some(0),
        network_mbps: Some(2_000),
    )
}

/// The refusal of `original`, which is in one zone, where the others are in three.
fn refusal(
    original: (&str, Specification),
    others: &[(&str, Specification)],
    prices: &[(&str, &str)],
) -> Finding {
    let mut world = World::new(lettered());
    for (name, specification) in others.iter().chain([&original]) {
        world = world.sized(name, 1, if *name == original.0 { "a" } else { "a b c" });
        world.specifications.insert(name.parse().unwrap(), specification.clone());
    }
    let usual = world.cloud.settings.conventions;
    let type_names = with!(usual.type_names, extras: "nz", special_lines: &["hpc"]);
    let prices = prices.iter().map(|(name, price)| (name.parse().unwrap(), price.parse().unwrap()));
    world.cloud.settings =
        ProviderSettings::new(with!(usual, type_names: type_names), vec![], vec![]);
    world.cloud.settings.prices = prices.collect();
    let request = world.request(&[counted("p", original.0, 3, [0, 0])], "");
    world.problem(&with!(request, max_alternatives: 20))
}

/// In every case, the order of names alone would give the other answer.
#[test]
fn the_nearer_of_two_comes_first() {
    let burstable = with!(plain(), burstable: true);
    let twice = |machine: Specification| with!(machine, vcpus: 8, cores: Some(4));
    let with_disk = with!(plain(), local_disk: true, local_disk_gb: Some(100));
    let metal = with!(plain(), bare_metal: true);
    let cases = [
        (("m5.x", plain()), ("m6.x", plain()), ("c5.x", plain())),
        (("m5.x", plain()), ("m6.x", plain()), ("m4.x", plain())),
        (("m6.x", plain()), ("m5.x", plain()), ("m10.x", plain())),
        (("m5.x", plain()), ("m8.x", plain()), ("m5.2x", twice(plain()))),
        (("m5.x", plain()), ("m7.x", plain()), ("m5n.x", plain())),
        (("m5.x", plain()), ("r5.x", plain()), ("hpc5.x", plain())),
        (("m5.x", plain()), ("m6.x", plain()), ("m5-flex.x", plain())),
        (("m5.x", plain()), ("m6.x", plain()), ("m5d.x", with_disk)),
        (("m5.x", plain()), ("m7.x", plain()), ("m6.x", with!(plain(), cores: Some(4)))),
        (("m5.x", plain()), ("m7.x", plain()), ("m6.x", with!(plain(), network_mbps: Some(9_000)))),
        (
            ("m5.x", plain()),
            ("r9.x", twice(plain())),
            ("m4.x", with!(plain(), obsolete: Some(true))),
        ),
        (("t2.x", burstable.clone()), ("t3.x", twice(burstable)), ("m2.x", plain())),
        (("m5.z", metal.clone()), ("m5a.z", metal), ("m5.x", plain())),
        (("n2-standard-4", plain()), ("n2d-standard-4", plain()), ("n2-highmem-4", plain())),
        (("Standard_D4s_v4", plain()), ("Standard_D4s_v5", plain()), ("Standard_D4s_v3", plain())),
        (("Standard_DS3_v2", plain()), ("Standard_D4s_v3", plain()), ("Standard_D4_v3", plain())),
        (
            ("Standard_E4s_v5", plain()),
            ("Standard_E4s_v6", plain()),
            ("Standard_E16-4s_v5", with!(plain(), charged_vcpus: Some(16))),
        ),
    ];
    for (original, near, far) in cases {
        let expected = format!("{} {}", near.0, far.0);
        assert_eq!(names(&refusal(original, &[near, far], &[])), expected);
    }
}

#[test]
fn a_stand_in_with_a_drawback_comes_last_and_the_message_names_it() {
    let gpu = |gib: u32| Some(with!(Accelerator::new("t", 1), memory_mib: Some(gib * 1024)));
    let original = with!(
        plain(),
        local_disk: true,
        local_disk_gb: Some(56_000),
        accelerator: gpu(16),
        confidential: Some(true),
    );
    let barely = with!(original, local_disk_gb: Some(42_000), network_mbps: Some(1_000), accelerator: gpu(32));
    for (worse, drawback) in [
        (with!(original, local_disk_gb: Some(41_999)), "41,999 GB of local disk instead of 56,000"),
        (with!(original, network_mbps: Some(999)), "0.999 Gbps of network instead of 2"),
        (with!(original, accelerator: gpu(33)), "a bigger accelerator of 33 GiB instead of 16"),
        (with!(original, confidential: Some(false)), "no confidential computing"),
    ] {
        let others = [("d4.x", worse), ("i9.x", barely.clone())];
        let problem = refusal(("d3.x", original.clone()), &others, &[]);
        let drawbacks = Vec::from_iter(problem.alternatives.iter().map(|it| it.drawbacks.join("")));
        assert_eq!(drawbacks, ["", drawback]);
        let advice = format!("It would fit with i9.x or d4.x ({drawback}).");
        assert!(problem.message().contains(&advice), "{}", problem.message());
    }
}

#[test]
fn with_prices_the_cheapest_without_a_drawback_comes_first() {
    let slow = with!(plain(), network_mbps: Some(1));
    let others = [
        ("m6.x", plain()),
        ("m7.x", plain()),
        ("r9.x", plain()),
        ("m8.x", plain()),
        ("m4.x", slow),
    ];
    let prices =
        [("m5.x", "0.2"), ("m7.x", "0.25"), ("R9.X", "0.18"), ("m8.x", ".2"), ("m4.x", "0.01")];
    let problem = refusal(("m5.x", plain()), &others, &prices);
    assert_eq!(names(&problem), "r9.x m8.x m7.x m6.x m4.x");
    assert_eq!(problem.alternatives[0].hourly_price.map(Price::amount), Some(0.18));
    assert_eq!(
        problem.remedies[0].message,
        "It would fit with r9.x (costs 10% less), m8.x (costs about the same) or m7.x (costs 25% more)"
    );
    for text in ["", "0", "-1", "NaN", "inf", "1e10", "$1", "0,5"] {
        assert!(text.parse::<Price>().is_err(), "{text}");
    }
}

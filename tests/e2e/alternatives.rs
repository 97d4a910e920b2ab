//! Other machine types for a pool that does not fit.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use zoneplan_core::{Accelerator, Architecture, MachineType, Specification};
use zoneplan_provider::Snapshot;
use zoneplan_testkit::ec2::{Ec2, INSTANCE_TYPES};
use zoneplan_testkit::gcp::Gcp;
use zoneplan_testkit::{Fake, Fault};

use crate::calls::problems;
use crate::clusters::*;
use crate::harness::{Server, Setup, repository};

fn highly_available(place: &str, machine_type: &str) -> String {
    format!(
        "{place}, maxAlternatives: 3, pools: [{{name: p, highAvailability: true, machineTypes: [{machine_type}]}}]"
    )
}

async fn alternatives(server: &Server, place: &str, machine_type: &str) -> String {
    let verdict = server.validate(&highly_available(place, machine_type)).await;
    assert_eq!(items(&verdict["problems"]).len(), 1, "{machine_type}: {verdict:#}");
    each(&verdict["problems"][0]["alternatives"], "machineType").join(" ")
}

/// The rule of the manual, written once more.
pub(crate) fn can_stand_in(new: &Specification, old: &Specification) -> bool {
    let keeps_cards = match (&new.accelerator, &old.accelerator) {
        (None, None) => true,
        (Some(new), Some(old)) => {
            (&new.kind, new.count) == (&old.kind, old.count)
                && new.memory_mib >= old.memory_mib
                && (old.memory_mib.is_some() || new.model == old.model)
                && new.slice <= old.slice
        }
        _ => false,
    };
    old.architecture.is_some_and(|own| new.architecture == Some(own))
        && (old.vcpus..=2 * old.vcpus).contains(&new.vcpus)
        && (old.memory_mib..=2 * old.memory_mib).contains(&new.memory_mib)
        && keeps_cards
        && new.local_disk >= old.local_disk
        && new.burstable <= old.burstable
        && new.bare_metal <= old.bare_metal
}

#[tokio::test(flavor = "multi_thread")]
async fn every_refusal_on_the_recorded_offerings_gets_what_brute_force_finds() {
    let server = &Setup::new().serve().await;
    let snapshot =
        Snapshot::read(include_bytes!("../../crates/server/data/aws.snapshot.json.gz")).unwrap();
    let specifications = &snapshot.specifications;
    let mut refusals = Vec::new();
    for (region, offerings) in &snapshot.regions {
        let is_listed =
            |name: &&_| offerings.zones.iter().any(|zone| zone.name == **name && !zone.special);
        let fits = |name: &&MachineType| {
            offerings.machine_types[*name].iter().filter(is_listed).count() >= 3
        };
        let (fitting, refused): (Vec<_>, Vec<_>) = offerings.machine_types.keys().partition(fits);
        for name in refused {
            let stands_in = |other: &&&MachineType| {
                specifications
                    .get(**other)
                    .zip(specifications.get(name))
                    .is_some_and(|(new, old)| can_stand_in(new, old))
            };
            let stand_ins: BTreeSet<&str> =
                fitting.iter().filter(stands_in).map(|other| other.as_str()).collect();
            refusals.push((format!("region: {region}"), name, stand_ins));
        }
    }

    let offered = stream::iter(&refusals).map(|(place, name, stand_ins)| async move {
        let found = alternatives(server, place, name.as_str()).await;
        let found: Vec<&str> = found.split_whitespace().collect();
        assert_eq!(
            found.len(),
            stand_ins.len().min(3),
            "{place} {name}: {found:?} of {stand_ins:?}"
        );
        assert!(found.iter().all(|other| stand_ins.contains(other)), "{place} {name}: {found:?}");
        found.iter().map(|other| highly_available(place, other)).collect::<Vec<_>>()
    });
    let offered: Vec<Vec<String>> = offered.buffered(4).collect().await;
    let distinct: BTreeSet<&String> = offered.iter().flatten().collect();
    stream::iter(distinct)
        .for_each_concurrent(4, async |request| drop(server.plan(request).await))
        .await;

    let helped = offered.iter().filter(|found| !found.is_empty()).count();
    let figure = format!("{helped} of the {} refusals", refusals.len());
    let manual = std::fs::read_to_string(repository("docs/machines.md")).unwrap();
    assert!(manual.replace(',', "").contains(&figure), "the manual does not say {figure:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn on_aws_a_person_would_agree() {
    let server = Setup::new().serve().await;
    for (region, machine_type, expected) in [
        ("eu-north-1", "m8i.xlarge", "m7i.xlarge m6i.xlarge m5.xlarge"),
        ("me-south-1", "c8g.large", "c7g.large c6g.large m8g.large"),
        ("ca-central-1", "g5.xlarge", "g6.xlarge g6.2xlarge"),
        // No other type has one Trainium chip, and a GPU or an Inferentia would not run its code.
        ("us-east-1", "trn1.2xlarge", ""),
        ("ca-central-1", "t3a.large", "t3.large t3.xlarge m5a.large"),
    ] {
        assert_eq!(
            alternatives(&server, &format!("region: {region}"), machine_type).await,
            expected,
            "{machine_type}"
        );
    }
}

fn machine(vcpus: u32, memory_gib: u32, architecture: Architecture) -> Specification {
    let mut specification = Specification::new(vcpus, memory_gib * 1_024);
    specification.architecture = Some(architecture);
    specification
}

#[tokio::test(flavor = "multi_thread")]
async fn on_azure_a_person_would_agree() {
    use Architecture::{Amd64, Arm64};
    let (azure, server) = on_azure().await;
    let scarce = ["D4s_v5", "D4ps_v5", "NC4as_T4_v3", "B4ms"];
    for (name, family, vcpus, memory, architecture) in [
        ("D4s_v5", "DSv5", 4, 16, Amd64),
        ("D4s_v3", "DSv3", 4, 16, Amd64),
        ("D4s_v6", "Dsv6", 4, 16, Amd64),
        ("D4as_v5", "DASv5", 4, 16, Amd64),
        ("E4s_v5", "ESv5", 4, 32, Amd64),
        ("F4s_v2", "FSv2", 4, 8, Amd64),
        ("D4ps_v5", "DPSv5", 4, 16, Arm64),
        ("D4ps_v6", "Dpsv6", 4, 16, Arm64),
        ("E4ps_v5", "EPSv5", 4, 32, Arm64),
        ("NC4as_T4_v3", " NCASv3_T4 ", 4, 28, Amd64),
        ("NC8as_T4_v3", " NCASv3_T4 ", 8, 56, Amd64),
        ("NV6ads_A10_v5", "NVADSA10v5", 6, 55, Amd64),
        ("NV8as_v4", "NVSv4", 8, 28, Amd64),
        ("B4ms", "BS", 4, 16, Amd64),
        ("B4s_v2", "Bsv2", 4, 16, Amd64),
    ] {
        let mut size = machine(vcpus, memory, architecture);
        size.quota_family = Some(format!("standard{family}Family"));
        size.accelerator = name.starts_with('N').then(|| Accelerator::new("", 1));
        let zones: &[&str] = if scarce.contains(&name) { &["1"] } else { &["1", "2", "3"] };
        azure.cloud().add_size(&format!("Standard_{name}"), "eastus", zones, &size);
    }
    let expected =
        ["D4as_v5 D4s_v6 E4s_v5", "D4ps_v6 E4ps_v5", "NC8as_T4_v3", "B4s_v2 D4as_v5 D4s_v6"];
    for (name, expected) in scarce.into_iter().zip(expected) {
        let found = alternatives(&server, ON_AZURE, &format!("Standard_{name}")).await;
        assert_eq!(found.replace("Standard_", ""), expected, "{name}");
    }
    let problem = server
        .problem("NOT_OFFERED_IN_REGION", &highly_available(ON_AZURE, "Standard_D4s_v55"))
        .await;
    assert_says(&problem, "The nearest spelling is Standard_D4s_v5.");
}

#[tokio::test(flavor = "multi_thread")]
async fn on_gcp_a_person_would_agree() {
    use Architecture::{Amd64, Arm64};
    let (mut gcp, zones) = (Gcp::default(), ["us-central1-a", "us-central1-b", "us-central1-c"]);
    let scarce = ["n2-standard-4", "t2a-standard-4", "g2-standard-8", "e2-medium"];
    for (name, vcpus, memory, architecture, card) in [
        ("n2-standard-4", 4, 16, Amd64, ""),
        ("n2d-standard-4", 4, 16, Amd64, ""),
        ("n1-standard-4", 4, 16, Amd64, ""),
        ("n4-standard-4", 4, 16, Amd64, ""),
        ("e2-standard-4", 4, 16, Amd64, ""),
        ("n2-highcpu-4", 4, 4, Amd64, ""),
        ("t2a-standard-4", 4, 16, Arm64, ""),
        ("c4a-standard-4", 4, 16, Arm64, ""),
        ("g2-standard-8", 8, 32, Amd64, "nvidia-l4"),
        ("g2-standard-12", 12, 48, Amd64, "nvidia-l4"),
        ("a2-highgpu-1g", 12, 85, Amd64, "nvidia-tesla-a100"),
        ("e2-medium", 2, 4, Amd64, ""),
        ("e2-standard-2", 2, 8, Amd64, ""),
    ] {
        let mut own = machine(vcpus, memory, architecture);
        own.accelerator = (!card.is_empty()).then(|| Accelerator::new(card, 1));
        own.burstable = name == "e2-medium";
        gcp.add_type(name, &zones[..if scarce.contains(&name) { 1 } else { 3 }], &own);
    }
    let (_gcp, server) = on_gcp(gcp).await;
    let expected = [
        "n2d-standard-4 n4-standard-4 e2-standard-4",
        "c4a-standard-4",
        "g2-standard-12",
        "e2-standard-2 n2-standard-2 n2-highcpu-4",
    ];
    for (name, expected) in scarce.into_iter().zip(expected) {
        assert_eq!(alternatives(&server, ON_GCP, name).await, expected, "{name}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_plan_carries_its_alternatives_and_the_command_line_prints_them() {
    let server = Setup::new().serve().await;
    let pinned =
        "region: ca-west-1, pools: [{name: p, machineTypes: [m8i.large], zones: [ca-west-1c]}]";
    let status = server.try_plan(&format!("maxAlternatives: 20, {pinned}")).await.unwrap_err();
    let first: &Value = &problems(&status)[0]["alternatives"][0];
    assert_eq!((text(&first["machineType"]), &first["memoryMib"]), ("m6i.large", &json!(8_192)));
    assert_eq!(problems(&server.try_plan(pinned).await.unwrap_err())[0]["alternatives"], json!([]));
    assert_malformed(
        server.try_plan(&format!("maxAlternatives: 21, {pinned}")).await,
        "limit of 20",
    );

    let refused = Setup::new().run("plan -", &cluster(pinned).to_string());
    assert_eq!((refused.code, refused.out.matches("instead: ").count()), (1, 3));
    assert!(
        refused.out.contains("instead: m6i.large (2 vCPUs, 8 GiB) in ca-west-1a, ca-west-1b,"),
        "{}",
        refused.out
    );
    let refused: Value =
        serde_json::from_str(&Setup::new().run("plan - -o json", &cluster(pinned).to_string()).out)
            .unwrap();
    assert_eq!(
        (&refused["valid"], text(&refused["source"]["kind"])),
        (&json!(false), "SOURCE_KIND_SNAPSHOT")
    );

    let problem = server
        .problem("NOT_OFFERED_IN_REGION", &highly_available("provider: aws", "m6i.xlarg"))
        .await;
    assert_says(&problem, "The nearest spelling is m6i.xlarge.");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_type_that_the_region_lacks_is_sized_by_another_region_or_by_the_snapshot() {
    let mut ec2 = Ec2::default();
    ec2.add_type("m9.large", &["us-east-1a"], machine(2, 8, Architecture::Amd64));
    let (_ec2, server) = on_aws(ec2).await;
    for lacking in ["m9.large", "m7i.large"] {
        assert_eq!(
            alternatives(&server, "region: us-west-2", lacking).await,
            "m5.large m4.large m3.large"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn without_specifications_only_the_checks_that_need_them_are_lost() {
    let (ec2, server) = on_aws(Ec2::default()).await;
    ec2.break_action(INSTANCE_TYPES, Fault::Forbidden);
    let problem =
        server.problem("TOO_FEW_ZONES", &highly_available("provider: aws", "g1.large")).await;
    assert_says(&problem, "ec2:DescribeInstanceTypes");
    assert_eq!(problem["alternatives"], json!([]));
    assert_eq!(
        server.plan("pools: [{name: p, machineTypes: [m1.large, m2.large]}]").await["notices"],
        json!([])
    );
    let status = server
        .call("FindMachineTypes", yaml("provider: aws, region: us-east-1"))
        .await
        .unwrap_err();
    assert_eq!(crate::requests::reason(&status).1, "CREDENTIALS_REJECTED");
    assert!(status.message().contains("ec2:DescribeInstanceTypes"), "{status:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn specifications_are_fetched_only_on_need_and_once_for_many_accounts() {
    let ec2 = Fake::start(Ec2::default()).await;
    let server = Setup::aws(&ec2.url).file("accounts", "aws: {a0: , a1: , a2: }").serve().await;
    server.plan(&highly_available("account: a0", "m1.large")).await;
    assert_eq!(ec2.call_count(), 2, "zones and offerings");
    for account in ["a0", "a1", "a2"] {
        server
            .problem("TOO_FEW_ZONES", &highly_available(&format!("account: {account}"), "g1.large"))
            .await;
    }
    let listings = ec2
        .calls(INSTANCE_TYPES)
        .into_iter()
        .filter(|call| !call.parameters.contains_key("InstanceType.1"));
    assert_eq!(listings.count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_type_is_offered_that_the_platform_could_not_change_to() {
    let server = Setup::new().serve().await;
    let request = "platform: PLATFORM_EKS, maxAlternatives: 3, pools: [{name: p, machineTypes: [m6i.large]}], \
                   existing: [{name: p, machineTypes: [t2.large], zones: [us-east-1e]}]";
    let verdict = server.validate(request).await;
    assert_eq!(reasons(&verdict), ["NOT_OFFERED_IN_CURRENT_ZONE", "REQUIRES_REPLACEMENT"]);
    assert_eq!(items(&verdict["problems"][1]["alternatives"]).len(), 0);
}

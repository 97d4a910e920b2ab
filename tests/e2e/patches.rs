//! Every patch ends its finding and adds no problem, in clusters that nobody wrote by hand.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};
use tonic::transport::Channel;
use zoneplan_core::{Architecture, Specification};

use crate::calls::call;
use crate::clusters::{findings, items, text};
use crate::harness::{Server, Setup, channel};
use crate::other_clouds::on_azure;
use crate::remedies::patched;

/// What the clusters of one region are drawn from.
struct Region {
    provider: &'static str,
    name: &'static str,
    platform: &'static str,
    zones: &'static [&'static str],
    /// The first is in every zone.
    types: &'static [&'static str],
}

const AWS: Region = Region {
    provider: "aws",
    name: "ca-west-1",
    platform: "PLATFORM_EKS",
    zones: &["ca-west-1a", "ca-west-1b", "ca-west-1c"],
    types: &["m6i.large", "m5.xlarge", "m6g.large", "m8i.large", "m4.large", "m6i.larg"],
};

const AZURE: Region = Region {
    provider: "azure",
    name: "eastus",
    platform: "PLATFORM_AKS",
    zones: &["1", "2", "3"],
    types: &["Standard_D2s_v5", "Standard_D4s_v5", "Standard_D2s_v6", "Standard_D2s_v7"],
};

struct Draw<'a>(Rng, &'a Region);

impl Draw<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.0.u32(..100) < percent
    }

    fn one<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.0.usize(..all.len())]
    }

    fn maybe(&mut self, percent: u32, object: &mut Value, key: &str, value: Value) {
        if self.chance(percent) {
            object[key] = value;
        }
    }

    fn zones(&mut self) -> Value {
        let count = self.0.usize(1..=3);
        let mut zones = self.0.choose_multiple(self.1.zones.iter().copied(), count);
        zones.extend(self.chance(5).then_some("9"));
        json!(zones)
    }

    fn nodes(&mut self, name: &str) -> Value {
        let count = 1 + usize::from(self.chance(15));
        let types = self.0.choose_multiple(self.1.types, count);
        let name =
            if self.chance(5) { format!("{name}_With_a_very_long_name") } else { name.into() };
        let mut nodes = json!({"name": name, "machineTypes": types});
        if self.chance(70) {
            let min = self.one(&[1, 2, 3, 6, 30]);
            (nodes["minNodes"], nodes["maxNodes"]) = (min.into(), (min * self.one(&[1, 3])).into());
            self.maybe(20, &mut nodes, "maxSurge", 30.into());
        }
        let unsuitable = if self.1.provider == "aws" { "efa" } else { "system" };
        let configs = [json!({"architecture": "ARCHITECTURE_ARM64"}), json!({unsuitable: true})];
        let config = self.0.choice(configs).unwrap();
        self.maybe(15, &mut nodes, "nodeConfig", config);
        self.maybe(15, &mut nodes, "spot", true.into());
        nodes
    }

    fn pool(&mut self, name: &str) -> Value {
        let (mut pool, zones) = (self.nodes(name), self.zones());
        self.maybe(40, &mut pool, "highAvailability", true.into());
        self.maybe(25, &mut pool, "perZone", json!({"poolCount": 3}));
        self.maybe(20, &mut pool, "zones", zones);
        pool
    }

    fn node_pool(&mut self, name: &str) -> Value {
        let mut node_pool = self.nodes(name);
        node_pool["zones"] = self.zones();
        self.maybe(30, &mut node_pool, "hasVolumes", true.into());
        node_pool
    }

    /// A call, and its request.
    fn request(&mut self) -> (&'static str, Value) {
        let (Region { provider, name, platform, zones, .. }, excluded) =
            (self.1, self.zones()[0].clone());
        let mut cluster =
            json!({"id": "c", "provider": provider, "region": name, "maxAlternatives": 1});
        let platform = self.one(&[*platform, "PLATFORM_GARDENER"]);
        self.maybe(70, &mut cluster, "platform", platform.into());
        self.maybe(10, &mut cluster, "excludedZones", json!([excluded]));
        let range = json!({"addressing": "POD_ADDRESSING_RANGE", "range": "100.64.0.0/20"});
        self.maybe(15, &mut cluster, "podNetwork", range);
        let subnets = zones[..self.0.usize(2..=3)].iter().enumerate().map(|(at, zone)| {
            json!({"name": format!("s{at}"), "zone": zone, "range": format!("10.0.{at}.0/26")})
        });
        self.maybe(
            if *provider == "aws" { 30 } else { 0 },
            &mut cluster,
            "plannedSubnets",
            subnets.collect(),
        );

        let names = &["web", "db"][..self.0.usize(1..=2)];
        if self.chance(25) {
            cluster["existing"] = names.iter().map(|name| self.node_pool(name)).collect();
            return ("CheckCluster", json!({"cluster": cluster, "notCreated": true}));
        }
        cluster["pools"] = names.iter().map(|name| self.pool(name)).collect();
        if self.chance(35) {
            let name = self.one(&["web", "old"]);
            cluster["existing"] = json!([self.node_pool(name)]);
            self.maybe(
                if name == "old" { 60 } else { 0 },
                &mut cluster,
                "removePools",
                json!(["old"]),
            );
        }
        ("ValidatePools", json!({"cluster": cluster}))
    }
}

/// A quota's finding may pass to another pool. Any other stays with its own.
fn identity(finding: &Value) -> [&str; 3] {
    match (text(&finding["rule"]), finding["quota"]["id"].as_str()) {
        (rule @ ("quota-exceeded" | "quota-below-max"), Some(quota)) => [rule, quota, ""],
        (rule, _) => [rule, text(&finding["pool"]), text(&finding["nodePool"])],
    }
}

struct Case {
    channel: Channel,
    method: &'static str,
    request: Value,
    answer: Value,
}

impl Case {
    /// What is wrong with this cluster as a way out of a finding, if anything is.
    async fn fault(&self, finding: &Value, mut cluster: Value) -> Option<String> {
        let mut request = self.request.clone();
        cluster["maxAlternatives"] = 0.into();
        request["cluster"] = cluster;
        let after = match call(self.channel.clone(), self.method, request).await {
            Ok(after) => after,
            Err(malformed) => return Some(malformed.message().to_owned()),
        };
        let known = BTreeSet::from_iter(items(&self.answer["problems"]).iter().map(identity));
        let left = findings(&after).filter(|other| identity(other) == identity(finding));
        let added =
            items(&after["problems"]).iter().filter(|other| !known.contains(&identity(other)));
        left.chain(added).next().map(|other| other["message"].to_string())
    }

    /// Searches by brute force, with changes that owe nothing to the server's advice.
    async fn can_be_solved(&self, problem: &Value, region: &Region) -> bool {
        let cluster = &self.request["cluster"];
        let list = if self.method == "CheckCluster" { "existing" } else { "pools" };
        let mut changes = vec![
            ("minNodes", json!(1)),
            ("maxNodes", json!(3)),
            ("spot", json!(false)),
            ("name", json!("other")),
            ("nodeConfig", json!({})),
        ];
        changes.extend(region.types.iter().map(|name| ("machineTypes", json!([name]))));
        changes.extend(region.zones.iter().map(|zone| ("zones", json!([zone]))));
        if list == "pools" {
            changes.extend([
                ("zones", json!([])),
                ("minZoneCount", json!(1)),
                ("highAvailability", json!(false)),
            ]);
        }
        for at in 0..items(&cluster[list]).len() {
            for (key, value) in &changes {
                let mut changed = cluster.clone();
                changed[list][at][key] = value.clone();
                if self.fault(problem, changed).await.is_none() {
                    return true;
                }
            }
        }
        false
    }
}

/// Gives the rules that had a patch.
async fn try_patches(server: &Server, region: &Region) -> BTreeSet<String> {
    let (mut draw, channel) = (Draw(Rng::with_seed(29), region), channel(&server.address));
    let (mut rules, mut with_patch, mut missed) =
        (BTreeSet::new(), 0, BTreeMap::<String, u32>::new());
    for _ in 0..250 {
        let (method, request) = draw.request();
        let Ok(answer) = call(channel.clone(), method, request.clone()).await else { continue };
        let case = Case { channel: channel.clone(), method, request, answer };
        for finding in findings(&case.answer) {
            let remedies = items(&finding["remedies"]).iter();
            let remedies = Vec::from_iter(remedies.filter(|remedy| remedy["patch"] != json!([])));
            for remedy in &remedies {
                let fault = case.fault(finding, patched(&case.request["cluster"], remedy)).await;
                assert_eq!(fault, None, "{remedy} for {} in {}", finding["message"], case.request);
                rules.insert(text(&finding["rule"]).to_owned());
            }
            match finding.get("reason") {
                Some(_) if !remedies.is_empty() => with_patch += 1,
                Some(_) if case.can_be_solved(finding, region).await => {
                    *missed.entry(text(&finding["rule"]).to_owned()).or_default() += 1;
                }
                _ => {}
            }
        }
    }
    let solvable = with_patch + missed.values().sum::<u32>();
    println!(
        "{with_patch} of {solvable} problems that can be solved have a patch, but not {missed:?}"
    );
    assert!(solvable > 200 && with_patch * 10 >= solvable * 9);
    rules
}

#[track_caller]
fn assert_has(rules: &BTreeSet<String>, expected: &str) {
    let lacking = Vec::from_iter(expected.split_whitespace().filter(|rule| !rules.contains(*rule)));
    assert_eq!(lacking, [""; 0], "{rules:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn on_aws_every_patch_works_and_nine_problems_in_ten_have_one() {
    let rules = try_patches(&Setup::builtin().serve().await, &AWS).await;
    assert_has(
        &rules,
        "too-few-zones type-not-in-region type-not-in-zone unknown-zone requires-replacement \
         volume-stranded unclaimed too-few-addresses addresses-below-max pod-range-too-small \
         wrong-architecture type-lacks-efa several-types node-pool-name max-nodes-too-low",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn on_azure_every_patch_works_and_nine_problems_in_ten_have_one() {
    let (fake, setup) = on_azure().await;
    for (name, vcpus, zones) in
        [("Standard_D4s_v5", 4, 3), ("Standard_D2s_v6", 2, 2), ("Standard_D2s_v7", 2, 0)]
    {
        let mut size = Specification::new(vcpus, vcpus * 4_096);
        size.architecture = Some(Architecture::Amd64);
        size.quota_family = Some("standardDSv5Family".into());
        fake.cloud().add_size(name, "eastus", &AZURE.zones[..zones], &size);
    }
    let rules = try_patches(&setup.serve().await, &AZURE).await;
    assert_has(&rules, "quota-exceeded quota-below-max quota-below-surge system-pool-spot");
}

//! Reads each format into subjects, through the crate's public items.

mod aks;
mod documents;
mod edits;
mod eksctl;
mod fixing;
mod gardener;
mod ignores;
mod karpenter;
mod nodes;
mod syntax;
mod terraform;
mod yaml;

use std::sync::Arc;

use zoneplan_core::{
    Availability, Budget, Call, Cluster, ClusterRequest, Conventions, FactSource, Facts, FieldPath,
    Finding, NodePoolRequest, Offered, ProviderSettings, Zone, ZoneName, Zones,
};
use zoneplan_files::{File, Found, Options, Readers, Subject};

const SUBSCRIPTION: &str = "0b1f6471-1bf0-4dda-aec3-cb9272f09590";

fn read_with(options: Options, file: File) -> Vec<Found> {
    let (mut readers, file) = (Readers::new(options), Arc::new(file));
    let mut found: Vec<Found> = readers.read(&file).collect();
    found.extend(readers.finish());
    found
}

fn read(text: &str) -> Vec<Found> {
    read_with(Options::default(), File::new("file", text))
}

/// Each subject's name and then its notices, each other notice, each error, or `skipped`.
fn describe(found: Vec<Found>) -> Vec<String> {
    let notice = |notice: &zoneplan_files::ReadNotice| {
        format!("{}: {}: {}", notice.span, notice.finding.rule, notice.finding.cause)
    };
    let lines = |found| match found {
        Found::Subject(subject) => [subject.name.to_string()]
            .into_iter()
            .chain(subject.notices.iter().map(notice))
            .collect(),
        Found::Notice(alone) | Found::Unread(alone) => vec![notice(&alone)],
        Found::Error(error) => vec![error.to_string()],
        _ => vec!["skipped".to_owned()],
    };
    found.into_iter().flat_map(lines).collect()
}

fn outline(text: &str) -> Vec<String> {
    describe(read(text))
}

#[track_caller]
fn subject(text: &str) -> Subject {
    match &read(text)[..] {
        [Found::Subject(subject)] => (**subject).clone(),
        other => panic!("{:?} in\n{text}", describe(other.to_vec())),
    }
}

/// The request of a text that has one cluster, and no notice.
#[track_caller]
fn request(text: &str) -> ClusterRequest {
    let subject = subject(text);
    assert!(subject.notices.is_empty(), "{:?}", subject.notices);
    subject.cluster().unwrap().request.clone()
}

/// Each node pool as `name [types] [zones] min..max`.
fn node_pools(cluster: &ClusterRequest) -> Vec<String> {
    let describe = |pool: &NodePoolRequest| {
        let (types, zones) = (pool.nodes.machine_types.join(" "), pool.zones.join(" "));
        format!(
            "{} [{types}] [{zones}] {}..{}",
            pool.name, pool.nodes.min_nodes, pool.nodes.max_nodes
        )
    };
    cluster.existing.iter().map(describe).collect()
}

/// The line and cause of each problem that the core finds, if all of `zones` offer every type.
fn problems(text: &str, conventions: Conventions, zones: &str) -> Vec<String> {
    let (subject, request) = (subject(text), request(text));
    let zones = zones.split(' ').map(|zone| zone.parse::<ZoneName>().unwrap());
    let everywhere = |name: &str| (name.parse().unwrap(), zones.clone().collect());
    let offered = Availability::from(Offered::from_iter(request.machine_types().map(everywhere)));
    let facts = Facts::new(
        FactSource::Static,
        Zones::new(zones.map(Zone::new)).unwrap(),
        offered,
        zoneplan_core::Unread::NotAsked,
    );
    let rules = ProviderSettings::new(conventions, Vec::new(), Vec::new());
    let check = Cluster::new(request, Call::Check, &rules.into()).unwrap();
    let describe = |problem: &Finding| {
        format!("{}: {}", subject.span(&problem.field).position().unwrap().line, problem.cause)
    };
    check.check(&facts, &Budget::default()).unwrap().verdict.problems.iter().map(describe).collect()
}

/// What is written where a field is said to be.
fn written(subject: &Subject, field: &FieldPath) -> String {
    subject.span(field).excerpt().unwrap().value.to_owned()
}

/// An eksctl file in which `rest` starts on line 4.
fn eksctl(rest: &str) -> String {
    "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: us-east-1}\n".to_owned() + rest
}

/// A Shoot with these further fields of its `spec`, of its `provider` and of its one worker.
fn shoot(cloud: &str, [spec, provider, worker]: [&str; 3]) -> String {
    format!(
        "apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {{name: shop}}
spec: {{region: north, provider: {{type: {cloud}, workers: [{{name: a, {worker}}}], {provider}}}, {spec}}}
"
    )
}

#[test]
fn readers_and_what_they_find_can_go_to_another_thread() {
    let (mut readers, file) =
        (Readers::new(Options::default()), Arc::new(File::new("file", eksctl("nodeGroups: [{}]"))));
    let reading = std::thread::spawn(move || readers.read(&file).collect());
    assert_eq!(describe(reading.join().unwrap()), ["shop"]);
}

use zoneplan_core::{Accelerator, Platform};
use zoneplan_files::Found;

use crate::{SUBSCRIPTION, node_pools, outline, read, request};

/// A node without its `apiVersion` and `kind`.
fn node(id: &str, zone: &str, machine_type: &str, labels: &str) -> String {
    format!(
        "- {{spec: {{providerID: '{id}'}}, status: {{capacity: {{nvidia.com/gpu: '4'}}}}, metadata: {{labels: {{\
         topology.kubernetes.io/region: north, topology.kubernetes.io/zone: {zone}, \
         node.kubernetes.io/instance-type: {machine_type}, {labels}}}}}}}\n"
    )
}

fn list(nodes: &[String]) -> String {
    format!("apiVersion: v1\nkind: NodeList\nitems:\n{}", nodes.concat())
}

#[test]
fn a_list_means_the_same_with_its_keys_in_any_order() {
    let nodes = ["b", "a", "b"].map(|zone| node("aws:///i", zone, "m5.large", ""));
    let expected = request(&list(&nodes));
    assert_eq!(
        (&expected.existing[0].zones, &expected.existing[0].nodes_by_zone),
        (&vec!["a".into(), "b".into()], &vec![1, 2])
    );
    let nodes = nodes.concat();
    for text in [
        format!("apiVersion: v1\nitems:\n{nodes}kind: NodeList"),
        format!("items:\n{nodes}kind: NodeList\napiVersion: v1"),
        format!("kind: NodeList\nitems:\n{nodes}apiVersion: v1"),
    ] {
        assert_eq!(request(&text), expected);
    }
}

#[test]
fn a_gke_node_names_the_accelerator_that_was_added_to_it() {
    let accelerator = |machine_type, more: &str| {
        let labels = format!("cloud.google.com/gke-accelerator: p100, {more}");
        request(&list(&[node("gce://p", "a", machine_type, &labels)]))
            .existing
            .remove(0)
            .nodes
            .accelerator
    };
    assert_eq!(accelerator("n1-highmem-32", ""), Some(Accelerator::new("p100", 4)));
    let shared = "cloud.google.com/gke-gpu-sharing-strategy: time-sharing";
    assert_eq!(accelerator("n1-highmem-32", shared), Some(Accelerator::new("p100", 1)));
    assert_eq!(accelerator("a2-highgpu-4g", ""), None);
}

#[test]
fn hyperpod_nodes_are_left_out_with_a_notice() {
    let nodes =
        ["m5.large", "ml.p5.48xlarge"].map(|machine_type| node("aws:///i", "a", machine_type, ""));
    let notice = |line| {
        format!(
            "file:{line}:3: nodes-unchecked: 1 of the nodes could not be checked: SageMaker HyperPod's \
             are no EC2 instances of the account"
        )
    };
    assert_eq!(outline(&list(&nodes)), ["nodes".to_owned(), notice(5)]);
    assert_eq!(outline(&list(&nodes[1..])), [notice(4)]);
}

/// A node as kubectl prints it.
fn printed_node(id: &str, region: &str, zone: &str, machine_type: &str, more: &str) -> String {
    format!(
        "- apiVersion: v1\n  kind: Node\n  spec: {{providerID: '{id}'}}\n  metadata:\n    labels: {{\
         topology.kubernetes.io/region: {region}, topology.kubernetes.io/zone: '{zone}', \
         node.kubernetes.io/instance-type: {machine_type}, {more}}}\n"
    )
}

fn printed_list(nodes: &[String]) -> String {
    format!("apiVersion: v1\nitems:\n{}kind: List\n", nodes.concat())
}

#[test]
fn nodes_are_grouped_by_pool_and_counted_by_zone() {
    let aws = |zone, machine_type, more| {
        printed_node("aws:///i-1", "us-east-1", zone, machine_type, more)
    };
    let mut nodes = vec![
        aws("us-east-1a", "m5.large", "eks.amazonaws.com/nodegroup: web"),
        aws("us-east-1b", "m5.large", "eks.amazonaws.com/nodegroup: web"),
        aws(
            "us-east-1a",
            "m5.large",
            "eks.amazonaws.com/nodegroup: web, topology.k8s.aws/zone-id: use1-az6",
        ),
        aws("us-east-1c", "none", "eks.amazonaws.com/compute-type: fargate"),
    ];
    let cluster = request(&printed_list(&nodes));
    assert_eq!(node_pools(&cluster), ["web [m5.large] [us-east-1a us-east-1b] 3..3"]);
    assert_eq!(cluster.zone_ids, [("us-east-1a".into(), "use1-az6".into())].into());
    assert_eq!(cluster.platform, Some(Platform::Eks));
    assert_eq!(cluster.existing[0].nodes_by_zone, [2, 1]);

    nodes.push(aws("us-east-1b", "c5.large", "karpenter.sh/nodepool: any"));
    nodes.push(aws("us-east-1c", "r5.large", "karpenter.sh/nodepool: any"));
    let cluster = request(&printed_list(&nodes));
    assert_eq!(
        node_pools(&cluster)[..2],
        ["any/c5.large [c5.large] [us-east-1b] 1..1", "any/r5.large [r5.large] [us-east-1c] 1..1"]
    );
    assert_eq!(cluster.platform, None);
}

#[test]
fn each_list_of_nodes_is_a_cluster_on_the_cloud_of_its_provider_ids() {
    let id = format!("azure:///subscriptions/{SUBSCRIPTION}/x");
    let azure = printed_list(&[
        printed_node(&id, "eastus", "eastus-2", "D4", "kubernetes.azure.com/agentpool: a"),
        printed_node(&id, "eastus", "1", "D4", "kubernetes.azure.com/agentpool: b"),
    ]);
    let gcp =
        printed_list(&[printed_node("gce://p/z/n", "us-east1", "us-east1-b", "e2-small", "")]);
    let found = read(&format!("{azure}---\n{gcp}"));
    let [Found::Subject(azure), Found::Subject(gcp)] = &found[..] else { panic!("{found:?}") };
    assert_eq!(azure.target.subscription.as_deref(), Some(SUBSCRIPTION));
    assert_eq!(gcp.target.provider.value, "gcp");
    let [azure, gcp] = [azure, gcp].map(|subject| &subject.cluster().unwrap().request);
    assert_eq!(node_pools(azure), ["a [D4] [2] 1..1", "b [D4] [] 1..1"]);
    assert_eq!(azure.platform, Some(Platform::Aks));
    assert!(azure.existing[1].nodes_by_zone.is_empty());
    assert_eq!(node_pools(gcp), ["unlabelled [e2-small] [us-east1-b] 1..1"]);
}

#[test]
fn a_list_as_the_api_server_sends_it_names_the_kind_once() {
    let item = printed_node("gce://p", "us-east1", "us-east1-b", "e2-small", "")
        .replace("apiVersion: v1\n  kind: Node\n  ", "");
    assert_eq!(outline(&format!("kind: NodeList\napiVersion: v1\nitems:\n{item}")), ["nodes"]);
}

#[test]
fn nodes_on_no_cloud_and_a_list_that_is_cut_short_are_errors() {
    let local = printed_list(&["- {apiVersion: v1, kind: Node}\n".to_owned()]);
    assert!(outline(&local)[0].starts_with("file:3:3: no node has both a spec.providerID"));
    let whole = printed_list(&[printed_node("gce://p", "us-east1", "us-east1-b", "e2-small", "")]);
    let [error] = outline(whole.strip_suffix("kind: List\n").unwrap()).try_into().unwrap();
    assert!(error.starts_with("file:7:") && error.ends_with("may be cut short"), "{error}");
}

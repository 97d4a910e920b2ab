//! Kinds of file, folders, bad input, output and exit statuses.

use serde_json::{Value, json};

use super::samples::{eksctl, list, shoot};
use super::{answers, assert_says, check, check_in, findings};
use crate::harness::{Setup, repository};

const BAD_GROUP: &str = "availabilityZones: [1a, 1b, 1d]\nnodeGroups:\n\
                         - {name: a, instanceType: inf2.xlarge, availabilityZones: [1a, 1d]}";

fn running(mut shoot: Value) -> Value {
    shoot["status"] = json!({"seedName": "aws"});
    shoot
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_gives_a_line_of_json_for_each_cluster_and_a_summary_beside_them() {
    let fleet = list([
        shoot("sound", "us-east-1", "m6i.large", "abc"),
        shoot("planned", "us-east-1", "m6i.large", "abe"),
        running(shoot("live", "us-east-1", "m6i.large", "ae")),
        json!({"apiVersion": "v1", "kind": "ConfigMap"}),
    ]);
    let outcome = Setup::new().run("check -o json -", &format!("{fleet:#}"));
    let [sound, planned, live] = answers(&outcome).try_into().unwrap();
    assert_eq!(
        (outcome.code, &sound["valid"], &planned["valid"]),
        (1, &json!(true), &json!(false))
    );
    assert_eq!((&sound["file"], &sound["line"]), (&json!("standard input"), &json!(4)));
    assert_eq!(
        planned["suggestions"][0]["zones"],
        json!(["us-east-1a", "us-east-1b", "us-east-1c"])
    );
    assert_eq!((&live["id"], &live["suggestions"]), (&json!("live"), &Value::Null));
    assert_eq!(live["problems"][0]["alternatives"].as_array().unwrap().len(), 3);
    assert_says(&outcome.err, "Checked 3 clusters: 2 problems");
    assert_says(&outcome.err, "Skipped 1 other document.");
    assert_eq!(
        outcome.err.matches("Quotas and free addresses were not checked: pass --live").count(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_is_told_of_zones_that_only_lack_a_network_and_of_a_wrong_architecture() {
    let mut short = shoot("shop", "us-east-1", "inf2.xlarge", "abcd");
    assert_says(&check("", &format!("{short:#}")).out, "a subnet in us-east-1f");

    short = shoot("shop", "us-east-1", "m7g.large", "abc");
    short["spec"]["provider"]["workers"][0]["machine"]["architecture"] = "amd64".into();
    let outcome = check("", &format!("{short:#}"));
    assert_says(&outcome.out, "asks for an amd64 image, but m7g.large is arm64");
    assert_eq!(check("", &format!("{short:#}").replace("amd64", "arm64")).code, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_are_checked_by_their_zone_ids_where_those_are_known() {
    let node = |zone: &str, id: &str| {
        let labels = json!({
            "topology.kubernetes.io/region": "us-east-1",
            "topology.kubernetes.io/zone": zone,
            "topology.k8s.aws/zone-id": id,
            "node.kubernetes.io/instance-type": "m4.large",
            "eks.amazonaws.com/nodegroup": "web",
        });
        let spec = json!({"providerID": "aws:///i-1"});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"labels": labels}, "spec": spec})
    };
    // The snapshot's account calls use1-az3 us-east-1e, and the answer is in the nodes' own names.
    let (a, b) = (node("us-east-1a", "use1-az6"), node("us-east-1b", "use1-az3"));
    let nodes = format!("{:#}", list([a, b.clone(), b.clone(), b]));
    let outcome = check("-o json --replace m4.=m6i.", &nodes);
    let problem = &answers(&outcome)[0]["problems"][0];
    assert_eq!(problem["zones"], json!(["us-east-1b"]));
    let line = nodes.lines().nth(problem["line"].as_u64().unwrap() as usize - 1).unwrap();
    assert_says(line, "us-east-1b");
    assert_says(
        &outcome.err,
        "notice[zone-loss]: nodes: Losing zone us-east-1b would take 3 of the 4",
    );

    let unlabelled = nodes.replacen("topology.kubernetes.io/region", "other", 1);
    assert_says(&check("", &unlabelled).out, "1 of the nodes could not be checked");

    let without_ids =
        Setup::new().file("providers", "aws: {regions: {us-east-1: {zones: [a, b]}}}");
    check_in(&without_ids, "", &nodes).success();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_provider_that_is_not_configured_hides_no_other_result() {
    let pools = json!([{"name": "system", "vmSize": "Standard_D4s_v5", "availabilityZones": ["1", "4"], "count": 2}]);
    let aks = json!({"name": "aks", "location": "eastus", "agentPoolProfiles": pools});
    let openstack =
        shoot("os", "eu-de-1", "g_c4_m16", "ab").to_string().replace("aws", "openstack");
    let text = format!("{aks}\n---\n{openstack}\n---\n{}", eksctl(BAD_GROUP));
    let outcome = check("", &text);
    assert_eq!(outcome.code, 1);
    assert_says(&outcome.out, "nothing is known of azure. Pass --live or --snapshot.");
    assert_says(&outcome.out, "of openstack. List its regions and zones in a providers file");
    assert_says(&outcome.out, "Checked 3 clusters: 1 problem.");

    let providers = "azure: {regions: {eastus: {zones: [1, 2, 3]}}}\n\
                     openstack: {regions: {eu-de-1: {zones: [a, b, c]}}}";
    let outcome =
        check_in(&Setup::new().file("providers", providers), "--snapshot builtin -o json", &text);
    let expected = ["1 UNKNOWN_ZONE system@4", "10 NOT_OFFERED_IN_CURRENT_ZONE a@us-east-1d"];
    assert_eq!((outcome.code, findings(&outcome)), (1, expected.map(String::from).to_vec()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_of_its_own_is_read_as_strictly_as_by_plan() {
    let example = std::fs::read_to_string(repository("examples/cluster.yaml")).unwrap();
    check("", &example).success();
    let existing =
        "existing:\n- name: old\n  machineTypes: [g5.xlarge]\n  zones: [ap-northeast-2b]\n";
    let outcome = check("-o json", &format!("{example}{existing}"));
    assert_eq!(findings(&outcome)[0], "16 NOT_OFFERED_IN_CURRENT_ZONE old@ap-northeast-2b");

    let outcome = check("", &format!("kind: Other\n---\n{example}colour: red\n"));
    assert_eq!(outcome.code, 2);
    assert_says(&outcome.err, "error: colour: is not a field of Cluster");
    assert_says(&outcome.err, "--> file.yaml:15:1");
    let item = "- id: a\n  provider: aws\n  region: us-east-1\n  pools:\n  - name: b\n";
    assert_says(&check("", item).err, "error: a: pool b: machine_types:");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_file_is_reported_with_its_position_and_the_rest_are_checked() {
    let whole = format!("{:#}", shoot("shop", "us-east-1", "m6i.large", "ab"));
    let setup = Setup::new();
    setup.write("fleet/a.yaml", eksctl("nodeGroups: [{name: a, maxSize: many}]"));
    setup.write("fleet/b.YML", eksctl("availabilityZones: ZONES"));
    setup.write("fleet/c.json", &whole[..whole.len() / 2]);
    setup.write("fleet/d.yaml", eksctl("nodeGroups: [{name: a, instanceType: m5 large}]"));
    setup.write("fleet/e.yaml", eksctl("").replace("us-east-1", "US East (N. Virgina)"));
    setup.write("fleet/more/f.yaml", eksctl(BAD_GROUP));
    setup.write("fleet/chart/template.yaml", "{{- if .Values.on }}\na: b: c");
    setup.write("fleet/.hidden/g.yaml", eksctl(BAD_GROUP));
    setup.write("fleet/notes.txt", eksctl(BAD_GROUP));

    let outcome = setup.run("check missing.yaml fleet fleet/more/f.yaml", "");
    assert_eq!(outcome.code, 2);
    let errors: Vec<&str> = outcome.err.split_terminator("\n\n").collect();
    let expected = [
        ("missing.yaml:", "No such file"),
        ("fleet/a.yaml:4:33", "`maxSize` must be a whole number"),
        ("fleet/b.YML:4:20", "`availabilityZones` must be a list"),
        ("fleet/c.json:", "cannot be read"),
        ("fleet/d.yaml:4:38", "shop: node group a: machine_types: \"m5 large\" is not"),
        ("fleet/e.yaml:3:32", "shop: region: \"US East (N. Virgina)\" is not"),
    ];
    assert_eq!(errors.len(), expected.len(), "{}", outcome.err);
    for (error, (place, cause)) in errors.into_iter().zip(expected) {
        assert_says(error, place);
        assert_says(error.lines().next().unwrap(), cause);
    }
    assert_says(&outcome.out, "Checked 1 cluster: 1 problem");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_cluster_at_all_is_an_error() {
    for text in ["", "apiVersion: v1\nkind: ConfigMap", &list([]).to_string()] {
        let outcome = check("", text);
        assert_eq!((outcome.code, &*outcome.out), (2, ""));
        assert_says(&outcome.err, "no cluster was found");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_gives_the_same_findings_however_it_was_saved() {
    let (setup, text) = (Setup::new(), eksctl(BAD_GROUP));
    let clean = check_in(&setup, "", &text).out;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = [text.as_bytes(), b"# caf\xe9"].concat();
    for bytes in [windows.into_bytes(), utf_16, latin_1] {
        setup.write("file.yaml", bytes);
        assert_eq!(setup.run("check file.yaml", "").out, clean);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_is_never_printed_and_a_name_stays_text() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "data": {"key": "hunter2"}});
    let faulty = shoot("shop", "us-east-1", "m6i.large", "e");
    let forged = shoot("a\nerror: \u{1b}[2Jb", "us-east-1", "m6i.large", "a");
    let one_line = list([secret.clone(), faulty, secret, forged]);
    let text = format!("{one_line}\n---\nkind: Secret\ndata: {{key: hunter2, @}}\n");
    for flags in ["", "-o json"] {
        let outcome = check(flags, &text);
        let all = outcome.out + &outcome.err;
        assert_says(&all, "us-east-1e does not offer m6i.large");
        assert_says(&all, "file.yaml:4:");
        assert!(
            !all.contains("hunter2") && !all.contains("\nerror: \\u") && !all.contains('\u{1b}'),
            "{all}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn errors_are_capped_in_every_kind_of_file() {
    let fleet = format!("---\n{}", eksctl("availabilityZones: 1")).repeat(500);
    let outcome = check("", &fleet);
    assert_eq!(outcome.err.matches("must be a list").count(), 50);
    assert_says(&outcome.err, "error: file.yaml: 450 more are not shown");

    let keys: String = (0..20_000).map(|number| format!("key{number}: 1\n")).collect();
    let own = format!("id: a\nprovider: aws\nregion: us-east-1\npools: []\n{keys}");
    let providers =
        Setup::new().file("providers", format!("aws:\n  {}", keys.replace('\n', "\n  ")));
    for outcome in
        [check("", &own), Setup::new().run("plan -", &own), providers.run("check-config", "")]
    {
        assert!(
            outcome.code == 2 && outcome.err.matches("error: ").count() < 110,
            "{}",
            outcome.err
        );
        assert_says(&outcome.err, "are not shown");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_broken_cluster_file_in_a_folder_is_not_skipped() {
    let (whole, shoot) = (eksctl(""), shoot("a", "us-east-1", "m5.large", "a").to_string());
    for (text, cause) in [
        (r#"{"id": "c", "provider": "aws", "region": "us-east-1", "pools": [{"#, "cannot be read"),
        (r#"{"items": [{"apiVersion": "v1", "kind": "Node", "metadata": {"#, "cannot be read"),
        (&whole.replace("kind: ClusterConfig\n", ""), "`kind` is missing"),
        (&shoot.replace("\"region", "\"x"), "`region` is missing from `spec`"),
    ] {
        let setup = Setup::new();
        setup.write("fleet/good.yaml", &whole);
        setup.write("fleet/broken.yaml", text);
        let outcome = setup.run("check fleet", "");
        assert_says(&outcome.err, cause);
        assert_eq!(outcome.code, 2);
    }
}

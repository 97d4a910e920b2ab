//! examples/terraform, applied by OpenTofu against the real server and moto.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use zoneplan_testkit::certs::Authority;
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::moto::Moto;
use zoneplan_testkit::{Fake, Fault};

use crate::harness::{Outcome, Server, Setup, repository};

/// A working folder with a copy of the module.
struct Tofu(Setup);

impl Tofu {
    fn init() -> Self {
        let tofu = Self(Setup::new());
        for file in ["main.tf", "outputs.tf", "variables.tf"] {
            tofu.0.write(file, fs::read(repository("examples/terraform").join(file)).unwrap());
        }
        // conda-forge puts the provider beside the program, so no registry is asked.
        let plugins = program().parent().unwrap().with_file_name("plugins");
        tofu.run(&["init", &format!("-plugin-dir={}", plugins.display())]).success();
        tofu
    }

    fn run(&self, words: &[&str]) -> Outcome {
        let mut command = Command::new(program());
        command.current_dir(self.0.path("")).env_clear().env("HOME", self.0.path(""));
        tokio::task::block_in_place(|| Outcome::of(command.args(words).arg("-no-color"), ""))
    }

    fn apply(&self, variables: &Value) -> Outcome {
        self.0.write("terraform.tfvars.json", variables.to_string());
        self.run(&["apply", "-auto-approve", "-input=false"])
    }

    fn node_groups(&self, variables: &Value) -> Value {
        self.node_groups_and_warnings(variables).0
    }

    fn node_groups_and_warnings(&self, variables: &Value) -> (Value, String) {
        let printed = self.apply(variables).success();
        // The outputs are printed too, and must not pass for warnings.
        let warnings = printed.split("Warning: ").skip(1);
        let warnings = warnings.map(|rest| rest.split("Apply complete!").next().unwrap());
        let outputs: Value =
            serde_json::from_str(&self.run(&["output", "-json"]).success()).unwrap();
        (outputs["node_groups"]["value"].clone(), unwrapped(&String::from_iter(warnings)))
    }

    fn refusal(&self, variables: &Value) -> String {
        let outcome = self.apply(variables);
        assert_eq!(outcome.code, 1, "{}", outcome.out);
        unwrapped(&outcome.err)
    }
}

/// OpenTofu breaks its messages into lines.
fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in: {text}");
}

fn names(node_groups: &Value) -> Vec<&String> {
    node_groups.as_object().unwrap().keys().collect()
}

fn pool(instance_type: &str) -> Value {
    json!({"instance_types": [instance_type], "min_size": 1, "max_size": 3})
}

/// The variables for a new cluster with the one pool `web`.
fn new_cluster(server: &Server, subnets: &[String]) -> Value {
    json!({
        "zoneplan_url": format!("http://{}", server.address),
        "cluster_name": "shop",
        "region": "us-east-1",
        "subnet_ids": subnets,
        "pools": {"web": pool("m6i.large")},
        "running_node_groups": {},
    })
}

/// A /24 in each of these zones of us-east-1.
async fn subnets_in(moto: &Moto, zones: &str) -> Vec<String> {
    let vpc = moto.create_vpc().await;
    let mut subnets = Vec::new();
    for (number, zone) in zones.chars().enumerate() {
        let (zone, block) = (format!("us-east-1{zone}"), format!("10.0.{number}.0/24"));
        subnets.push(moto.create_subnet(&vpc, &zone, &block).await);
    }
    subnets
}

fn program() -> PathBuf {
    let mut paths = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap())).into_iter();
    paths.find(|path| path.join("tofu").exists()).expect("tests/run installs tofu").join("tofu")
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu, its http provider and moto"]
async fn subnets_go_in_and_node_groups_come_out_and_stay_where_they_are() {
    let moto = Moto::start().await;
    let subnets = subnets_in(&moto, "abcda").await;
    let authority = Authority::new("all");
    let [own, client] = [authority.issue(), authority.issue_for(&["terraform.example.org"])];
    let callers = "callers: [{name: terraform.example.org, accounts: [default]}]";
    let server = Setup::aws(&moto.url)
        .file("accounts", format!("aws: {{default: {{}}}}\n{callers}"))
        .file("tls-cert", own.cert)
        .file("tls-key", own.key)
        .file("tls-client-ca", authority.pem())
        .serve()
        .await;
    let tofu = Tofu::init();

    let mut variables = json!({
        "zoneplan_url": format!("https://{}", server.address),
        "tls": {
            "ca_cert_pem": authority.pem(), "client_cert_pem": client.cert, "client_key_pem": client.key,
        },
        "cluster_name": "shop",
        "region": "us-east-1",
        "subnet_ids": [subnets[0], subnets[1], subnets[3]],
        "pools": {"web": {
            "instance_types": ["m6i.large"], "high_availability": true, "min_size": 3, "max_size": 3,
        }},
        "running_node_groups": {},
    });
    let first = tofu.node_groups(&variables);
    let mut expected = [&subnets[0], &subnets[1], &subnets[3]];
    expected.sort();
    assert_eq!(first["web"]["subnet_ids"], json!(expected));

    variables["running_node_groups"] = first.clone();
    let again = tofu.apply(&variables).success();
    assert!(again.contains("No changes."), "{again}");

    // Three subnets of 251 addresses cannot take the growth.
    let mut resized = variables.clone();
    resized["pools"]["web"]["min_size"] = 900.into();
    resized["pools"]["web"]["max_size"] = 900.into();
    assert_says(&tofu.refusal(&resized), "addresses");

    // Of these zones, only us-east-1c offers the new pool's type.
    variables["subnet_ids"] = json!(subnets);
    variables["pools"]["training"] = pool("trn1.2xlarge");
    let second = tofu.node_groups(&variables);
    assert_eq!(second["web"], first["web"]);
    assert_eq!(second["training"]["subnet_ids"], json!([subnets[2]]));

    variables["running_node_groups"] = json!({});
    assert_ne!(tofu.node_groups(&variables)["web"]["zones"], first["web"]["zones"]);

    variables["pools"]["training"]["high_availability"] = true.into();
    assert_says(&tofu.refusal(&variables), "trn1.2xlarge");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu and its http provider"]
async fn a_missing_permission_is_named() {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_with(Fault::Forbidden);
    let server = Setup::aws(&ec2.url).serve().await;
    assert_says(&Tofu::init().refusal(&new_cluster(&server, &[])), "ec2:Describe");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu, its http provider and moto"]
async fn the_advice_for_a_new_type_gives_the_new_group_the_old_subnets() {
    let moto = Moto::start().await;
    let subnets = subnets_in(&moto, "abcdf").await;
    let (server, tofu) = (Setup::aws(&moto.url).serve().await, Tofu::init());
    let mut variables = new_cluster(&server, &subnets);
    // Any other new pool would join this one in its zone.
    variables["pools"]["jobs"] = pool("c6i.large");
    variables["running_node_groups"] = json!({"jobs": pool("c6i.large"), "web": pool("m6i.large")});
    variables["running_node_groups"]["jobs"]["subnet_ids"] = json!([subnets[0]]);
    variables["running_node_groups"]["web"]["subnet_ids"] = json!(subnets[2..]);
    let before = tofu.node_groups(&variables);

    variables["pools"]["web"] = pool("m5.large");
    assert_says(&tofu.refusal(&variables), "Add a pool of another name with `replaces: web`");

    variables["pools"] = json!({"jobs": pool("c6i.large"), "web2": pool("m5.large")});
    variables["pools"]["web2"]["replaces"] = "web".into();
    let (both, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(names(&both), ["jobs", "web", "web2"]);
    assert_eq!(both["web"], before["web"]);
    assert_eq!(both["web2"]["subnet_ids"], before["web"]["subnet_ids"]);
    assert_eq!(both["web2"]["zones"], json!(["us-east-1c", "us-east-1d", "us-east-1f"]));
    assert_eq!(both["web2"]["instance_types"], json!(["m5.large"]));
    assert_says(&warnings, "List it in remove_pools");

    // The old group outlasts the apply that creates the new one.
    variables["remove_pools"] = json!(["web"]);
    let (waiting, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(waiting, both);
    assert_says(&warnings, "web is not removed yet. Apply this plan, add web2 to running_node");

    variables["running_node_groups"] = waiting;
    let after = tofu.node_groups(&variables);
    assert_eq!(after, json!({"jobs": both["jobs"], "web2": both["web2"]}));

    variables["running_node_groups"] = after.clone();
    variables["remove_pools"] = json!([]);
    let (settled, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(settled, after);
    assert!(!warnings.contains("remove"), "{warnings}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu, its http provider and moto"]
async fn advice_about_zones_and_addresses_can_be_followed() {
    let moto = Moto::start().await;
    let subnets = subnets_in(&moto, "ab").await;
    let (server, tofu) = (Setup::aws(&moto.url).serve().await, Tofu::init());
    let mut variables = new_cluster(&server, &subnets);

    variables["pools"]["web"]["high_availability"] = true.into();
    assert_says(&tofu.refusal(&variables), "set min_zone_count to 2");
    variables["pools"]["web"]["min_zone_count"] = 2.into();
    let (groups, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(groups["web"]["zones"], json!(["us-east-1a", "us-east-1b"]));
    assert_says(&warnings, "has 2 of the 3 zones that it wants");

    variables["pools"]["web"] = pool("m5.4xlarge");
    variables["pod_network"] = json!({"addressing": "POD_ADDRESSING_SUBNET"});
    assert_says(&tofu.node_groups_and_warnings(&variables).1, "pods on a node");
    variables["pools"]["web"]["max_pods"] = 20.into();
    let (_, warnings) = tofu.node_groups_and_warnings(&variables);
    assert!(!warnings.contains("addresses"), "{warnings}");

    variables["pools"]["web"]["min_size"] = 30.into();
    variables["pools"]["web"]["max_size"] = 30.into();
    let refusal = tofu.refusal(&variables);
    assert_says(&refusal, "ask for at most 8 nodes");
    variables["pod_network"] = Value::Null;
    assert_says(&tofu.refusal(&variables), "set pod_network.addressing to POD_ADDRESSING_OTHER");
    variables["pod_network"] = json!({"addressing": "POD_ADDRESSING_OTHER"});
    assert_eq!(tofu.node_groups(&variables)["web"]["min_size"], 30);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu and its http provider"]
async fn with_no_cloud_zones_stand_in_for_subnets() {
    let (server, tofu) = (Setup::new().serve().await, Tofu::init());
    let mut variables = new_cluster(&server, &["subnet-0a1b2c3d".into()]);
    // Its zone names are the same in every account.
    variables["region"] = "eu-central-1".into();
    assert_says(&tofu.refusal(&variables), "give zones instead");

    variables["subnet_ids"] = json!([]);
    let [a, b, c] = ["eu-central-1a", "eu-central-1b", "eu-central-1c"];
    let cases = [
        ("listed", json!({"zones": [c]}), json!([c])),
        ("narrowed", json!({"excluded_zones": [a, c]}), json!([b])),
        ("wide", json!({"zone_count": 3}), json!([a, b, c])),
        ("short", json!({"instance_types": ["c6i.large"]}), json!([a])),
    ];
    variables["shortages"] =
        json!([b, c].map(|zone| json!({"zone": zone, "machine_types": ["c6i*"]})));
    for (name, keys, _) in &cases {
        variables["pools"][name] = pool("m6i.large");
        variables["pools"][name].as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    }
    let groups = tofu.node_groups(&variables);
    for (name, _, zones) in &cases {
        assert_eq!(&groups[name]["zones"], zones, "{name}");
    }

    variables["running_node_groups"] = groups.clone();
    assert_eq!(tofu.node_groups(&variables), groups);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu, its http provider and moto"]
async fn a_running_group_stays_as_it_is_until_it_is_listed_for_removal() {
    let moto = Moto::start().await;
    let subnets = subnets_in(&moto, "ab").await;
    let (server, tofu) = (Setup::aws(&moto.url).serve().await, Tofu::init());
    let mut variables = new_cluster(&server, &subnets);
    variables["pools"]["batch"] = json!({
        "instance_types": ["m6i.large", "m5.large"], "spot": true, "min_size": 0, "max_size": 4,
    });
    let first = tofu.node_groups(&variables);
    assert_eq!([&first["batch"]["spot"], &first["web"]["spot"]], [true, false]);

    // To Terraform, types in another order are another node group.
    variables["running_node_groups"] = first.clone();
    variables["pools"]["batch"]["instance_types"] = json!(["m5.large", "m6i.large"]);
    assert_eq!(tofu.node_groups(&variables), first);

    variables["pools"]["batch"]["spot"] = false.into();
    assert_says(&tofu.refusal(&variables), "needs on-demand machines");

    variables["pools"] = json!({"web": pool("m6i.large")});
    let (kept, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(kept, first);
    assert_says(&warnings, "batch belongs to no requested pool, and is kept");

    variables["remove_pools"] = json!(["batch"]);
    variables["running_node_groups"]["batch"]["has_volumes"] = true.into();
    assert_says(&tofu.refusal(&variables), "clear its `has_volumes`");
    variables["running_node_groups"]["batch"]["has_volumes"] = false.into();
    let (left, warnings) = tofu.node_groups_and_warnings(&variables);
    assert_eq!(names(&left), ["web"]);
    assert_says(&warnings, "its volumes there cannot follow");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs OpenTofu and its http provider"]
async fn unknown_keys_and_missing_sizes_are_refused_by_name() {
    let (server, tofu) = (Setup::new().serve().await, Tofu::init());
    let sound = new_cluster(&server, &[]);

    let mut variables = sound.clone();
    variables["pools"]["web"]["replace"] = "old".into();
    variables["pools"]["bare"] = json!({"instance_types": ["m6i.large"]});
    variables["pools"]["idle"] =
        json!({"instance_types": ["m6i.large"], "min_size": 0, "max_size": 0});
    variables["running_node_groups"]["old"] =
        json!({"instance_types": ["m6i.large"], "subnet_ids": [], "has_volume": true});
    let refusal = tofu.refusal(&variables);
    for words in [
        "pools.web has the unknown key replace. It takes instance_types,",
        "pools.bare needs min_size. pools.bare needs max_size.",
        "pools.idle needs a max_size of at least 1.",
        "running_node_groups.old has the unknown key has_volume.",
        "running_node_groups.old needs max_size.",
    ] {
        assert_says(&refusal, words);
    }

    for (variable, value, words) in [
        ("pools", json!([{"name": "web"}]), "Give pools as a map"),
        ("tls", json!({"ca_cert": "x"}), "The only keys of tls are"),
        ("pod_network", json!({"adressing": "POD_ADDRESSING_SUBNET"}), "adressing: is not a"),
        ("shortages", json!([{"zone": "use1-az1", "types": ["m6i*"]}]), "types: is not a field"),
    ] {
        let mut variables = sound.clone();
        variables[variable] = value;
        assert_says(&tofu.refusal(&variables), words);
    }

    let mut variables = sound;
    variables.as_object_mut().unwrap().remove("running_node_groups");
    assert_says(&tofu.refusal(&variables), "\"running_node_groups\" is not set");
}

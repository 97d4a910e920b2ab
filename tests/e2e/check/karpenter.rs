//! Karpenter's NodePools, on the built-in snapshot and on a live account.

use serde_json::json;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::{Ec2, STANDARD};

use super::live::live;
use super::{assert_says, check, check_in};
use crate::harness::{Setup, repository};

fn example() -> String {
    std::fs::read_to_string(repository("examples/karpenter.yaml")).unwrap()
}

/// The example's class, and a NodePool with these labels of a type.
fn pool(labels: &[(&str, &str)], limits: serde_json::Value) -> String {
    let requirements = labels.iter().map(|(key, value)| {
        let key = if key.contains('/') {
            (*key).to_owned()
        } else {
            format!("karpenter.k8s.aws/instance-{key}")
        };
        match *value {
            "none" => json!({"key": key, "operator": "DoesNotExist"}),
            value => json!({"key": key, "operator": "In", "values": [value]}),
        }
    });
    let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let spec = json!({"limits": limits, "template": {"spec": {"nodeClassRef": class, "requirements": Vec::from_iter(requirements)}}});
    let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "web"}, "spec": spec});
    format!("{pool}\n---{}", example().split_once("---").unwrap().1)
}

/// Looked up in Karpenter's published table of instance types.
#[tokio::test(flavor = "multi_thread")]
async fn labels_are_those_that_karpenter_publishes() {
    let keys = "category generation size cpu memory cpu-manufacturer cpu-sustained-clock-speed-mhz hypervisor local-nvme \
                ebs-bandwidth network-bandwidth encryption-in-transit-supported capability-flex gpu-name gpu-count gpu-memory";
    let published = [
        (
            "i4i.32xlarge",
            "i,4,32xlarge,128,1048576,intel,3500,nitro,30000,40000,75000,true,false,none,none,none",
        ),
        (
            "i4i.metal",
            "i,4,metal,128,1048576,intel,3500,,30000,40000,75000,true,false,none,none,none",
        ),
        (
            "i7i.large",
            "i,7,large,2,16384,intel,3200,nitro,468,10000,1171,true,false,none,none,none",
        ),
        (
            "i7i.metal-24xl",
            "i,7,metal-24xl,96,786432,intel,3200,,22500,30000,56250,true,false,none,none,none",
        ),
        (
            "i7ie.xlarge",
            "i,7,xlarge,4,32768,intel,3200,nitro,2500,10000,4166,true,false,none,none,none",
        ),
        (
            "g7e.12xlarge",
            "g,7,12xlarge,48,524288,intel,2400,nitro,3800,25000,400000,true,false,rtx-pro-server-6000,2,98304",
        ),
        (
            "gr6.4xlarge",
            "gr,6,4xlarge,16,131072,amd,3400,nitro,600,8000,10000,true,false,l4,1,22888",
        ),
    ];
    for (name, values) in published {
        let mut labels = Vec::from_iter(keys.split_whitespace().zip(values.split(',')));
        labels.push(("node.kubernetes.io/instance-type", name));
        let outcome = check("--strict", &pool(&labels, json!({})));
        assert!(
            outcome.out.starts_with("Checked 1 NodePool: no problems."),
            "{name}: {}{}",
            outcome.out,
            outcome.err
        );
        labels[3].1 = "3";
        assert_eq!(check("", &pool(&labels, json!({}))).code, 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_pool_works_with_every_flag_and_output() {
    let setup = Setup::new();
    setup.write("old.yaml", example());
    setup.write("sound.yaml", example().replace("arm64", "amd64"));
    let cases = [
        ("-o json", 1, r#""rule":"launches-nothing""#),
        ("-o github", 1, "launches-nothing,file=file.yaml,line=13"),
        ("-o sarif", 1, r#""startLine":13"#),
        ("--ignore launches-nothing", 0, "Ignored 1 finding"),
        ("--base old.yaml", 0, "notice[launches-nothing]"),
        ("--base sound.yaml", 1, "problem[launches-nothing]"),
        ("--region xx-none-1", 2, "Could not check 1 NodePool."),
    ];
    for (flags, code, expected) in cases {
        let outcome = check_in(&setup, flags, &example());
        assert_says(&outcome.out.replace("\": ", "\":"), expected);
        assert_eq!(outcome.code, code, "{flags}");
    }
    let ignored = example().replace("io/arch", "io/arch # zoneplan: ignore[launches-nothing]");
    check("", &ignored).success();
}

#[tokio::test(flavor = "multi_thread")]
#[cfg_attr(not(feature = "aws"), ignore = "needs the EC2 SDK")]
async fn a_live_account_narrows_by_the_classs_subnets_and_knows_the_quota() {
    let mut account = Ec2::default();
    account.set_quota("us-east-1", STANDARD, 64);
    account.add_subnet("subnet-0000000a", "us-east-1a", "vpc-1", 100);
    account.add_subnet("subnet-0000000b", "us-east-1b", "vpc-1", 100);
    account.tag_subnet("subnet-0000000a", "karpenter.sh/discovery", "shop");
    let ec2 = Fake::start(account).await;
    let setup = live(&ec2.url);
    let run = |zone, cpu: u32| {
        let labels = [
            ("family", "m1"),
            ("karpenter.sh/capacity-type", "on-demand"),
            ("topology.kubernetes.io/zone", zone),
        ];
        check_in(&setup, "", &pool(&labels, json!({"cpu": cpu})))
    };
    assert_eq!(run("us-east-1a", 64).success(), "Checked 1 NodePool: no problems.\n");
    assert_says(&run("us-east-1a", 65).success(), "cannot reach its limit of 65 vCPUs");
    assert_says(&run("us-east-1b", 64).out, "none meets its class's subnets in us-east-1a");
}

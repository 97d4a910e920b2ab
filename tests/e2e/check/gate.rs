//! A check that a team's pull requests must pass, in a real git repository and with the real tools.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::{Ec2, STANDARD};

use super::samples::eksctl;
use super::{assert_says, azure_snapshot, on_azure, with_class};
use crate::clusters::{items, text};
use crate::harness::{Outcome, Setup, repository};

/// A shell in a repository, whose account has room for four `m1.large` and runs them all.
pub(super) struct Team {
    pub(super) shell: Setup,
    _ec2: Fake<Ec2>,
}

impl Team {
    /// Its branch `main` has `clusters/shop.yaml`, with those four nodes.
    pub(super) async fn new() -> Self {
        let mut cloud = Ec2::default();
        cloud.set_quota("us-east-1", STANDARD, 8);
        cloud.run("us-east-1", "m1.large", 4);
        let ec2 = Fake::start(cloud).await;
        let mut shell =
            Setup::new().env("AWS_ENDPOINT_URL", &ec2.url).env("GIT_CONFIG_NOSYSTEM", "1");
        let folder = shell.program.parent().unwrap().display().to_string();
        shell = shell.env("PATH", &format!("{folder}:{}", env::var("PATH").unwrap()));
        shell.program = "bash".into();
        shell.write(".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
        let team = Self { shell, _ec2: ec2 };
        team.save("clusters/shop.yaml", &cluster(4, ""));
        team.run("git init -qb main && git add . && git commit -qm first").success();
        team
    }

    pub(super) fn save(&self, name: &str, text: &str) {
        self.shell.write(&format!("repository/{name}"), text);
    }

    pub(super) fn run(&self, script: &str) -> Outcome {
        self.shell.write("script", format!("set -e\ncd repository\n{script}"));
        self.shell.run("script", "")
    }

    #[track_caller]
    pub(super) fn assert_ends(&self, script: &str, code: i32, words: &str) {
        let outcome = self.run(script);
        let printed = outcome.out + &outcome.err;
        assert_says(&printed, words);
        assert_eq!(outcome.code, code, "{printed}");
    }
}

impl Team {
    /// Gives it a NodePool that is in two regions, and a cluster on Azure.
    fn with_fleet(self) -> Self {
        let clusters = "[{name: east, paths: [apps/], region: us-east-1}, {name: west, paths: [apps/], region: us-west-2}]";
        self.save(
            ".zoneplan.yaml",
            &format!("snapshots: [ci/azure.json.gz]\nclusters: {clusters}"),
        );
        self.shell.write("repository/ci/azure.json.gz", azure_snapshot());
        self.save("apps/pool.yaml", &with_class("arch=amd64"));
        self.save("clusters/azure.yaml", &on_azure("Standard_D4s_v5", "1, 2"));
        self.run("git add . && git commit -qm fleet").success();
        self
    }

    /// A fault in either cloud fails `script`. The one on AWS is in only one of its regions.
    fn assert_guards_the_fleet(&self, script: &str) {
        let gpus =
            on_azure("Standard_D4s_v5", "1, 2").replace("Standard_D4s_v5", "Standard_NC4as_T4_v3");
        for (name, text, words) in [
            ("apps/pool.yaml", with_class("zone=us-east-1a"), "west: NodePool web names the zone"),
            ("clusters/azure.yaml", gpus, "not offer Standard_NC4as_T4_v3"),
        ] {
            self.save(name, &text);
            self.assert_ends(script, 1, words);
            self.run("git reset -q --hard main").success();
        }
    }
}

const CHECK: &str = "zoneplan check --live --base main clusters";

fn cluster(nodes: u32, more_groups: &str) -> String {
    eksctl(&format!(
        "availabilityZones: [1a, 1b, 1c]\nnodeGroups:\n\
         - {{name: web, instanceType: m1.large, desiredCapacity: {nodes}}}\n{more_groups}"
    ))
}

/// A node group with no nodes, in a zone that lacks its type.
fn misplaced(name: &str) -> String {
    format!(
        "- {{name: {name}, instanceType: g1.large, desiredCapacity: 0, maxSize: 1, availabilityZones: [1a]}}\n"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn only_growth_needs_quota_wherever_the_file_has_moved() {
    let team = Team::new().await;
    team.assert_ends(CHECK, 0, "Checked 1 cluster: no problems");
    team.assert_ends("zoneplan check --live --new clusters", 1, "problem[quota-exceeded]");

    team.run("cp -R clusters ../old && mkdir moved && git mv clusters/shop.yaml 'moved/ä b.yaml'")
        .success();
    for base in ["main", "../../old", "../../old/shop.yaml"] {
        team.assert_ends(
            &format!("cd moved && zoneplan check --live --base {base} ä*"),
            0,
            "no problems",
        );
    }
    team.run("git reset -q --hard && cp clusters/shop.yaml clusters/copy.yaml").success();
    for check in [CHECK, "zoneplan check --live --base ../old clusters"] {
        team.assert_ends(check, 1, "--> clusters/copy.yaml:");
        team.assert_ends(check, 1, "2 clusters: 1 problem");
    }
    team.run("rm clusters/copy.yaml").success();

    let gpus = "- {name: gpu, instanceType: g1.large, availabilityZones: [1c]}";
    for grown in [cluster(5, ""), cluster(4, gpus)] {
        team.save("clusters/shop.yaml", &grown);
        team.assert_ends(CHECK, 1, "problem[quota-exceeded]");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn an_old_problem_fails_no_new_change() {
    let team = Team::new().await;
    team.save("clusters/shop.yaml", &cluster(4, &misplaced("old")));
    team.run("git commit -qam second").success();
    team.save("clusters/shop.yaml", &cluster(3, &misplaced("old")));
    team.assert_ends(CHECK, 0, "notice[type-not-in-zone]");
    team.assert_ends(&format!("{CHECK} --strict --fix"), 0, "notice[type-not-in-zone]");
    team.save("clusters/shop.yaml", &cluster(3, &(misplaced("old") + &misplaced("new"))));
    team.assert_ends(CHECK, 1, "1 cluster: 1 problem");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn a_missing_revision_is_an_error_whose_advice_fetches_it() {
    let team = Team::new().await;
    let first = team.run("git rev-parse HEAD").success();
    team.run("git switch -qc change && git commit -qm second --allow-empty").success();
    for base in ["origin/main", "main", "HEAD~1", first.trim()] {
        team.run(
            "rm -rf ../clone && git clone -q --depth=1 --branch change \"file://$PWD\" ../clone",
        )
        .success();
        let check = format!("cd ../clone && zoneplan check --live --base {base} clusters");
        let refused = team.run(&check);
        let (_, advice) =
            refused.err.split_once("shallow clone. To get it, run: ").expect(&refused.err);
        assert_eq!(refused.code, 2);
        team.run(&format!("cd ../clone && {advice}")).success();
        team.assert_ends(&check, 0, "no problems");
    }
    team.assert_ends(
        "zoneplan check --base=--output=x clusters",
        2,
        "is neither a file nor a revision",
    );
    team.assert_ends(
        "zoneplan check --base main - < clusters/shop.yaml",
        2,
        "not in this git repository",
    );
    team.assert_ends(
        "rm -rf .git && zoneplan check --base main clusters",
        2,
        "main is no file, and git says",
    );
}

/// The block of YAML in the guide that has `words`.
fn from_the_guide(words: &str) -> String {
    let guide = fs::read_to_string(repository("docs/check.md")).unwrap();
    let mut blocks = guide.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    blocks.find(|block| block.contains(words)).expect(words).to_owned()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git and pre-commit: tests/run"]
async fn the_guides_hook_runs_under_pre_commit() {
    let team = Team::new().await.with_fleet();
    let example = fs::read_to_string(repository("examples/eksctl.yaml")).unwrap();
    team.save(".pre-commit-config.yaml", &from_the_guide("repos:"));
    team.save(
        "clusters/shop.yaml",
        &example.replace("2a, ap-northeast-2b]", "2a, ap-northeast-2c]"),
    );
    const COMMIT: &str = "git add . && git commit -qm change";
    // A repository's first commit has no HEAD to compare with.
    team.assert_ends(
        &format!("rm -rf .git && git init -qb main && pre-commit install && {COMMIT}"),
        0,
        "Passed",
    );

    team.save("clusters/kustomization.yaml", "resources: [shop.yaml]");
    team.assert_ends(COMMIT, 0, "Passed");
    // A branch may think again about a node group that it has added.
    team.assert_ends(
        &format!("sed -i s/g5.xlarge/g5.2xlarge/ clusters/shop.yaml && {COMMIT}"),
        0,
        "Passed",
    );
    team.assert_guards_the_fleet(COMMIT);
    team.save("clusters/shop.yaml", &example);
    team.assert_ends(COMMIT, 1, "problem[type-not-in-zone]");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git, curl and actionlint: tests/run"]
async fn the_guides_workflow_passes_actionlint_and_its_steps_fail_growth() {
    let team = Team::new().await.with_fleet();
    let workflow = from_the_guide("pull_request");
    team.save(".github/workflows/zoneplan.yaml", &workflow);
    team.run("actionlint").success();

    let workflow: Value = serde_saphyr::from_str(&workflow).unwrap();
    let steps = items(&workflow["jobs"]["zoneplan"]["steps"]);
    let [install, check] = Vec::from_iter(steps.iter().filter_map(|step| step["run"].as_str()))[..]
    else {
        panic!("{steps:?}")
    };
    fs::create_dir(team.shell.path("bin")).unwrap();
    symlink(env!("CARGO_BIN_EXE_zoneplan"), team.shell.path("bin/zoneplan")).unwrap();
    let depth = &steps[0]["with"]["fetch-depth"];
    // As on GitHub, the job has a shallow clone of the pull request merged into its target.
    let job = format!(
        "git switch -qC change main && git commit -qam change --allow-empty && git switch -qC merge main
         git merge -q --no-ff change -m merge && git switch -q main
         rm -rf ../job && git clone -q --depth={depth} --branch merge \"file://$PWD\" ../job && cd ../job
         tar -czf ../zoneplan.tar.gz -C .. bin
         export ARCHIVE=file://$HOME/zoneplan.tar.gz RUNNER_TEMP=$(mktemp -dp $HOME) GITHUB_PATH=$HOME/path
         {install}
         PATH=$(tail -1 $GITHUB_PATH):$(dirname $(command -v git))
         {check}"
    );
    team.assert_ends(&job, 0, "Checked 2 clusters and 2 NodePools: no problems");
    team.assert_guards_the_fleet(&job);
    team.save("clusters/shop.yaml", &cluster(5, ""));
    team.assert_ends(
        &job,
        1,
        "::error title=zoneplan quota-exceeded,file=clusters/shop.yaml,line=6",
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn a_dry_run_writes_nothing_and_git_applies_its_diff() {
    let team = Team::new().await;
    let windows = format!("\u{feff}{}", cluster(0, &misplaced("gpu")).replace('\n', "\r\n"));
    team.save(
        "clusters/shop.yaml",
        windows
            .replace("apiVersion: eksctl.io/v1alpha5\r\n", "apiVersion: eksctl.io/v1alpha5 # é\r\n")
            .trim_end(),
    );
    team.run("git commit -qam second").success();
    team.assert_ends(
        "zoneplan check --live --fix --dry-run clusters > ../diff",
        1,
        "Would make 1 change",
    );
    team.run(
        "git diff --quiet && zoneplan check --live --fix clusters && cp clusters/shop.yaml ..",
    )
    .success();
    team.run("git reset -q --hard && git apply ../diff && cmp clusters/shop.yaml ../shop.yaml")
        .success();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs jsonschema: tests/run"]
async fn sarif_is_valid_against_its_schema() {
    // The crate that has SARIF's types comes with the schema that they are made from.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository("")).args([
        "metadata",
        "--locked",
        "--format-version=1",
        "--filter-platform=host-tuple",
    ]);
    let crates: Value = serde_json::from_str(&Outcome::of(&mut cargo, "").success()).unwrap();
    let sarif = items(&crates["packages"]).iter().find(|package| package["name"] == "serde-sarif");
    let schema = text(&sarif.unwrap()["manifest_path"]).replace("Cargo.toml", "src/schema.json");
    let is_valid = |log: &str| {
        const VALIDATE: &str = "import json, sys, jsonschema\n\
            jsonschema.validate(json.load(sys.stdin), json.load(open(sys.argv[1])), \
            format_checker=jsonschema.FormatChecker())";
        let outcome = Outcome::of(Command::new("python3").args(["-c", VALIDATE, &schema]), log);
        if outcome.code == 0 { Ok(()) } else { Err(outcome.err) }
    };

    let setup = Setup::new();
    setup.write("my fleet/a:b.yaml", fs::read(repository("examples/eksctl.yaml")).unwrap());
    setup.write("my fleet/c.yaml", eksctl("managedNodeGroup: []\n---\nkind: Shoot\n[cut"));
    setup.write("empty/d.yaml", "");
    for (arguments, code, results) in [(". missing.yaml", 2, 3), ("empty --allow-empty", 0, 0)] {
        let outcome = setup.run(&format!("check -o sarif {arguments}"), "");
        assert_eq!(
            (outcome.code, outcome.out.matches("ruleId").count()),
            (code, results),
            "{}",
            outcome.out
        );
        assert_eq!(is_valid(&outcome.out), Ok(()));
        assert!(is_valid(&outcome.out.replace("\"note\"", "\"notice\"")).is_err());
    }
}

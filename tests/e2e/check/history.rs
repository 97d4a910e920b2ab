//! The base is the files as they were: all of them, however they are reached or rendered.

use std::fs;

use super::gate::Team;
use super::samples::eksctl;
use super::{node_class, node_pool};
use crate::harness::repository;

const COMMIT: &str = "git add -A && git commit -qm change";

fn misplaced(nodes: u32) -> String {
    let group = format!(
        "{{name: a, instanceType: g5.xlarge, minSize: 0, desiredCapacity: {nodes}, maxSize: 50, availabilityZones: [ap-northeast-2b]}}"
    );
    let text = eksctl(&format!(
        "availabilityZones: [ap-northeast-2a, ap-northeast-2b]\nnodeGroups: [{group}]"
    ));
    text.replace("us-east-1", "ap-northeast-2")
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn a_node_pool_and_its_class_are_compared_together_even_if_only_one_is_named() {
    let team = Team::new().await;
    team.save("pools/web.yaml", &node_pool("web", "os=linux"));
    team.save(
        "pools/other.yaml",
        &node_pool("other", "family=m6i arch=arm64").replace("name: main", "name: other"),
    );
    team.save("classes/main.yaml", &node_class("al2023"));
    team.run(&format!("{COMMIT} && cp -R . ../old")).success();

    team.save("classes/main.yaml", &node_class("windows2022"));
    for base in ["HEAD", "../old"] {
        for named in ["classes/main.yaml", "pools/web.yaml"] {
            team.assert_ends(
                &format!("zoneplan check --base {base} {named}"),
                1,
                "Checked 1 NodePool: 1 problem.",
            );
        }
    }
    team.assert_ends(
        "zoneplan check --base HEAD --exclude pools/ --allow-empty classes",
        0,
        "Checked 0",
    );
    team.run(COMMIT).success();
    team.assert_ends(
        "zoneplan check --base HEAD pools classes",
        0,
        "2 NodePools: no problems, 2 notices.",
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn a_problem_that_has_grown_is_not_excused_and_a_base_has_one_meaning() {
    let team = Team::new().await;
    team.save("clusters/shop.yaml", &misplaced(0));
    team.run(COMMIT).success();
    team.assert_ends(
        "zoneplan check --base main clusters --deny type-not-in-zone",
        0,
        "before this change",
    );
    team.save("clusters/shop.yaml", &misplaced(50));
    team.assert_ends("zoneplan check --base main clusters", 1, "problem[type-not-in-zone]");

    team.run("cp -R clusters main").success();
    team.assert_ends("zoneplan check --base main clusters", 2, "write ./main or main^0");
    team.assert_ends("zoneplan check --base ./main clusters", 0, "before this change");
    team.assert_ends("zoneplan check --base main^0 clusters", 1, "problem[type-not-in-zone]");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn a_change_to_the_settings_is_a_change_to_their_clusters() {
    let team = Team::new().await;
    let settings = |region: &str, zone: &str| {
        let cluster = format!(
            "{{name: a, paths: [pools/], region: {region}, variables: {{ZONE: {region}{zone}}}}}"
        );
        team.save(".zoneplan.yaml", &format!("clusters: [{cluster}]"));
    };
    team.save("pools/gpu.yaml", &node_pool("gpu", "family=g5 zone=${ZONE}"));
    for (old, code) in
        [(["ap-northeast-2", "a"], 1), (["us-east-2", "b"], 1), (["ap-northeast-2", "b"], 0)]
    {
        settings(old[0], old[1]);
        team.run(COMMIT).success();
        settings("ap-northeast-2", "b");
        team.assert_ends("zoneplan check --base HEAD pools", code, "launches-nothing");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn submodules_and_links_are_compared_or_said_not_to_be() {
    let team = Team::new().await;
    team.shell.write("inner/shop.yaml", misplaced(1));
    team.save("versions/sound.yaml", &misplaced(1).replace("g5", "m5"));
    team.save("versions/faulty.yaml", &misplaced(1));
    team.run(&format!(
        "(cd ../inner && git init -q && {COMMIT})
         git -c protocol.file.allow=always submodule add -q ../inner inner
         ln -s versions/sound.yaml now.yaml && ln -s versions/faulty.yaml old.yaml && {COMMIT}"
    ))
    .success();
    team.assert_ends(
        "zoneplan check --base HEAD inner old.yaml",
        0,
        "2 clusters: no problems, 2 notices",
    );
    team.save("inner/shop.yaml", &misplaced(2));
    team.assert_ends("zoneplan check --base HEAD inner", 1, "problem[type-not-in-zone]");

    team.run("ln -sf versions/faulty.yaml now.yaml && rm -rf inner/.git && git -C inner init -q")
        .success();
    for path in ["now.yaml", "inner"] {
        team.assert_ends(
            &format!("zoneplan check --base HEAD {path}"),
            1,
            "It was not compared with the base",
        );
    }
    team.run("rm -rf inner && mkdir inner").success();
    team.assert_ends("zoneplan check --base HEAD --strict clusters inner", 1, "is not checked out");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git, helm and kustomize: tests/run"]
async fn the_manuals_recipes_fail_only_what_a_change_renders_anew() {
    let page = fs::read_to_string(repository("docs/repositories.md")).unwrap();
    let recipe = page.split("```sh\n").find(|block| block.contains("git archive")).unwrap();
    let lines = Vec::from_iter(recipe.split_once("```").unwrap().0.lines());
    let team = Team::new().await;
    let pools = |arch: &str| {
        node_pool("old", "family=m6g arch=amd64")
            + "---\n"
            + &node_pool("web", &format!("arch={arch} family=m6i"))
    };
    let save = |arch: &str| {
        team.save("base/kustomization.yaml", "resources: [pools.yaml]");
        team.save("base/pools.yaml", &pools("amd64"));
        let patch = format!(
            "- {{op: replace, path: /spec/template/spec/requirements/0/values, value: [{arch}]}}"
        );
        team.save("overlays/prod/kustomization.yaml", &format!("resources: [../../base]\npatches: [{{target: {{kind: NodePool, name: web}}, patch: '{patch}'}}]"));
        team.save("chart/Chart.yaml", "{apiVersion: v2, name: pools, version: 0.1.0}");
        team.save("chart/templates/pools.yaml", &pools("{{.Values.arch}}"));
        team.save("prod.yaml", &format!("arch: {arch}"));
    };
    save("amd64");
    team.run(COMMIT).success();
    for (arch, code, words) in
        [("amd64", 0, "no problems, 1 notice."), ("arm64", 1, "1 problem, 1 notice.")]
    {
        save(arch);
        for (tool, other) in [("kustomize", "helm"), ("helm", "kustomize")] {
            let script =
                Vec::from_iter(lines.iter().copied().filter(|line| !line.starts_with(other)))
                    .join("\n");
            assert!(script.contains(tool));
            team.assert_ends(&format!("export TMPDIR=$HOME\n{script}"), code, words);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs git: tests/run"]
async fn only_what_was_in_the_same_cluster_and_region_is_old() {
    let team = Team::new().await;
    let [ohio, paris] = ["us-east-2", "eu-west-3"].map(|region| format!("region: {region}"));
    let cluster =
        |name: &str, path: &str, more: &str| format!("{{name: {name}, paths: [{path}], {more}}}");
    let (a, b) = (cluster("a", "a/", &ohio), cluster("b", "b/", &paris));
    let in_paris = cluster("a", "a/", &paris);
    let (p5, static_pool) =
        (node_pool("${NAME}", "family=p5"), node_pool("web", "family=p5") + "  replicas: 0\n");
    let cases = [
        (&*a, &p5, format!("{a}, {}", cluster("b", "a/", &paris)), "true", 1),
        (&a, &p5, cluster("b", "a/", &paris), "true", 1),
        (&in_paris, &p5, cluster("b", "a/", &paris), "true", 0),
        (&format!("{a}, {b}"), &p5, format!("{a}, {b}"), "git mv a b", 1),
        ("", &p5, in_paris.clone(), "true", 0),
        (
            &in_paris,
            &p5,
            cluster("a", "a/", &format!("{paris}, variables: {{NAME: web}}")),
            "true",
            0,
        ),
        (
            "",
            &node_pool("web", "family=p5 zone=us-east-2a"),
            String::new(),
            "sed -i s/us-east-2/eu-west-3/ a/*",
            1,
        ),
        (&in_paris, &static_pool, in_paris.clone(), "sed -i 's/replicas: 0/replicas: 50/' a/*", 1),
        (&in_paris, &p5, in_paris.clone(), "git mv a .a && git commit -qm hide && git mv .a a", 1),
    ];
    for (old, pool, new, change, code) in cases {
        team.run("rm -rf a b").success();
        team.save(".zoneplan.yaml", &format!("clusters: [{old}]"));
        team.save("a/pool.yaml", pool);
        team.run(&format!("{COMMIT} --allow-empty && {change}")).success();
        team.save(".zoneplan.yaml", &format!("clusters: [{new}]"));
        let outcome = team.run("zoneplan check --base HEAD --deny launches-nothing .");
        assert_eq!(outcome.code, code, "{old} to {new}, {change}: {}{}", outcome.out, outcome.err);
    }
}

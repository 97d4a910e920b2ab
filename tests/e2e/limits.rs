//! The limits on a whole request, and on a whole answer.

use serde_json::{Value, json};
use tonic_types::StatusExt;

use crate::clusters::*;
use crate::flood::WIDE;
use crate::harness::Setup;

#[tokio::test(flavor = "multi_thread")]
async fn entries_are_counted_over_all_lists_in_a_call_and_in_a_file() {
    let setup = Setup::new().file("providers", WIDE);
    // One entry of a list may stand for many zones.
    let zones = Vec::from_iter((1..=124).map(|zone| zone.to_string())).join(",");
    let request = |node_pools: usize| {
        let mut request = cluster("provider: wide, region: big");
        request["existing"] =
            (0..node_pools).map(|n| json!({"name": format!("n{n}"), "zones": [zones]})).collect();
        request
    };
    let refusal = "existing: brings the request's lists to 50125 entries in all";
    let planned = setup.run("plan -", &request(401).to_string());
    assert!(planned.code == 2 && planned.err.contains(refusal), "{}", planned.err);

    let server = setup.serve().await;
    assert_malformed(server.call("PlanPools", json!({"cluster": request(401)})).await, refusal);
    let mut largest = request(400);
    let mut plan = server.call("PlanPools", json!({"cluster": largest})).await.unwrap();
    largest["existing"] = plan["nodePools"].take();
    server.call("PlanPools", json!({"cluster": largest})).await.unwrap();

    let change = json!({"cluster": request(201), "before": request(200)["existing"]});
    assert_malformed(server.call("CheckCluster", change).await, "50125 entries in all");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_lists_problems_first_and_counts_the_findings_that_it_leaves_out() {
    let providers =
        "own: {regions: {here: {zones: [a]}}, regionsSupportingMachine: {x: {there: }}}";
    let server = Setup::new().file("providers", providers).serve().await;
    // Each type of each pool is a problem, and each node pool of no pool a notice.
    let request = |pools: usize| {
        let types = Vec::from_iter((0..20).map(|n| format!("x{n}")));
        let mut request = cluster("provider: own, region: here");
        request["pools"] =
            (0..pools).map(|n| json!({"name": format!("p{n}"), "machineTypes": types})).collect();
        request["existing"] =
            (0..100).map(|n| json!({"name": format!("n{n}"), "zones": ["a"]})).collect();
        json!({"cluster": request})
    };
    let counts = |answer: &Value| ["problems", "notices"].map(|list| items(&answer[list]).len());
    let last = |answer: &Value| items(&answer["notices"]).last().unwrap().clone();

    let whole = server.call("ValidatePools", request(495)).await.unwrap();
    assert_eq!((counts(&whole), &last(&whole)["rule"]), ([9_900, 100], &json!("unclaimed")));
    let cut = server.call("ValidatePools", request(496)).await.unwrap();
    assert_eq!((counts(&cut), &last(&cut)["rule"]), ([9_920, 80], &json!("findings-left-out")));
    assert_says(&last(&cut), "leaves out 0 more problems and 21 more notices");
    let checked = server.call("CheckCluster", request(600)).await.unwrap();
    assert_eq!((counts(&checked), &checked["valid"]), ([9_999, 1], &json!(false)));
    assert_says(&last(&checked), "leaves out 2001 more problems");

    let mut wordy = request(495);
    for (n, pool) in wordy["cluster"]["pools"].as_array_mut().unwrap().iter_mut().enumerate() {
        *pool = json!({"name": format!("{n:0253}"), "machineTypes": Vec::from_iter((0..20).map(|n| format!("x{n:0200}")))});
    }
    let cut = server.call("ValidatePools", wordy).await.unwrap();
    let bytes: usize = each(&cut["problems"], "message").iter().map(|message| message.len()).sum();
    assert_eq!(
        (bytes.div_ceil(1 << 10), &last(&cut)["rule"]),
        (4 << 10, &json!("findings-left-out"))
    );

    let refusal = server.call("PlanPools", request(600)).await.unwrap_err();
    assert_eq!(refusal.get_details_error_info().unwrap().metadata["total"], "12000");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_first_of_very_many_problems_say_why_each_zone_is_unusable() {
    let server = Setup::new().file("providers", WIDE).serve().await;
    let mut request = cluster("provider: wide, region: big");
    let pool =
        |n| json!({"name": format!("p{n}"), "machineTypes": ["x"], "zones": ["1"], "zoneCount": 2});
    request["pools"] = (0..800).map(pool).collect();
    let verdict = server.call("ValidatePools", json!({"cluster": request})).await.unwrap();
    let is_explained = |problem: &&Value| problem["unusableZones"] != json!({});
    let problems = items(&verdict["problems"]);
    let explained = problems.iter().take_while(is_explained).count();
    assert_eq!((problems.len(), problems.iter().filter(is_explained).count()), (800, explained));
    assert!((500..700).contains(&explained), "{explained}");
}

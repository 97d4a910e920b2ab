//! A warm PlanPools of five pools, beside the same server's health check.

use std::hint::black_box;
use std::time::{Duration, Instant};

use prost::Message;
use tokio::task::block_in_place;
use zoneplan::v1::{PlanPoolsRequest, Pool};
use zoneplan_core::{Cluster, ClusterSpec, PoolSpec, Rules};

use crate::harness::Setup;
use crate::load::{self, Call};
use crate::requests::{cluster, plan, pool};
use crate::{median, quantile, real_offerings, row, slow_ec2};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(1_500);

pub(crate) fn five_pools() -> zoneplan::v1::Cluster {
    let web = Pool { high_availability: true, ..pool("web", "c7i.large") };
    let others = [pool("ml", "trn1.2xlarge"), pool("gpu", "g6.xlarge"), pool("batch", "m4.large")];
    cluster("aws/us-east-1", [pool("main", "m6i.large"), web].into_iter().chain(others))
}

/// In seconds.
fn cpu_time(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).expect("Linux");
    stat.split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().expect("a number"))
        .sum::<f64>()
        / 100.0
}

struct Round {
    per_second: f64,
    server_micros: f64,
    client_micros: f64,
}

pub(crate) async fn measure() {
    let ec2 = slow_ec2(real_offerings()).await;
    let server = Setup::aws(&ec2.url).serve().await;
    plan(&server.client(), five_pools()).await.expect("a plan");
    let message = PlanPoolsRequest { cluster: Some(five_pools()) }.encode_to_vec();
    let calls = [
        Call { path: "/zoneplan.v1.PlannerService/PlanPools", message },
        Call { path: "/grpc.health.v1.Health/Check", message: Vec::new() },
    ];

    let saturate = |call: &Call| {
        let processes = [server.process.0.id(), std::process::id()];
        let (before, start) = (processes.map(cpu_time), Instant::now());
        let answered = load::saturate(&server.address, call, ROUND) as f64;
        let [server_micros, client_micros] =
            [0, 1].map(|side| (cpu_time(processes[side]) - before[side]) * 1e6 / answered);
        Round { per_second: answered / start.elapsed().as_secs_f64(), server_micros, client_micros }
    };
    let rounds: Vec<[Round; 2]> =
        block_in_place(|| (0..ROUNDS).map(|_| calls.each_ref().map(saturate)).collect());
    let each = |field: fn(&Round) -> f64| {
        [0, 1].map(|call| median(rounds.iter().map(|round| field(&round[call]))))
    };
    let ([plans, checks], [plan_cpu, check_cpu]) =
        (each(|round| round.per_second), each(|round| round.server_micros));
    row(
        "Warm PlanPools, as a share of the health check's throughput",
        &format!(
            "{:.2}",
            median(rounds.iter().map(|[plan, check]| plan.per_second / check.per_second))
        ),
        "0.6 or more",
        &format!(
            "{plans:.0} and {checks:.0} a second; server CPU {plan_cpu:.0} and {check_cpu:.0} µs each, client CPU {:.0} µs",
            each(|round| round.client_micros)[0]
        ),
    );

    let p99 = |call: &Call| quantile(load::steady(&server.address, call, plans / 2.0, ROUND), 0.99);
    let tails: Vec<[f64; 2]> =
        block_in_place(|| (0..ROUNDS).map(|_| calls.each_ref().map(p99)).collect());
    let [plan_tail, check_tail] = [0, 1].map(|call| median(tails.iter().map(|tail| tail[call])));
    row(
        "Its p99 at half that load, against the health check's",
        &format!("{:.2} times", plan_tail / check_tail),
        "2 or less",
        &format!("{plan_tail:.2} and {check_tail:.2} ms, both at {:.0} a second", plans / 2.0),
    );
    assert_eq!(server.metric("log_lines_dropped_total").await, 0);
    let answered = server.metric("requests_total{method=\"PlanPools\",code=\"OK\"}").await;
    assert_eq!(
        answered,
        server.metric("request_duration_seconds_count{method=\"PlanPools\"}").await,
        "every call succeeded"
    );

    let (planning, checking) = core_micros();
    row(
        "The core planner's share of the server's CPU time for that request",
        &format!("{:.3}", planning / plan_cpu),
        "0.1 or less",
        &format!(
            "{planning:.1} of {plan_cpu:.0} µs; checking the request takes {checking:.1} µs more"
        ),
    );
}

/// The time to plan, and to check the request.
fn core_micros() -> (f64, f64) {
    let request = five_pools();
    let pools = request.pools.into_iter().map(
        |Pool { name, machine_types, main, high_availability, .. }| PoolSpec {
            name,
            machine_types,
            main,
            high_availability,
            ..PoolSpec::default()
        },
    );
    let (spec, rules) = (
        ClusterSpec {
            id: request.id,
            region: request.region,
            pools: pools.collect(),
            ..ClusterSpec::default()
        },
        Rules::default(),
    );
    let checked = Cluster::new(&spec, &rules).expect("a valid request");
    let mut offerings = real_offerings().remove(checked.region()).expect("the region");
    offerings.machine_types.retain(|name, _| checked.machine_types().contains(name));

    let micros = |work: &dyn Fn()| {
        median((0..21).map(|_| {
            let start = Instant::now();
            (0..5_000).for_each(|_| work());
            start.elapsed().as_secs_f64() * 1e6 / 5_000.0
        }))
    };
    (
        micros(&|| {
            drop(black_box(zoneplan_core::plan(black_box(&checked), &offerings).expect("a plan")))
        }),
        micros(&|| drop(black_box(Cluster::new(black_box(&spec), &rules)))),
    )
}

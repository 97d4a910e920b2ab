//! A warm PlanPools of five pools, beside an earlier build's.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::task::block_in_place;
use zoneplan::api::{PlanPoolsRequest, Pool};
use zoneplan_core::{
    Availability, Budget, Cluster, ClusterRequest, FactSource, Facts, PoolRequest,
};

use crate::harness::{Server, Setup};
use crate::load::{self, Call, HEALTH, PLAN_POOLS};
use crate::requests::{cluster, plan, pool};
use crate::{median, quantile, real_offerings, repeats, row, slow_ec2};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(1_500);

/// Names the last release's binary, whose warm plans are measured in the same rounds.
const OTHER_BUILD: &str = "ZONEPLAN_BENCH_OTHER_BUILD";

pub(crate) fn five_pools() -> zoneplan::api::Cluster {
    let web = pool("web", "c7i.large").with_high_availability(true);
    let others = [pool("ml", "trn1.2xlarge"), pool("gpu", "g6.xlarge"), pool("batch", "m4.large")];
    cluster("aws/us-east-1", [pool("main", "m6i.large"), web].into_iter().chain(others))
}

fn five_pools_as_json() -> serde_json::Value {
    let zoneplan::api::Cluster { id, provider, region, pools, .. } = five_pools();
    let pool = |Pool { name, machine_types, main, high_availability, .. }| json!({"name": name, "machineTypes": machine_types, "main": main, "highAvailability": high_availability});
    let pools: Vec<_> = pools.into_iter().map(pool).collect();
    json!({"cluster": {"id": id, "provider": provider, "region": region, "pools": pools}})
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

/// What one call achieves when it is made as often as the server can answer it.
pub(crate) struct Peak {
    pub(crate) per_second: f64,
    pub(crate) server_micros: f64,
}

impl Peak {
    /// Each call's rounds. The calls take turns, so that they meet the same noise.
    pub(crate) fn rounds(calls: &[(&Server, &Call)]) -> Vec<Vec<Self>> {
        let mut rounds: Vec<Vec<Self>> = calls.iter().map(|_| Vec::new()).collect();
        for _ in 0..repeats(ROUNDS) {
            for ((server, call), peaks) in calls.iter().zip(&mut rounds) {
                let process = server.process.0.id();
                let (before, start) = (cpu_time(process), Instant::now());
                let answered =
                    block_in_place(|| load::saturate(&server.address, call, ROUND)) as f64;
                let per_second = answered / start.elapsed().as_secs_f64();
                peaks.push(Self {
                    per_second,
                    server_micros: (cpu_time(process) - before) * 1e6 / answered,
                });
            }
        }
        rounds
    }

    pub(crate) fn median(rounds: &[Self]) -> Self {
        Self {
            per_second: median(rounds.iter().map(|round| round.per_second)),
            server_micros: median(rounds.iter().map(|round| round.server_micros)),
        }
    }

    /// The median of the rounds' ratios of throughput.
    pub(crate) fn ratio(these: &[Self], those: &[Self]) -> f64 {
        median(these.iter().zip(those).map(|(this, that)| this.per_second / that.per_second))
    }
}

impl std::fmt::Display for Peak {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{:.0} a second at {:.0} µs of server CPU",
            self.per_second, self.server_micros
        )
    }
}

pub(crate) async fn measure() {
    let ec2 = slow_ec2(real_offerings()).await;
    let mut servers = vec![Setup::aws(&ec2.url).serve().await];
    if let Some(program) = std::env::var_os(OTHER_BUILD) {
        let mut setup = Setup::aws(&ec2.url);
        setup.program = program.into();
        servers.push(setup.serve().await);
    }
    for server in &servers {
        plan(&server.client(), five_pools()).await.expect("a plan");
    }
    let server = &servers[0];
    let grpc = Call::grpc(PLAN_POOLS, &PlanPoolsRequest::default().with_cluster(five_pools()));
    let json = Call::json(PLAN_POOLS, &five_pools_as_json());
    let health = Call::grpc(HEALTH, &());

    let mut calls = vec![(server, &grpc), (server, &json)];
    calls.extend(servers.get(1).map(|other| (other, &grpc)));
    let rounds = Peak::rounds(&calls);
    let peaks: Vec<Peak> = rounds.iter().map(|rounds| Peak::median(rounds)).collect();
    let share =
        |this: usize, that: usize| format!("{:.2}", Peak::ratio(&rounds[this], &rounds[that]));
    let (result, from) = match peaks.get(2) {
        Some(other) => (share(0, 2), format!("{}, and {other}", peaks[0])),
        None => (format!("needs {OTHER_BUILD}"), peaks[0].to_string()),
    };
    row("Warm PlanPools, against the last release's throughput", &result, "0.7 or more", &from);
    row("The same in JSON, as a share of gRPC's", &share(1, 0), "none", &peaks[1].to_string());

    measure_tail(server, [&grpc, &health], peaks[0].per_second / 4.0);
    assert_eq!(server.metric("log_lines_dropped_total").await, 0);
    assert_eq!(
        server.metric("requests_total{method=\"PlanPools\",code=\"OK\"}").await,
        server.metric("request_duration_seconds_count{method=\"PlanPools\"}").await,
        "every call succeeded"
    );
    measure_core(peaks[0].server_micros);
}

fn measure_tail(server: &Server, calls: [&Call; 2], per_second: f64) {
    let p99 = |call: &Call| quantile(load::steady(&server.address, call, per_second, ROUND), 0.99);
    let tails: Vec<[f64; 2]> =
        block_in_place(|| (0..repeats(ROUNDS)).map(|_| calls.map(p99)).collect());
    let [plan_tail, check_tail] = [0, 1].map(|call| median(tails.iter().map(|tail| tail[call])));
    row(
        "The plan's p99 at a quarter of its peak, against the health check's",
        &format!("{:.2} times", plan_tail / check_tail),
        "3 or less",
        &format!("{plan_tail:.2} and {check_tail:.2} ms, both at {per_second:.0} a second"),
    );
}

fn measure_core(server_micros: f64) {
    let (sent, mut request, settings) =
        (five_pools(), ClusterRequest::default(), Default::default());
    (request.id, request.region) = (sent.id, sent.region);
    for Pool { name, machine_types, main, high_availability, .. } in sent.pools {
        let pool = request.pools.push_mut(PoolRequest::default());
        (pool.name, pool.nodes.machine_types) = (name, machine_types);
        (pool.main, pool.high_availability) = (main, high_availability);
    }
    let cluster = Cluster::new(request.clone(), zoneplan_core::Call::Plan, &settings)
        .expect("a valid request");
    let mut offerings = real_offerings().remove(cluster.region()).expect("the region");
    offerings.machine_types.retain(|name, _| cluster.needs().offerings.contains(name));
    let facts = Facts::new(
        FactSource::OwnAccount,
        offerings.zones,
        Availability::from(offerings.machine_types),
        zoneplan_core::Unread::NotAsked,
    );

    let micros = |work: &dyn Fn()| {
        median((0..21).map(|_| {
            let start = Instant::now();
            (0..5_000).for_each(|_| work());
            start.elapsed().as_secs_f64() * 1e6 / 5_000.0
        }))
    };
    let planning = micros(&|| {
        drop(black_box(black_box(&cluster).plan(&facts, &Budget::default()).expect("a plan")))
    });
    let checking = micros(&|| {
        drop(black_box(Cluster::new(request.clone(), zoneplan_core::Call::Plan, &settings)))
    });
    row(
        "The core planner's share of the server's CPU time for that request",
        &format!("{:.2}", planning / server_micros),
        "none",
        &format!(
            "{planning:.1} of {server_micros:.0} µs; copying and checking the request takes {checking:.1} µs more"
        ),
    );
}

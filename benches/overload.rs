//! Loads a server on loopback as its worst callers would, and prints the figures of docs/performance.md.
//!
//! Words after `cargo bench --bench overload --` choose the loads whose names hold them, and
//! `--server=PATH` measures another binary. The run fails if a load misses a target.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/calls.rs"]
mod calls;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/flood.rs"]
mod flood;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/harness.rs"]
mod harness;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/e2e/requests.rs"]
mod requests;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use flood::{Ending, Flooder, Pending, Wire, running, small};
use futures::future::join_all;
use harness::{AWS_DISCOVERY, Server, Setup};
use prost::bytes::Bytes;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use zoneplan_testkit::ec2::Ec2;
use zoneplan_testkit::{Fake, Fault};

const MOST_MIB: f64 = 400.0;
const LEAST_ANSWERED: f64 = 0.99;

/// One connection gets only half of the memory, so each load is dealt over several.
const CONNECTIONS: usize = 4;
const HOLD: Duration = Duration::from_secs(5);
/// How the types start that the operator allows in no region.
const KEPT_OUT: &str = "out";
const HUNG: &str = "aws/us-east-1";

struct Load {
    name: &'static str,
    calls: usize,
    cluster: fn(Wire) -> Value,
    conduct: Conduct,
    method: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conduct {
    /// The calls are made at once, and again as they end, until the time is up.
    Repeats,
    /// As that, with a deadline, since the cloud never answers.
    Waits,
    NeverReads,
    NeverFinishes,
    /// A third of the calls are given up while the server is paused.
    GivesUp,
    /// It must be answered.
    Alone,
}

const LOADS: [Load; 14] = [
    load("256 legal requests of 1.4 MB", 256, Conduct::Repeats, |_| legal("wide/big")),
    load("1,000 of those", 1_000, Conduct::Repeats, |_| legal("wide/big")),
    load("64 of those on a hung cloud", 64, Conduct::Waits, |_| legal(HUNG)),
    load("16 of 4 MiB of empty `remove_pools`", 16, Conduct::Repeats, |wire| {
        let mut cluster = small("wide/big");
        let entry_bytes = if wire == Wire::Grpc { 2 } else { 3 };
        cluster["removePools"] = json!(vec![""; 4_190_000 / entry_bytes]);
        cluster
    }),
    load("16 with 49,000 bad zones", 16, Conduct::Repeats, |_| {
        running("wide/big", 385, 4, &vec!["!".to_owned(); 128])
    }),
    load("1,000 whose answers are never read", 1_000, Conduct::NeverReads, |_| {
        flood::with_a_long_answer(50)
    }),
    load("4,096 that are never finished", 4_096, Conduct::NeverFinishes, |_| small("wide/big")),
    load("100 of 300 given up in a pause", 300, Conduct::GivesUp, |_| small("wide/big")),
    load("16 of the largest legal request", 16, Conduct::Repeats, largest),
    load("The largest legal request, alone", 1, Conduct::Alone, largest),
    load("16 with the largest answer, a validation's", 16, Conduct::Repeats, refused)
        .to("ValidatePools"),
    load("16 with the largest answer, a check's", 16, Conduct::Repeats, misplaced)
        .to("CheckCluster"),
    load("The largest answer, a validation's, alone", 1, Conduct::Alone, refused)
        .to("ValidatePools"),
    load("The largest answer, a check's, alone", 1, Conduct::Alone, misplaced).to("CheckCluster"),
];

const fn load(
    name: &'static str,
    calls: usize,
    conduct: Conduct,
    cluster: fn(Wire) -> Value,
) -> Load {
    Load { name, calls, cluster, conduct, method: "PlanPools" }
}

fn numbered(zones: usize) -> Vec<String> {
    (1..=zones).map(|zone| zone.to_string()).collect()
}

fn legal(place: &str) -> Value {
    running(place, 4_999, 253, &numbered(9))
}

/// The most entries, with names that fill the rest of 4 MiB.
fn largest(_: Wire) -> Value {
    let zones = Vec::from_iter((0..9).map(|zone| format!("{zone:x>22}")));
    let mut cluster = running("wide/big", 4_999, 253, &zones);
    for node_pool in cluster["existing"].as_array_mut().expect("a list") {
        node_pool["pool"] = node_pool["name"].clone();
    }
    cluster
}

/// Each type of each pool is a problem, which repeats both their names and lists 128 zones.
fn refused(_: Wire) -> Value {
    let types = Vec::from_iter((0..20).map(|number| format!("{KEPT_OUT}{number:0180}")));
    let pool = |number| json!({"name": format!("{number:0253}"), "machineTypes": types});
    let mut cluster = small("wide/big");
    cluster["pools"] = (0..1_000).map(pool).collect();
    cluster
}

/// The most node pools, each with several problems and with zones that the region lacks.
fn misplaced(_: Wire) -> Value {
    let zones = ["x".repeat(253)];
    let mut cluster = running("wide/big", 4_999, 253, &zones);
    for node_pool in cluster["existing"].as_array_mut().expect("a list") {
        node_pool["machineTypes"] = (0..8).map(|number| format!("{KEPT_OUT}{number}")).collect();
    }
    cluster
}

/// How each call ended, and how long it took.
type Endings = Vec<(Ending, Duration)>;

async fn timed(call: impl Future<Output = Ending>) -> (Ending, Duration) {
    let start = Instant::now();
    (call.await, start.elapsed())
}

impl Load {
    const fn to(self, method: &'static str) -> Self {
        Self { method, ..self }
    }

    async fn run(&self, server: &Server, wire: Wire, body: &Bytes) -> Endings {
        let connections = if self.conduct == Conduct::GivesUp { 1 } else { CONNECTIONS };
        let mut flooders =
            join_all((0..connections).map(|_| Flooder::connect(&server.address, wire))).await;
        for flooder in &mut flooders {
            flooder.method = self.method;
            if self.conduct == Conduct::Waits {
                flooder.timeout = HOLD;
            }
        }
        let callers = flooders.iter().cycle().take(self.calls);
        match self.conduct {
            Conduct::Alone => vec![timed(flooders[0].call(body)).await],
            Conduct::Repeats | Conduct::Waits => {
                let end = Instant::now() + HOLD;
                join_all(callers.map(|flooder| repeat(flooder, body, end))).await.concat()
            }
            Conduct::NeverReads => hold(join_all(callers.map(|it| it.send(body))).await).await,
            Conduct::NeverFinishes => {
                hold(join_all(callers.map(|it| it.send_unfinished(body))).await).await
            }
            Conduct::GivesUp => {
                flooders[0].call(body).await;
                flood::signal(server, "STOP");
                let mut calls = join_all(callers.map(|it| it.send(body))).await;
                sleep(Duration::from_millis(250)).await;
                calls.truncate(self.calls * 2 / 3);
                sleep(Duration::from_millis(250)).await;
                flood::signal(server, "CONT");
                join_all(calls.into_iter().map(|call| timed(call.ending()))).await
            }
        }
    }

    fn is_met_by(&self, endings: &Endings) -> bool {
        let may_end = |ending: Ending| match self.conduct {
            Conduct::Alone | Conduct::GivesUp => ending == Ending::Answered,
            _ => !matches!(ending, Ending::Failed | Ending::Broken),
        };
        endings.iter().all(|(ending, _)| may_end(*ending))
    }
}

/// A refused caller waits for a second, as it is told to.
async fn repeat(flooder: &Flooder, body: &Bytes, end: Instant) -> Endings {
    let mut endings = Vec::new();
    while Instant::now() < end {
        let ended = timed(flooder.call(body)).await;
        endings.push(ended);
        if ended.0 != Ending::Answered {
            sleep(Duration::from_secs(1)).await;
        }
    }
    endings
}

async fn hold(_calls: Vec<Pending>) -> Endings {
    sleep(HOLD * 3).await;
    Vec::new()
}

/// Asks for a small plan 50 times a second until `stop`, on a thread that the load does not hold up.
#[tokio::main(flavor = "current_thread")]
async fn bystander(
    address: String,
    wire: Wire,
    stop: tokio::sync::oneshot::Receiver<()>,
) -> Endings {
    let (caller, body) =
        (Flooder::connect(&address, wire).await, wire.body(&small("aws/us-west-2")));
    let (mut calls, mut ticks) = (JoinSet::new(), tokio::time::interval(Duration::from_millis(20)));
    while stop.is_empty() {
        ticks.tick().await;
        let (caller, body) = (caller.clone(), body.clone());
        let call =
            async move { timeout(HOLD, caller.call(&body)).await.unwrap_or(Ending::Expired) };
        calls.spawn(timed(call));
    }
    calls.join_all().await
}

fn peak_mib(server: &Server) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.0.id()));
    let status = status.expect("Linux");
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    kib.and_then(|kib| kib.parse::<f64>().ok()).expect("a server that still runs") / 1_024.0
}

/// In milliseconds, of the calls that ended so.
fn p99(endings: &Endings, wanted: Ending) -> String {
    let mut times = Vec::from_iter(endings.iter().filter(|it| it.0 == wanted).map(|it| it.1));
    times.sort();
    times.get(times.len() * 99 / 100).map_or_else(String::new, |time| time.as_millis().to_string())
}

/// Prints a row, and says whether it meets the targets.
async fn measure(load: &Load, wire: Wire, program: Option<&PathBuf>) -> bool {
    let ec2 = Fake::start(Ec2::default()).await;
    ec2.break_when(|call| HUNG.ends_with(&call.region).then_some(Fault::Hang));
    let rule = format!("{{regionsSupportingMachine: {{{KEPT_OUT}: {{other: }}}}, ");
    let wide = flood::WIDE.replacen('{', &rule, 1);
    let mut setup = Setup::aws(&ec2.url).file("providers", format!("{AWS_DISCOVERY}\n{wide}"));
    setup.program = program.cloned().unwrap_or(setup.program);
    let server = setup.serve().await;
    let body = wire.body(&(load.cluster)(wire));
    server.call("PlanPools", json!({"cluster": small("aws/us-west-2")})).await.expect("a plan");

    let ((stop, stopped), address) = (tokio::sync::oneshot::channel(), server.address.clone());
    let bystander = std::thread::spawn(move || bystander(address, wire, stopped));
    let endings = load.run(&server, wire, &body).await;
    stop.send(()).expect("the bystander runs");
    let small = bystander.join().expect("the bystander's calls");

    let answered = small.iter().filter(|(ending, _)| *ending == Ending::Answered).count();
    let mut counts = BTreeMap::new();
    for (ending, _) in &endings {
        *counts.entry(ending).or_insert(0) += 1;
    }
    let counts = counts.iter().map(|(ending, count)| format!("{count} {ending:?}").to_lowercase());
    let peak = peak_mib(&server);
    let is_met = peak < MOST_MIB
        && answered as f64 >= LEAST_ANSWERED * small.len() as f64
        && load.is_met_by(&endings);
    println!(
        "| {} | {wire:?} | {peak:.0} | {answered} of {} | {} | {} | {} |{}",
        load.name,
        small.len(),
        p99(&small, Ending::Answered),
        Vec::from_iter(counts).join(", "),
        p99(&endings, Ending::Overloaded),
        if is_met { "" } else { " MISSED" },
    );
    is_met
}

#[tokio::main]
async fn main() -> ExitCode {
    let (flags, words): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let program = flags.iter().find_map(|flag| flag.strip_prefix("--server="));
    let program = program.map(|path| std::fs::canonicalize(path).expect("the server's binary"));
    println!(
        "| Load | Protocol | Peak, MiB | Bystander's calls answered | Their p99, ms | \
         The load's calls | p99 of its refusals, ms |\n|---|---|---|---|---|---|---|"
    );
    let mut code = ExitCode::SUCCESS;
    for load in &LOADS {
        if words.is_empty() || words.iter().any(|word| load.name.contains(word)) {
            // HTTP/1.1 has no streams to give up, and a paused server accepts no connections.
            let applies =
                |wire: &Wire| load.conduct != Conduct::GivesUp || *wire != Wire::JsonOverHttp1;
            for wire in Wire::ALL.into_iter().filter(applies) {
                if !measure(load, wire, program.as_ref()).await {
                    code = ExitCode::FAILURE;
                }
            }
        }
    }
    code
}

//! The costliest legal request: what it takes, what it does to small ones, and how soon it stops.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use prost::bytes::Bytes;
use tonic::codegen::{Service, http};
use tonic::transport::Channel;
use tonic::{Code, Status};
use zoneplan::api::PlanPoolsRequest;
use zoneplan_testkit::Fake;
use zoneplan_testkit::ec2::Ec2;

use crate::harness::{Server, Setup, channel};
use crate::load::{self, Call, HEALTH, PLAN_POOLS};
use crate::requests::plan;
use crate::shapes::{CHANGES, PLAIN, STARTS, Shape, Stock};
use crate::warm::five_pools;
use crate::{median, quantile, repeats, row, snapshot};

/// How much costlier a request must be for the search to take it, so that noise does not steer.
const GAIN: f64 = 1.05;

#[derive(Clone)]
struct Request {
    channel: Channel,
    call: &'static str,
    body: Bytes,
}

impl Request {
    /// The answer is read and not decoded, which would take a core from the server.
    async fn send(&self, deadline: Option<Duration>) -> Code {
        let mut request = http::Request::post(format!("/zoneplan.v1.PlannerService/{}", self.call))
            .header("content-type", "application/grpc");
        if let Some(deadline) = deadline {
            request = request.header("grpc-timeout", format!("{}u", deadline.as_micros()));
        }
        let request = request.body(tonic::body::Body::new(Full::new(self.body.clone())));
        let mut channel = self.channel.clone();
        std::future::poll_fn(|context| channel.poll_ready(context)).await.expect("a connection");
        let Ok(response) = channel.call(request.expect("a request")).await else {
            return Code::Cancelled;
        };
        let code = Status::from_header_map(response.headers()).map_or(Code::Ok, |it| it.code());
        response.into_body().collect().await.map_or(Code::Cancelled, |_| code)
    }

    async fn is_answered(&self) -> bool {
        matches!(self.send(None).await, Code::Ok | Code::FailedPrecondition)
    }
}

/// The nanoseconds that each of the server's threads has run.
struct Threads(BTreeMap<std::ffi::OsString, u64>);

impl Threads {
    fn of(server: &Server) -> Self {
        let tasks = std::fs::read_dir(format!("/proc/{}/task", server.process.0.id()));
        let time = |task: std::fs::DirEntry| {
            let stat = std::fs::read_to_string(task.path().join("schedstat")).ok()?;
            Some((task.file_name(), stat.split(' ').next()?.parse().ok()?))
        };
        Self(tasks.expect("Linux").flatten().filter_map(time).collect())
    }

    fn millis_since(&self, earlier: &Self) -> f64 {
        let used = |(id, time): (_, &u64)| time.saturating_sub(*earlier.0.get(id).unwrap_or(&0));
        self.0.iter().map(used).sum::<u64>() as f64 / 1e6
    }
}

struct Bench {
    server: Server,
    channel: Channel,
    stock: Stock,
}

impl Bench {
    fn request(&self, shape: Shape) -> Request {
        Request { channel: self.channel.clone(), call: shape.call, body: self.stock.request(shape) }
    }

    /// The server's CPU time in milliseconds, once it has the facts. Zero for a request that is not legal.
    async fn cost(&self, shape: Shape, runs: usize) -> f64 {
        let (request, mut samples) = (self.request(shape), Vec::new());
        if !request.is_answered().await {
            return 0.0;
        }
        for _ in 0..runs {
            let before = Threads::of(&self.server);
            assert!(request.is_answered().await, "{shape:?}");
            samples.push(Threads::of(&self.server).millis_since(&before));
        }
        median(samples)
    }

    /// As much of a shape as the limits allow.
    async fn largest_legal(&self, shape: Shape) -> Shape {
        let (mut legal, mut refused, mut percent) = (0, 101, 100);
        while refused - legal > 1 {
            match self.request(shape.scaled(percent)).is_answered().await {
                true => legal = percent,
                false => refused = percent,
            }
            percent = (legal + refused) / 2;
        }
        shape.scaled(legal)
    }

    /// Keeps each change that makes the request costlier.
    async fn climb(&self, start: Shape) -> (f64, Shape) {
        let start = self.largest_legal(start).await;
        let mut worst = (self.cost(start, 1).await, start);
        assert!(worst.0 > 0.0, "the server does not take {start:?}");
        for change in (0..repeats(2)).flat_map(|_| CHANGES) {
            let mut shape = worst.1;
            change(&mut shape);
            if shape == worst.1 {
                continue;
            }
            let shape = self.largest_legal(shape).await;
            let cost = self.cost(shape, 1).await;
            if cost > worst.0 * GAIN {
                worst = (cost, shape);
            }
        }
        eprintln!("{:.0} ms: {:?}", worst.0, worst.1);
        worst
    }

    /// For how many milliseconds after `end` the server is still at work.
    async fn busy_after(&self, end: Instant) -> f64 {
        const TICK: Duration = Duration::from_millis(5);
        let (mut last_work, mut threads) = (Instant::now(), Threads::of(&self.server));
        while last_work.elapsed() < 40 * TICK {
            tokio::time::sleep(TICK).await;
            let earlier = std::mem::replace(&mut threads, Threads::of(&self.server));
            if threads.millis_since(&earlier) > 1.0 {
                last_work = Instant::now();
            }
        }
        last_work.saturating_duration_since(end).as_secs_f64() * 1e3
    }

    async fn measure_stops(&self, request: &Request, millis: f64) {
        let (mut expired, mut left, points) = (0.0_f64, 0.0_f64, repeats(15));
        for point in 1..=points {
            let time = Duration::from_secs_f64(millis / 1e3 * point as f64 / (points + 1) as f64);
            let end = Instant::now() + time;
            request.send(Some(time)).await;
            expired = expired.max(self.busy_after(end).await);

            let end = Instant::now() + time;
            let _ = tokio::time::timeout(time, request.send(None)).await;
            left = left.max(self.busy_after(end).await);
        }
        row(
            "Its work after its deadline, or after its caller has left",
            &format!("{:.0} ms", expired.max(left)),
            "100 or less",
            &format!("{expired:.0} and {left:.0} ms, the longest of {points} moments each"),
        );
    }

    async fn measure_neighbours(&self, request: &Request) {
        plan(&self.server.client(), five_pools()).await.expect("a plan");
        let tails = async || {
            let (address, time) =
                (self.server.address.clone(), Duration::from_secs(repeats(4) as u64));
            let small =
                Call::grpc(PLAN_POOLS, &PlanPoolsRequest::default().with_cluster(five_pools()));
            let p99 = move |call: Call| quantile(load::steady(&address, &call, 500.0, time), 0.99);
            let calls = [small, Call::grpc(HEALTH, &())];
            tokio::task::spawn_blocking(move || calls.map(p99)).await.expect("no failure")
        };
        let (alone, is_done) = (tails().await, AtomicBool::new(false));
        let caller = async || {
            let request = Request { channel: channel(&self.server.address), ..request.clone() };
            while !is_done.load(Relaxed) {
                assert!(request.is_answered().await, "the worst request was refused");
            }
        };
        let small = async { (tails().await, is_done.store(true, Relaxed)).0 };
        let (beside, _) =
            tokio::join!(small, futures::future::join_all([(); 4].map(|()| caller())));
        row(
            "A small plan's p99 beside four callers of it",
            &format!("{:.1} ms", beside[0]),
            "under 50",
            &format!("{:.1} ms alone; a health check's is {:.1} ms", alone[0], beside[1]),
        );
    }
}

pub(crate) async fn measure() {
    let snapshot = snapshot();
    let specifications = Arc::unwrap_or_clone(snapshot.specifications);
    let mut ec2 = Ec2 { specifications, ..Ec2::new(snapshot.regions) };
    let stock = Stock::new(&mut ec2);
    let ec2 = Fake::start(ec2).await;
    // With the default, some of four such requests would be refused, and cost nothing.
    let server = Setup::aws(&ec2.url).flags("--max-in-flight-mib 512").serve().await;
    let bench = Bench { channel: channel(&server.address), server, stock };

    let mut found = Vec::new();
    for start in STARTS {
        found.push(bench.climb(start).await);
    }
    let (_, shape) = found.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("a start");
    // They take turns, so that they meet the same noise.
    let (mut worst, mut plain) = (Vec::new(), Vec::new());
    for _ in 0..repeats(11) {
        worst.push(bench.cost(shape, 1).await);
        plain.push(bench.cost(PLAIN, 21).await);
    }
    let (worst, plain) = (median(worst), median(plain));
    row(
        "The worst legal request's CPU time, against a plain plan of 1,000 pools",
        &format!("{:.0} times", worst / plain),
        "100 or less",
        &format!("{worst:.0} and {plain:.2} ms"),
    );
    let request = bench.request(shape);
    bench.measure_neighbours(&request).await;
    bench.measure_stops(&request, worst).await;
}

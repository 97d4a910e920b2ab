//! Prometheus metrics. Every label's values are fixed here or by the plugins, never by a caller.

use std::sync::Arc;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::time::Instant;
use tonic::Code;
use zoneplan_provider::{CacheOutcome, ErrorKind, Observer};

use super::LogSink;

const METHODS: [&str; 6] =
    ["DiscoverZones", "ValidatePools", "PlanPools", "FindRegions", "PlanSpread", "unknown"];

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    /// For each method: its successes and its latency, which need no search by labels.
    methods: [(Counter, Histogram); METHODS.len()],
    /// Hits, misses and stale answers.
    lookups: [Counter; 3],
    cloud_calls: Family<[(&'static str, String); 2], Counter>,
    reloads: Family<Labels<1>, Counter>,
}

/// One request. If it is dropped unfinished, its caller has hung up.
pub(crate) struct Record {
    metrics: Arc<Metrics>,
    method: usize,
    started: Instant,
    code: Code,
}

impl Metrics {
    pub(crate) fn new(logs: &LogSink) -> Self {
        let mut registry = Registry::with_prefix("zoneplan");
        let requests: Family<Labels<2>, Counter> = Family::default();
        let latency: Family<Labels<1>, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 4.0, 10)));
        let lookups: Family<Labels<1>, Counter> = Family::default();
        let (cloud_calls, reloads) = (Family::default(), Family::default());
        registry.register("requests", "Requests by method and gRPC code", requests.clone());
        registry.register("request_duration_seconds", "Time to answer a request", latency.clone());
        registry.register(
            "cache_lookups",
            "Lookups of a region's offerings by result",
            lookups.clone(),
        );
        registry.register(
            "cloud_calls",
            "Calls to a cloud by outcome, with their pages and retries as one",
            cloud_calls.clone(),
        );
        registry.register(
            "config_reloads",
            "Reloads of the providers, accounts and snapshot files",
            reloads.clone(),
        );
        registry.register(
            "log_lines_dropped",
            "Log lines lost while their reader had stalled",
            logs.dropped.clone(),
        );

        let methods = METHODS.map(|method| {
            (
                requests.get_or_create_owned(&[("method", method), ("code", "OK")]),
                latency.get_or_create_owned(&[("method", method)]),
            )
        });
        let lookups = ["hit", "miss", "stale"]
            .map(|result| lookups.get_or_create_owned(&[("result", result)]));
        Self { registry, requests, methods, lookups, cloud_calls, reloads }
    }

    pub(crate) fn start(self: &Arc<Self>, path: &str, started: Instant) -> Record {
        let method = METHODS.iter().position(|method| path.rsplit('/').next() == Some(method));
        Record {
            metrics: self.clone(),
            method: method.unwrap_or(METHODS.len() - 1),
            started,
            code: Code::Cancelled,
        }
    }

    pub(crate) fn reloaded(&self, succeeded: bool) {
        self.reloads.get_or_create(&[("outcome", if succeeded { "ok" } else { "failed" })]).inc();
    }

    pub(super) fn render(&self) -> String {
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

impl Observer for Metrics {
    fn looked_up(&self, outcome: CacheOutcome) {
        let [hits, misses, stale] = &self.lookups;
        match outcome {
            CacheOutcome::Hit => hits.inc(),
            CacheOutcome::Miss => misses.inc(),
            CacheOutcome::Stale => stale.inc(),
        };
    }

    fn called(&self, provider: &str, error: Option<ErrorKind>) {
        let outcome = match error {
            None | Some(ErrorKind::UnknownRegion) => "ok",
            Some(ErrorKind::Rejected) => "rejected",
            Some(ErrorKind::Throttled) => "throttled",
            Some(_) => "failed",
        };
        self.cloud_calls
            .get_or_create(&[("provider", provider.to_owned()), ("outcome", outcome.to_owned())])
            .inc();
    }
}

impl Record {
    pub(crate) fn method(&self) -> &'static str {
        METHODS[self.method]
    }

    pub(crate) fn finish(&mut self, code: Code) {
        self.code = code;
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let (successes, latency) = &self.metrics.methods[self.method];
        latency.observe(self.started.elapsed().as_secs_f64());
        if self.code == Code::Ok {
            successes.inc();
            return;
        }
        let code = match self.code {
            Code::Cancelled => "CANCELLED",
            Code::InvalidArgument => "INVALID_ARGUMENT",
            Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
            Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
            Code::FailedPrecondition => "FAILED_PRECONDITION",
            Code::Unimplemented => "UNIMPLEMENTED",
            Code::Internal => "INTERNAL",
            Code::Unavailable => "UNAVAILABLE",
            _ => "UNKNOWN",
        };
        self.metrics.requests.get_or_create(&[("method", self.method()), ("code", code)]).inc();
    }
}

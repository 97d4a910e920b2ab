//! Prometheus metrics. Every label's values are fixed here or by the plugins, never by a caller.
//!
//! Each series exists from the start, at zero: `increase()` cannot see the event that creates one.

use std::sync::{Arc, Mutex, PoisonError};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::time::Instant;
use tonic::Code;
use zoneplan_provider::{COUNTED_FACTS, CacheOutcome, ErrorKind, Observer};

use super::LogSink;
use crate::plugins::Plugins;
use crate::schema::METHODS;

/// The codes that a call can end with. The last stands for any other.
const CODES: [(Code, &str); 12] = [
    (Code::Ok, "OK"),
    (Code::Cancelled, "CANCELLED"),
    (Code::InvalidArgument, "INVALID_ARGUMENT"),
    (Code::DeadlineExceeded, "DEADLINE_EXCEEDED"),
    (Code::PermissionDenied, "PERMISSION_DENIED"),
    (Code::ResourceExhausted, "RESOURCE_EXHAUSTED"),
    (Code::FailedPrecondition, "FAILED_PRECONDITION"),
    (Code::Unimplemented, "UNIMPLEMENTED"),
    (Code::Internal, "INTERNAL"),
    (Code::Unavailable, "UNAVAILABLE"),
    (Code::Unauthenticated, "UNAUTHENTICATED"),
    (Code::Unknown, "UNKNOWN"),
];

type Labels<const N: usize> = [(&'static str, String); N];

pub(crate) struct Metrics {
    registry: Registry,
    /// The API's methods, and last `unknown`, which stands for any other path.
    methods: Vec<Method>,
    /// Hits, misses and stale answers.
    lookups: [Counter; 3],
    cloud_calls: Family<Labels<2>, Counter>,
    facts_unread: Family<Labels<2>, Counter>,
    /// Those that succeeded, and those that failed.
    reloads: [Counter; 2],
    config_is_current: Gauge,
    /// For each kind of [`Reloaded`] files, whether they are in use as they are.
    are_current: Mutex<[bool; 2]>,
}

/// The files that are reloaded together.
#[derive(Clone, Copy)]
pub(crate) enum Reloaded {
    Configuration,
    Tls,
}

/// One method's series, so that a request needs no search by labels.
struct Method {
    name: String,
    latency: Histogram,
    requests: [Counter; CODES.len()],
}

/// One request. If it is dropped unfinished, its caller has hung up.
pub(crate) struct Record {
    metrics: Arc<Metrics>,
    method: usize,
    started: Instant,
    pub(crate) code: Code,
}

impl Metrics {
    pub(crate) fn new(logs: &LogSink, plugins: &Plugins) -> Self {
        let mut registry = Registry::with_prefix("zoneplan");
        let methods = Method::register_all(&mut registry);

        let help = "Lookups of a region's offerings by result";
        let family = counters(&mut registry, "cache_lookups", help);
        let lookups = ["hit", "miss", "stale"]
            .map(|result| family.get_or_create_owned(&[("result", result.into())]));

        let help = "Calls to a cloud by outcome, with their pages and retries as one";
        let cloud_calls = counters(&mut registry, "cloud_calls", help);
        let help = "Requests that went on without a fact, because it could not be read";
        let facts_unread = counters(&mut registry, "facts_unread", help);
        for provider in plugins.all().map(|plugin| plugin.name()) {
            for outcome in ["ok", "rejected", "refused", "not_permitted", "throttled", "failed"] {
                cloud_calls.get_or_create_owned(&of_provider(provider, "outcome", outcome));
            }
            for fact in COUNTED_FACTS {
                facts_unread.get_or_create_owned(&of_provider(provider, "fact", fact));
            }
        }

        let help = "Reloads of the providers, accounts, snapshot and TLS files";
        let family = counters(&mut registry, "config_reloads", help);
        let reloads = ["ok", "failed"]
            .map(|outcome| family.get_or_create_owned(&[("outcome", outcome.into())]));
        let config_is_current = Gauge::default();
        config_is_current.set(1);
        let help = "0 from a failed reload until one succeeds, and otherwise 1";
        registry.register("config_last_reload_successful", help, config_is_current.clone());

        let help = "Log lines lost while their reader had stalled";
        registry.register("log_lines_dropped", help, logs.dropped.clone());
        let are_current = Mutex::new([true; 2]);
        Self {
            registry,
            methods,
            lookups,
            cloud_calls,
            facts_unread,
            reloads,
            config_is_current,
            are_current,
        }
    }

    pub(crate) fn start(self: &Arc<Self>, name: Option<&str>, started: Instant) -> Record {
        let method = self.methods.iter().position(|method| name == Some(&method.name));
        let method = method.unwrap_or(self.methods.len() - 1);
        Record { metrics: self.clone(), method, started, code: Code::Cancelled }
    }

    pub(crate) fn reloaded(&self, files: Reloaded, succeeded: bool) {
        let [successes, failures] = &self.reloads;
        if succeeded { successes } else { failures }.inc();
        let mut are_current = self.are_current.lock().unwrap_or_else(PoisonError::into_inner);
        are_current[files as usize] = succeeded;
        self.config_is_current.set((*are_current == [true; 2]).into());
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
            Some(ErrorKind::Refused) => "refused",
            Some(ErrorKind::Unsupported) => "not_permitted",
            Some(ErrorKind::Throttled) => "throttled",
            Some(_) => "failed",
        };
        self.cloud_calls.get_or_create(&of_provider(provider, "outcome", outcome)).inc();
    }

    fn unread(&self, provider: &str, fact: &'static str) {
        self.facts_unread.get_or_create(&of_provider(provider, "fact", fact)).inc();
    }
}

impl Method {
    fn register_all(registry: &mut Registry) -> Vec<Self> {
        let requests = counters(registry, "requests", "Requests by method and gRPC code");
        let latency: Family<Labels<1>, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 4.0, 10)));
        registry.register("request_duration_seconds", "Time to answer a request", latency.clone());

        let series = |name: &str| Self {
            name: name.to_owned(),
            latency: latency.get_or_create_owned(&[("method", name.into())]),
            requests: CODES.map(|(_, code)| {
                requests.get_or_create_owned(&[("method", name.into()), ("code", code.into())])
            }),
        };
        METHODS.iter().map(|method| series(method.name())).chain([series("unknown")]).collect()
    }
}

impl Record {
    pub(crate) fn method(&self) -> &str {
        &self.metrics.methods[self.method].name
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let method = &self.metrics.methods[self.method];
        let code = CODES.iter().position(|(code, _)| *code == self.code);
        method.requests[code.unwrap_or(CODES.len() - 1)].inc();
        method.latency.observe(self.started.elapsed().as_secs_f64());
    }
}

fn counters<const N: usize>(
    registry: &mut Registry,
    name: &str,
    help: &str,
) -> Family<Labels<N>, Counter> {
    let family = Family::default();
    registry.register(name, help, family.clone());
    family
}

fn of_provider(provider: &str, label: &'static str, value: &str) -> Labels<2> {
    [("provider", provider.to_owned()), (label, value.to_owned())]
}

//! The command line's flags.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use tracing::level_filters::LevelFilter;
use zoneplan_core::{Name, Region, Rule};
use zoneplan_provider::CacheOptions;

use super::check::Checking;
use super::messages::Json;
use crate::config::Sources;
use crate::config::settings::SettingsFlag;
use crate::transport::TlsPaths;

/// Decides which availability zones a cluster's worker pools go into.
#[derive(Parser)]
#[command(name = "zoneplan", version)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    caching: Caching,
    #[command(flatten)]
    pub(super) serving: Serving,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Serve gRPC, and JSON over HTTP. This is the default
    Serve,
    /// Check Terraform plans, and Karpenter, eksctl, Gardener, Kyma, AKS and kubectl files. Exits with 0 if sound, 1 on problems, 2 on anything else
    Check(Checking),
    /// List the rules of `check`, or explain one
    Rules {
        /// The rule to explain
        name: Option<Rule>,
    },
    /// Plan one Cluster with no server. Exits with 0 if planned, 1 on problems, 2 on anything else
    Plan(Question),
    /// Find the regions that can hold some pools. Exits with 0 if a region fits, 1 if none does, 2 on anything else
    Regions(Question),
    /// List a region's machine types and their zones. Exits with 0 if any matches, 1 if none does, 2 on anything else
    Types(super::types::Search),
    /// Print the rules for one PlanSpreadRequest as YAML, for a pod template
    Spread(Spreading),
    /// Load the files as `serve` would and the settings as `check` would, print the warnings and every error, and exit
    CheckConfig(SettingsFlag),
    /// Ask a cloud for its offerings, with your credentials, and record them to a file
    Snapshot(Recording),
    /// Print the script with which a shell completes commands and flags
    Completions {
        /// The shell that will read it
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct Question {
    /// YAML or JSON; `-` for standard input
    pub(super) file: PathBuf,
    /// A table, or the gRPC response as JSON
    #[arg(long, short, env = "ZONEPLAN_OUTPUT", default_value = "table", ignore_case = true)]
    pub(super) output: Output,
    #[command(flatten)]
    pub(super) json: Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Output {
    Table,
    Json,
}

#[derive(Args)]
pub(super) struct Spreading {
    /// YAML or JSON; `-` for standard input
    pub(super) file: PathBuf,
    /// The rules as YAML, or the gRPC response as JSON
    // No variable: where ZONEPLAN_OUTPUT is set for `plan`, scripts still expect YAML here.
    #[arg(long, short, default_value = "yaml", ignore_case = true)]
    pub(super) output: SpreadOutput,
    #[command(flatten)]
    pub(super) json: Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum SpreadOutput {
    Yaml,
    Json,
}

#[derive(Args)]
pub(super) struct Recording {
    /// The file to write: gzipped JSON
    pub(super) file: PathBuf,
    /// The provider to ask
    #[arg(long, env = "ZONEPLAN_PROVIDER")]
    pub(super) provider: String,
    /// The account to ask with, where there are several
    #[arg(long, env = "ZONEPLAN_ACCOUNT")]
    pub(super) account: Option<Name>,
    /// The regions to record, with commas between them [default: all]
    #[arg(long, env = "ZONEPLAN_REGIONS", value_delimiter = ',')]
    pub(super) regions: Vec<Region>,
    /// Whose data it is, to be kept in the file
    #[arg(long, env = "ZONEPLAN_CREDIT", default_value = "")]
    pub(super) credit: String,
}

#[derive(Args)]
#[command(next_help_heading = "Offerings")]
struct Caching {
    /// How long a cloud's answer is fresh
    #[arg(long, env = "ZONEPLAN_CACHE_TTL", default_value = "1h", value_parser = duration, value_name = "TIME")]
    cache_ttl: Duration,
    /// The age up to which an answer stands in while the cloud fails
    #[arg(long, env = "ZONEPLAN_CACHE_MAX_STALE", default_value = "24h", value_parser = duration, value_name = "TIME")]
    cache_max_stale: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Serving")]
pub(super) struct Serving {
    /// Where to serve gRPC, and JSON over HTTP
    #[arg(
        long,
        env = "ZONEPLAN_LISTEN",
        default_value = "127.0.0.1:50051",
        value_name = "ADDRESS"
    )]
    pub(super) listen: SocketAddr,
    /// Where to serve /metrics, /healthz and /readyz over plain HTTP
    #[arg(long, env = "ZONEPLAN_OPS_LISTEN", value_name = "ADDRESS")]
    pub(super) ops_listen: Option<SocketAddr>,
    /// The server's certificate chain, in PEM
    #[arg(long, env = "ZONEPLAN_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The server's private key, in PEM
    #[arg(long, env = "ZONEPLAN_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Admit only clients with a certificate from these authorities
    #[arg(long, env = "ZONEPLAN_TLS_CLIENT_CA", requires = "tls_cert", value_name = "FILE")]
    pub(super) tls_client_ca: Option<PathBuf>,
    /// Listen beyond loopback without client certificates, as behind a service mesh
    #[arg(long, env = "ZONEPLAN_ALLOW_UNAUTHENTICATED", value_parser = BoolishValueParser::new())]
    pub(super) allow_unauthenticated: bool,
    /// Refuse requests while this many are under way. At most half of them may be waiting for the same account and region
    #[arg(long, env = "ZONEPLAN_MAX_IN_FLIGHT", default_value = "4096", value_parser = clap::value_parser!(u32).range(1..=1_000_000), value_name = "COUNT")]
    pub(super) max_in_flight: u32,
    /// Refuse requests while those under way, and unread answers, need this much memory. One connection may hold half of it
    #[arg(long, env = "ZONEPLAN_MAX_IN_FLIGHT_MIB", default_value = "192", value_parser = clap::value_parser!(u32).range(1..=1_000_000), value_name = "MIB")]
    pub(super) max_in_flight_mib: u32,
    /// After SIGTERM, how long to go on taking requests while not ready
    #[arg(long, env = "ZONEPLAN_SHUTDOWN_DELAY", default_value = "0s", value_parser = duration, value_name = "TIME")]
    pub(super) shutdown_delay: Duration,
    /// After that, how long to wait for the requests under way
    #[arg(long, env = "ZONEPLAN_SHUTDOWN_TIMEOUT", default_value = "20s", value_parser = duration, value_name = "TIME")]
    pub(super) shutdown_timeout: Duration,
    /// error, warn, info, debug or trace
    #[arg(long, env = "ZONEPLAN_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    pub(super) log_level: LevelFilter,
}

fn duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text.trim()).map_err(|error| error.to_string())? {
        duration if duration > Duration::from_hours(24 * 365) => {
            Err("is more than the limit of a year".to_owned())
        }
        duration => Ok(duration),
    }
}

impl Cli {
    pub(super) fn sources(&self) -> Sources {
        let is_server =
            matches!(self.command, None | Some(Command::Serve | Command::CheckConfig(_)));
        Sources { uses_own_login: self.sources.live && !is_server, ..self.sources.clone() }
    }

    pub(super) fn cache_options(&self) -> CacheOptions {
        CacheOptions {
            ttl: self.caching.cache_ttl,
            max_stale: self.caching.cache_max_stale,
            max_waiting: self.serving.max_in_flight.div_ceil(2) as usize,
            ..CacheOptions::default()
        }
    }

    pub(super) fn tls_paths(&self) -> Option<TlsPaths> {
        let Serving { tls_cert, tls_key, tls_client_ca, .. } = &self.serving;
        Some(TlsPaths {
            cert: tls_cert.clone()?,
            key: tls_key.clone()?,
            client_ca: tls_client_ca.clone(),
        })
    }
}

//! `zoneplan serve`: the one place where the server is wired together.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::net::{TcpListener, TcpSocket};
use zoneplan_provider::{Backend, Cache};

use super::answer::Answer;
use super::args::{Cli, Serving};
use crate::config::{Loader, Report};
use crate::ops::{self, Lifecycle, LogSink, Metrics, Phase, Reloaded};
use crate::plugins::Plugins;
use crate::service::Providers;
use crate::transport::{Server, Tls};

/// What a server with no `callers` allows, as a line of the accounts file.
const ALLOW_ALL: &str = r#"callers: [{name: "*", accounts: ["*"], borrow: true}]"#;

/// Warnings go to the log. Errors that end the server go there too, and to `fatal`.
pub(super) async fn run(cli: &Cli, plugins: Plugins, fatal: &Report) -> Option<Answer> {
    let logs = LogSink::start();
    ops::install_logging(cli.serving.log_level, logs.clone());
    let answer = serve(cli, plugins, &logs, fatal).await;
    fatal.log();
    logs.flush();
    answer
}

/// Checks all that `serve` is given, short of opening its ports.
pub(super) async fn load(
    cli: &Cli,
    loader: &mut Loader,
    report: &Report,
) -> Option<(Providers, Option<Tls>)> {
    let providers = loader.load_checked(report, |new| check_callers(cli, None, new, report)).await;
    let tls = cli.tls_paths().and_then(|paths| Tls::load(paths, report));
    let Serving { listen, tls_client_ca, allow_unauthenticated, .. } = &cli.serving;
    if !listen.ip().to_canonical().is_loopback() {
        if tls_client_ca.is_none() && !allow_unauthenticated {
            report.error(format_args!(
                "--listen {listen} is beyond loopback, and anyone who reaches it may call: pass --tls-client-ca, or \
                 --allow-unauthenticated where a service mesh admits the callers"
            ));
        }
        if cli.sources().name_no_source() {
            report.error(format_args!("--listen {listen} is beyond loopback: pass --providers, or --snapshot builtin to serve recorded data on purpose"));
        }
    }
    Some((providers?, tls)).filter(|_| report.is_clean())
}

/// `old` is what a reload would replace.
fn check_callers(cli: &Cli, old: Option<&Providers>, new: &Providers, report: &Report) {
    let has_certificates = cli.serving.tls_client_ca.is_some();
    if new.callers.is_some() {
        if !has_certificates {
            report.error(
                "the accounts file has callers, who are known by their certificates: pass --tls-client-ca",
            );
        }
    } else if old.is_some_and(|old| old.callers.is_some()) {
        report.error(format_args!(
            "the accounts file has lost its callers, as if it were half-written, which would open \
             every account to every caller; to mean it, add this line: {ALLOW_ALL}"
        ));
    } else if has_certificates && has_several_accounts(new) {
        report.error(format_args!(
            "there are several accounts and no callers, so any client certificate could read every \
             account's quotas and subnets. In the accounts file, list who may use which, or allow \
             all with this line: {ALLOW_ALL}"
        ));
    }
}

/// One name on several providers is one account, since `callers` could not tell them apart.
fn has_several_accounts(providers: &Providers) -> bool {
    let mut names = BTreeSet::new();
    for backend in providers.backends() {
        let Backend::Live(accounts) = backend else { continue };
        let Some(listed) = accounts.fixed_names() else { return true };
        names.extend(listed);
    }
    names.len() > 1
}

async fn serve(cli: &Cli, plugins: Plugins, logs: &LogSink, report: &Report) -> Option<Answer> {
    let metrics = Arc::new(Metrics::new(logs, &plugins));
    let mut loader =
        Loader::new(cli.sources(), plugins, Cache::new(cli.cache_options(), metrics.clone()));
    let (providers, tls) = load(cli, &mut loader, report).await?;
    report.log();
    let stop = report.check("cannot listen for signals", stop_signal())?;
    let lifecycle = Lifecycle::default();

    let (listener, address) = bind("--listen", cli.serving.listen, report).await?;
    let mut ops_address = None;
    if let Some(wanted) = cli.serving.ops_listen {
        let (listener, address) = bind("--ops-listen", wanted, report).await?;
        tokio::spawn(ops::serve(listener, metrics.clone(), lifecycle.clone()));
        ops_address = Some(address.to_string());
    }
    tracing::info!(%address, ops_address, providers = providers.names(), tls = tls.is_some(), version = env!("CARGO_PKG_VERSION"), "Listening.");

    let providers = Arc::new(ArcSwap::from_pointee(providers));
    let server = Server {
        providers: providers.clone(),
        metrics: metrics.clone(),
        tls,
        max_in_flight: cli.serving.max_in_flight as usize,
        max_in_flight_bytes: (cli.serving.max_in_flight_mib as usize).saturating_mul(1 << 20),
    };
    tokio::select! {
        served = server.serve(listener, lifecycle.clone()) => report.check("the server failed", served)?,
        () = shut_down(stop, &cli.serving, &lifecycle) => tracing::warn!("Connections were still open at --shutdown-timeout."),
        () = keep_current(cli, loader, &providers, &metrics) => {}
    }
    tracing::info!("Stopped.");
    Some(Answer::Yes)
}

async fn bind(
    flag: &str,
    address: SocketAddr,
    report: &Report,
) -> Option<(TcpListener, SocketAddr)> {
    // `[::]` stands for every address, IPv4's too, and a kernel may have IPv6 switched off.
    let bound = if address.ip() == Ipv6Addr::UNSPECIFIED && TcpSocket::new_v6().is_err() {
        TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())).await
    } else {
        TcpListener::bind(address).await
    };
    let bound = bound.and_then(|listener| listener.local_addr().map(|address| (listener, address)));
    report.check(format_args!("{flag} {address}"), bound)
}

async fn keep_current(
    cli: &Cli,
    mut loader: Loader,
    providers: &ArcSwap<Providers>,
    metrics: &Metrics,
) {
    loop {
        loader.files.changed().await;
        let report = Report::default();
        let check = |new: &Providers| check_callers(cli, Some(&providers.load()), new, &report);
        let loaded = loader.load_checked(&report, check).await;
        report.log();
        metrics.reloaded(Reloaded::Configuration, loaded.is_some());
        match loaded {
            Some(loaded) => {
                providers.store(Arc::new(loaded));
                tracing::info!("Reloaded the configuration.");
            }
            None => {
                tracing::error!("The changed configuration cannot be used, so the old one stays.")
            }
        }
    }
}

/// Returns only if draining takes too long.
async fn shut_down(stop: impl Future<Output = ()>, serving: &Serving, lifecycle: &Lifecycle) {
    stop.await;
    lifecycle.enter(Phase::Leaving);
    tracing::info!("Shutting down.");
    tokio::time::sleep(serving.shutdown_delay).await;
    lifecycle.enter(Phase::Draining);
    tokio::time::sleep(serving.shutdown_timeout).await;
}

/// Listens from this call on, so that no signal falls between it and the first poll.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

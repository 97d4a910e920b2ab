//! The command line.

mod args;
mod check;
mod grid;
mod help;
mod machines;
mod messages;
mod plan;
mod regions;
mod serve;
mod snapshot;
mod spread;
mod types;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use args::{Cli, Command};
use comfy_table::{Table, presets};
use tokio::runtime::Builder;
use zoneplan_provider::Cache;

use crate::config::{Loader, Paths, Report};
use crate::invisible::escaped;
use crate::plugins::Plugins;
use crate::service::{Failure, Providers};

/// A thread keeps the memory of the last large answer that it made, so an idle one ends soon.
const THREAD_IDLE: Duration = Duration::from_millis(20);

/// What a command that ran to its end found.
enum Answer {
    Yes,
    No,
}

/// Runs the `zoneplan` command line with these plugins, on a runtime of its own.
pub fn run(plugins: Plugins) -> ExitCode {
    let (cli, report) = (help::parse(), Report::default());
    let runtime = Builder::new_multi_thread().enable_all().thread_keep_alive(THREAD_IDLE).build();
    let answer = report.check("cannot start", runtime).and_then(|runtime| {
        let answer = runtime.block_on(dispatch(&cli, plugins, &report));
        // A lookup that hangs must not keep the process.
        runtime.shutdown_background();
        answer
    });
    report.print();
    match answer {
        Some(Answer::Yes) => ExitCode::SUCCESS,
        Some(Answer::No) => ExitCode::from(1),
        None => ExitCode::from(2),
    }
}

/// Unset if the command failed, and then it has said why in `report` or in the log.
async fn dispatch(cli: &Cli, plugins: Plugins, report: &Report) -> Option<Answer> {
    let loader_of =
        |paths, plugins| Loader::new(paths, plugins, Cache::new(cli.cache_options(), Arc::new(())));
    let loader = |plugins| loader_of(cli.paths(), plugins);
    match &cli.command {
        None | Some(Command::Serve) => serve::run(cli, plugins, report).await,
        Some(Command::Check(flags)) => {
            // A check adds the zone IDs to each file's own, so it reads them itself.
            let loader = loader_of(Paths { zone_ids: Vec::new(), ..cli.paths() }, plugins.clone());
            check::run(flags, &cli.paths(), plugins, loader, report).await
        }
        Some(Command::Rules { name }) => {
            let text = name.map_or_else(zoneplan_check::list_rules, zoneplan_check::explain_rule);
            print(text, report).map(|()| Answer::Yes)
        }
        Some(Command::Plan(question)) => plan::run(question, loader(plugins), report).await,
        Some(Command::Regions(question)) => regions::run(question, loader(plugins), report).await,
        Some(Command::Types(search)) => types::run(search, loader(plugins), report).await,
        Some(Command::Spread(asked)) if cli.paths().name_no_source() => {
            spread::run(asked, &Providers::new(plugins), report)
        }
        Some(Command::Spread(asked)) => {
            spread::run(asked, &loader(plugins).load(report).await?, report)
        }
        Some(Command::Snapshot(recording)) => {
            snapshot::run(recording, loader(plugins), report).await
        }
        Some(Command::CheckConfig) => {
            let (providers, _) = serve::load(cli, &mut loader(plugins), report).await?;
            print(
                format_args!("The configuration is valid. Providers: {}.", providers.names()),
                report,
            )?;
            Some(Answer::Yes)
        }
        Some(Command::Completions { shell }) => {
            print(help::completions(*shell), report).map(|()| Answer::Yes)
        }
    }
}

/// Prints an answer, after the warnings that qualify it.
fn print(answer: impl Display, report: &Report) -> Option<()> {
    report.print();
    match writeln!(std::io::stdout(), "{}", escaped(&answer.to_string())) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Some(()),
        written => report.check("standard output", written),
    }
}

/// Records a failed call, with a line for each bad field of the file.
fn fail<T>(failure: &Failure, file: &Path, report: &Report) -> Option<T> {
    match failure {
        Failure::Invalid(violations) => {
            for fault in violations.to_string().lines() {
                report.error(format_args!("{}: {fault}", messages::name(file)));
            }
        }
        other => report.error(other),
    }
    None
}

fn table<'a>(header: impl IntoIterator<Item = &'a str>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(Vec::from_iter(header));
    table
}

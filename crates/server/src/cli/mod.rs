//! The command line.

mod answer;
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

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use answer::Answer;
use args::{Cli, Command};
use tokio::runtime::Builder;
use zoneplan_provider::Cache;

use crate::config::{Loader, Report};
use crate::plugins::Plugins;
use crate::service::Providers;

/// A thread keeps the memory of the last large answer that it made, so an idle one ends soon.
const THREAD_IDLE: Duration = Duration::from_millis(20);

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
    let cache = || Cache::new(cli.cache_options(), Arc::new(()));
    let loader = |plugins| Loader::new(cli.sources(), plugins, cache());
    match &cli.command {
        None | Some(Command::Serve) => serve::run(cli, plugins, report).await,
        Some(Command::Check(flags)) => {
            check::run(flags, cli.sources(), plugins, cache(), report).await
        }
        Some(Command::Rules { name }) => {
            let text = name.map_or_else(zoneplan_check::list_rules, zoneplan_check::explain_rule);
            Answer::Yes.print(text, report)
        }
        Some(Command::Plan(question)) => plan::run(question, loader(plugins), report).await,
        Some(Command::Regions(question)) => regions::run(question, loader(plugins), report).await,
        Some(Command::Types(search)) => types::run(search, loader(plugins), report).await,
        Some(Command::Spread(asked)) if cli.sources().name_no_source() => {
            spread::run(asked, &Providers::new(plugins), report)
        }
        Some(Command::Spread(asked)) => {
            spread::run(asked, &loader(plugins).load(report).await?, report)
        }
        Some(Command::Snapshot(recording)) => {
            snapshot::run(recording, loader(plugins), report).await
        }
        Some(Command::CheckConfig(flag)) => {
            let settings = check::try_settings(flag, plugins.clone(), report);
            let (providers, _) = serve::load(cli, &mut loader(plugins), report).await?;
            let text = format!(
                "The configuration is valid. Providers: {}.{}",
                providers.names(),
                settings?
            );
            Answer::Yes.print(text, report)
        }
        Some(Command::Completions { shell }) => {
            Answer::Yes.print(help::completions(*shell), report)
        }
    }
}

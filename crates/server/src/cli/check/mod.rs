//! `zoneplan check`: its arguments, the files and the terminal. `zoneplan_check` does the rest.

mod args;
mod base;
mod fix;
mod git;
mod input;
mod prefetch;
mod reading;
mod rewrite;
mod service;
mod terminal;
mod walk;

use std::collections::BTreeMap;
use std::pin::pin;

pub(super) use args::Checking;
use futures::StreamExt;
use reading::Event;
use service::LocalService;
use terminal::Terminal;
use walk::Excluded;
use zoneplan_check::{Checker, Options, Outcome, Printer, Status};
use zoneplan_core::Replacements;

use super::{Answer, messages};
use crate::config::{Files, Loader, Paths, Report, zone_ids};
use crate::invisible::escaped;
use crate::plugins::Plugins;

/// So many clusters may wait for a cloud side by side.
const CLUSTERS_AT_ONCE: usize = 16;

pub(super) async fn run(
    flags: &Checking,
    sources: &Paths,
    plugins: Plugins,
    mut loader: Loader,
    report: &Report,
) -> Option<Answer> {
    if flags.fix && sources.name_no_source() && sources.zone_ids.is_empty() {
        report.error(
            "--fix needs to know your account's zones, whose names may differ by account: \
             pass --live or --providers, or --snapshot or --zone-ids if a recording will do",
        );
        return None;
    }
    let output = report.check("--dry-run", flags.output())?;
    let excluded = report.check("--exclude", Excluded::new(&flags.exclude))?;
    let options = options(flags, sources, report)?;
    // The built-in snapshot's only warning is left to the summary, which says what it leaves out.
    let is_builtin = sources.name_no_source() && sources.accounts.is_none();
    let unshown = Report::default();
    let providers = loader.load(if is_builtin { &unshown } else { report }).await?;
    let knows_accounts = sources.accounts.is_some();
    let service = LocalService {
        providers,
        plugins,
        flags,
        knows_accounts,
        karpenter_offers: Default::default(),
    };
    report.print();

    let found = walk::find(&flags.paths, &excluded);
    let inputs = Vec::from_iter(found.iter().flatten());
    let printer = Printer::new(output, &options, escaped);
    let mut terminal = Terminal::new(printer, inputs.iter().map(|input| input.size).sum());
    let base = flags.base.as_ref().map(|base| base::read(base, &flags.paths, &inputs, &options));
    match base.transpose() {
        Err(cause) => terminal.print(Outcome::error(format_args!("--base: {cause}"))),
        Ok(base) => {
            if sources.live || sources.providers.is_some() {
                terminal.bar.set_message("Asking the cloud");
                prefetch::offerings(&service, &inputs, &options).await;
            }
            terminal.bar.set_message("Checking");
            let checker = Checker::new(service, options.clone(), base);
            // What is printed afterwards is the check of the files as they then are.
            for input in inputs.iter().filter(|_| flags.fix) {
                fix::fix(&checker, input, flags.dry_run, &mut terminal).await;
            }
            let events = reading::start(found, options.reading, terminal.bar.clone());
            check(&checker, events, &mut terminal).await;
        }
    }
    match report.check("standard output", terminal.finish())? {
        Status::Passed => Some(Answer::Yes),
        Status::Problems => Some(Answer::No),
        _ => None,
    }
}

fn options(flags: &Checking, sources: &Paths, report: &Report) -> Option<Options> {
    let mut options = Options::default();
    options.reading.region = flags.region.clone();
    options.reading.parse_request = Some(messages::parse_request);
    (options.new, options.fix, options.dry_run) = (flags.new, flags.fix, flags.dry_run);
    (options.strict, options.allow_empty) = (flags.strict, flags.allow_empty);
    options.ignore = flags.ignore.clone();
    options.replace = BTreeMap::from_iter(flags.replace.clone());
    let replacements = Replacements::new(&options.replace);
    report.check("--replace", replacements.map_err(|all| all.as_slice()[0].description.clone()))?;
    let zone_ids = zone_ids::read(&sources.zone_ids, &mut Files::default());
    options.zone_ids = report.check("--zone-ids", zone_ids)?;
    Some(options)
}

/// Checks what the reading thread finds, and prints each outcome in the order of the files.
async fn check(
    checker: &Checker<LocalService<'_>>,
    events: impl futures::Stream<Item = Event>,
    terminal: &mut Terminal,
) {
    let outcomes = events.map(|event| async move {
        match event {
            Event::Open(file) => (checker.open(&file), None),
            Event::Found(found) => (checker.check(&found).await, None),
            Event::Close(lease) => (Outcome::default(), Some(lease)),
            Event::Failed(error) => (Outcome::error(error), None),
        }
    });
    let mut outcomes = pin!(outcomes.buffered(CLUSTERS_AT_ONCE));
    while let Some((outcome, _lease)) = outcomes.next().await {
        terminal.print(outcome);
    }
}

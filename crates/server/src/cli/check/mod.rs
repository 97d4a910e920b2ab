//! `zoneplan check`: it reads, validates, gathers facts, judges, places the findings and prints.

mod args;
mod base;
mod fix;
mod git;
mod input;
mod judge;
mod prefetch;
mod reading;
mod rewrite;
mod source;
mod terminal;
mod walk;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;

pub(super) use args::Checking;
use futures::{Stream, StreamExt};
use judge::Judge;
use reading::Event;
use terminal::Terminal;
use walk::Excluded;
use zoneplan_check::{Checker, Options, Outcome, Output, Printer, Purpose, Status};
use zoneplan_core::Replacements;
use zoneplan_files::Found;
use zoneplan_provider::Cache;

use super::answer::Answer;
use super::messages;
use crate::config::{Files, Loader, Report, Sources, zone_ids};
use crate::invisible::escaped;
use crate::plugins::Plugins;

/// So many clusters may wait for a cloud side by side.
const CLUSTERS_AT_ONCE: usize = 16;

pub(super) async fn run(
    flags: &Checking,
    sources: Sources,
    plugins: Plugins,
    cache: Cache,
    report: &Report,
) -> Option<Answer> {
    if flags.fix && sources.name_no_source() && sources.zone_ids.is_empty() {
        report.error(
            "--fix needs to know your account's zones, whose names may differ by account: \
             pass --live or --providers, or --snapshot or --zone-ids if a recording will do",
        );
        return None;
    }
    if flags.dry_run && flags.output != Output::Text {
        return report.check("--dry-run", Err("prints a diff, so it takes no other --output"));
    }
    let excluded = report.check("--exclude", Excluded::new(&flags.exclude))?;
    let options = options(flags, &sources, report)?;
    let (knows_accounts, may_be_live) =
        (sources.accounts.is_some(), sources.live || sources.providers.is_some());
    // The built-in snapshot's only warning is left to the summary, which says what it leaves out.
    let (is_builtin, unshown) = (sources.name_no_source() && !knows_accounts, Report::default());
    // The loader would give the zone IDs only to a snapshot. Here they join each document's own.
    let mut loader = Loader::new(Sources { zone_ids: Vec::new(), ..sources }, plugins, cache);
    let providers = loader.load(if is_builtin { &unshown } else { report }).await?;
    report.print();

    let found = walk::find(&flags.paths, &excluded);
    let inputs = Vec::from_iter(found.iter().flatten());
    let printer = Printer::new(flags.output, &options, escaped);
    let mut terminal = Terminal::new(printer, inputs.iter().map(|input| input.size).sum());
    let base = flags.base.as_ref();
    match base.map(|base| base::read(base, &flags.paths, &inputs, &options.reading)).transpose() {
        Err(cause) => terminal.print(Outcome::error(format_args!("--base: {cause}"))),
        Ok(base) => {
            let checker = Checker::new(options, base);
            let (judge, bar) =
                (Judge { checker, providers, flags, knows_accounts }, terminal.bar.clone());
            let read = |found| {
                let events = reading::start(found, judge.checker.options.reading.clone(), &bar);
                match may_be_live {
                    true => prefetch::offerings(&judge, events, &bar).left_stream(),
                    false => events.right_stream(),
                }
            };
            if flags.fix && may_be_live {
                // A fix judges one cluster at a time, and so would ask the cloud once for each.
                read(found.clone()).count().await;
                bar.set_position(0);
            }
            // What is printed afterwards is the check of the files as they then are.
            for input in inputs.iter().filter(|_| flags.fix) {
                fix::fix(&judge, input, &mut terminal).await;
            }
            check_all(&judge, read(found), &mut terminal).await;
        }
    }
    match report.check("standard output", terminal.finish())? {
        Status::Passed => Some(Answer::Yes),
        Status::Problems => Some(Answer::No),
        Status::Errors => None,
    }
}

fn options(flags: &Checking, sources: &Sources, report: &Report) -> Option<Options> {
    let Checking { new, fix, dry_run, strict, allow_empty, .. } = *flags;
    let mut options = Options { new, fix, dry_run, strict, allow_empty, ..Options::default() };
    options.reading.region = flags.region.clone();
    options.reading.parse_request = Some(messages::parse_request);
    let places = report.check("--source", source::Places::new(&flags.source))?;
    options.reading.sources = Some(Arc::new(places));
    options.ignore = flags.ignore.clone();
    options.replace = BTreeMap::from_iter(flags.replace.clone());
    let replacements = Replacements::new(&options.replace);
    report.check("--replace", replacements.map_err(|all| all.as_slice()[0].description.clone()))?;
    let zone_ids = zone_ids::read(&sources.zone_ids, &mut Files::default());
    options.zone_ids = report.check("--zone-ids", zone_ids)?;
    Some(options)
}

/// Checks what the reading thread finds, and prints each outcome in the order of the files.
async fn check_all(judge: &Judge<'_>, events: impl Stream<Item = Event>, terminal: &mut Terminal) {
    let outcomes = events.map(|event| async move {
        match event {
            Event::Open(file) => (Some(judge.checker.open(&file)), None),
            Event::Found(found) => (Some(check(judge, &found).await), None),
            Event::Failed(error) => (Some(Outcome::error(error)), None),
            Event::Close(lease) => (None, Some(lease)),
            Event::Full => (None, None),
        }
    });
    let mut outcomes = pin!(outcomes.buffered(CLUSTERS_AT_ONCE));
    while let Some((outcome, _lease)) = outcomes.next().await {
        outcome.into_iter().for_each(|outcome| terminal.print(outcome));
    }
}

async fn check(judge: &Judge<'_>, found: &Found) -> Outcome {
    let Judge { checker, flags, .. } = judge;
    let Found::Subject(subject) = found else { return checker.pass_on(found) };
    let (judgement, heading) = match judge.judge(subject, Purpose::Report).await {
        Ok(judged) => judged,
        Err(unjudged) => return checker.place(subject, Err(unjudged)),
    };
    let mut outcome = checker.place(subject, Ok(judgement));
    if flags.output == Output::Json {
        outcome.respond(|report| flags.json.value(&heading.response(report)));
    }
    outcome
}

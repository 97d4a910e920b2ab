//! Asks a live cloud once for each account and region of many clusters, before any is judged.

use std::collections::{BTreeMap, BTreeSet};

use futures::{Stream, StreamExt, stream};
use indicatif::ProgressBar;
use zoneplan_core::{MachineType, Replacements, limits};
use zoneplan_files::Found;
use zoneplan_provider::Backend;

use super::judge::Judge;
use super::reading::Event;
use crate::api;
use crate::service::Deadline;

/// So many documents are held back together. More would save few lookups, and take more memory.
const DOCUMENTS_AHEAD: usize = 256;
const LOOKUPS_AT_ONCE: usize = 32;

/// The same events, each once the offerings of its cluster are in the cache.
pub(super) fn offerings(
    judge: &Judge<'_>,
    events: impl Stream<Item = Event>,
    bar: &ProgressBar,
) -> impl Stream<Item = Event> {
    let groups = stream::unfold(Box::pin(events.fuse()), move |mut events| async move {
        let (mut group, mut documents) = (Vec::new(), 0);
        while documents < DOCUMENTS_AHEAD
            && !matches!(group.last(), Some(Event::Full))
            && let Some(event) = events.next().await
        {
            documents += usize::from(matches!(event, Event::Found(_)));
            group.push(event);
        }
        bar.set_message("Asking the cloud");
        look_up(judge, &group).await;
        bar.set_message("Checking");
        (!group.is_empty()).then(|| (stream::iter(group), events))
    });
    groups.flatten()
}

/// What fails here fails again for each cluster, and is reported there.
async fn look_up(judge: &Judge<'_>, events: &[Event]) {
    let replacements = Replacements::new(&judge.checker.options.replace).unwrap_or_default();
    let mut wanted: BTreeMap<[&str; 3], BTreeSet<String>> = BTreeMap::new();
    for event in events {
        if let Event::Found(found) = event
            && let Found::Subject(subject) = &**found
            && let Some(cluster) = subject.cluster()
            && let Some(provider) = judge.sources.asked.get(&subject.target.provider.value)
            && matches!(provider.backend, Backend::Live(_))
        {
            let mut types = Vec::from_iter(cluster.request.machine_types().map(str::to_owned));
            replacements.replace(&mut types);
            // One bad name would spoil the lookup for all.
            types.retain(|name| name.parse::<MachineType>().is_ok());
            let place = [&provider.name, judge.account(&subject.target), &cluster.request.region];
            wanted.entry(place).or_default().extend(types);
        }
    }
    let lookups = wanted.into_iter().map(|([provider, account, region], types)| {
        api::DiscoverZonesRequest::default()
            .with_provider(provider)
            .with_account(account)
            .with_region(region)
            .with_machine_types(types.into_iter().take(limits::MACHINE_TYPES))
    });
    let ask =
        async |lookup| drop(judge.sources.asked.discover_zones(lookup, Deadline::default()).await);
    stream::iter(lookups).for_each_concurrent(LOOKUPS_AT_ONCE, ask).await;
}

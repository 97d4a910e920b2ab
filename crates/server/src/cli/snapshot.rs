//! `zoneplan snapshot`.

use std::io;
use std::path::Path;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish};
use zoneplan_core::{Catalogue, Region, Specifications, Zone, ZoneName};
use zoneplan_provider::{
    AccountSelector, Backend, Error, ErrorKind, Offerings, Provider, Snapshot, TypeFilter,
};

use super::answer::Answer;
use super::args::Recording;
use crate::config::{Loader, Report};

const REGIONS_AT_ONCE: usize = 2;

pub(super) async fn run(
    recording: &Recording,
    mut loader: Loader,
    report: &Report,
) -> Option<Answer> {
    let providers = loader.load_live(&recording.provider, report).await?;
    let provider = providers.get(&recording.provider)?;
    let mut snapshot = Snapshot::new(&provider.name, &recording.credit);
    let recorded = record(&provider.backend, recording, &mut snapshot, report).await;
    report.check("nothing was recorded", recorded)?;

    report.check(recording.file.display(), replace(&recording.file, &snapshot))?;
    let (regions, file) = (snapshot.regions.len(), recording.file.display());
    let pairs: usize = snapshot.regions.values().map(|region| region.machine_types.len()).sum();
    let text = format!(
        "Recorded {regions} region(s) and {pairs} pairs of region and machine type in {file}."
    );
    Answer::Yes.print(text, report)
}

async fn record(
    backend: &Backend,
    Recording { account, regions, .. }: &Recording,
    snapshot: &mut Snapshot,
    report: &Report,
) -> Result<(), Error> {
    let selector = account.clone().map_or(AccountSelector::Only, AccountSelector::Named);
    let mut account = backend.account(&selector, None).await?;
    let regions = if regions.is_empty() { account.regions().await? } else { regions.clone() };
    let provider = account.provider()?;

    let progress = ProgressBar::new(regions.len() as u64).with_finish(ProgressFinish::AndClear);
    let mut listings =
        stream::iter(&regions).map(|region| list(provider, region)).buffered(REGIONS_AT_ONCE);
    let mut specifications = Specifications::new();
    while let Some((region, offerings, listed)) = listings.try_next().await? {
        snapshot.regions.insert(region, offerings);
        specifications.extend(listed);
        progress.inc(1);
    }

    if !provider.capabilities().lists_specifications {
        let described = describe(provider, snapshot).await;
        specifications = if_allowed("specifications", described, report)?;
    }
    snapshot.specifications = specifications.into();

    let accelerators = stream::iter(&regions).map(async |region| {
        let listing = provider.accelerators(region).await.map_err(within(region))?;
        require_answers(region, &snapshot.regions[region].zones, &listing.unreachable)?;
        Ok((region.clone(), listing.accelerators))
    });
    let accelerators = accelerators.buffered(REGIONS_AT_ONCE).try_collect().await;
    snapshot.accelerators = if_allowed("accelerators", accelerators, report)?;
    Ok(())
}

async fn list(
    provider: &dyn Provider,
    region: &Region,
) -> Result<(Region, Offerings, Specifications), Error> {
    let (zones, Catalogue { availability, specifications }) =
        tokio::try_join!(provider.zones(region), provider.listing(region, TypeFilter::All))
            .map_err(within(region))?;
    // An empty listing, or a zone that did not answer, would be recorded as "not offered".
    if availability.offered.is_empty() {
        return Err(Error::failed(format_args!(
            "{region} lists no machine types: leave it out of --regions"
        )));
    }
    require_answers(region, &zones, &availability.unreachable)?;
    let offerings = Offerings { zones, machine_types: Arc::unwrap_or_clone(availability).offered };
    Ok((region.clone(), offerings, Arc::unwrap_or_clone(specifications)))
}

/// A zone that is down offers nothing anyway.
fn require_answers(region: &Region, zones: &[Zone], silent: &[ZoneName]) -> Result<(), Error> {
    match zones.iter().find(|zone| !zone.unavailable && silent.contains(&zone.name)) {
        Some(zone) => Err(Error::failed(format_args!("{region}: {} did not answer", zone.name))),
        None => Ok(()),
    }
}

/// Asks about each type once, in the first region that has it.
async fn describe(provider: &dyn Provider, snapshot: &Snapshot) -> Result<Specifications, Error> {
    let mut found = Specifications::new();
    for (region, Offerings { machine_types, .. }) in &snapshot.regions {
        let new: Vec<_> =
            machine_types.keys().filter(|name| !found.contains_key(name)).cloned().collect();
        if !new.is_empty() {
            let described = provider.specifications(region, TypeFilter::Only(&new)).await;
            found.extend(described.map_err(within(region))?);
        }
    }
    Ok(found)
}

/// Leaves out facts that the account can never read. A failure that may pass fails the recording.
fn if_allowed<T: Default>(
    what: &str,
    facts: Result<T, Error>,
    report: &Report,
) -> Result<T, Error> {
    match facts {
        Err(error) if error.kind == ErrorKind::Unsupported => Ok(T::default()),
        Err(error) if !error.is_transient() => {
            report.warn(format_args!("The snapshot has no {what}: {error}."));
            Ok(T::default())
        }
        facts => facts,
    }
}

fn within(region: &Region) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind, format_args!("{region}: {error}"))
}

/// An earlier snapshot stays whole until the new one is.
fn replace(path: &Path, snapshot: &Snapshot) -> io::Result<()> {
    // A temporary file would be private to its owner, and servers read snapshots as other users.
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(path), |path| std::fs::File::create_new(path))?;
    snapshot.write(&mut draft)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

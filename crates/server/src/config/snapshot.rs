//! The providers that `--snapshot` adds, and the snapshot in the binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use zoneplan_core::{AccountNames, Specifications, ZoneIds};
use zoneplan_provider::{Backend, Snapshot, clouds};

use super::{Files, Report, Sources, zone_ids};
use crate::service::{Configured, Providers};

/// What the flag calls the snapshot in the binary.
pub(super) const BUILTIN: &str = "builtin";

const BUILTIN_PROVIDER: &str = "aws";

fn builtin() -> Snapshot {
    Snapshot::read(include_bytes!("../../data/aws.snapshot.json.gz")).expect("the tests read it")
}

/// The built-in specifications, if they are this provider's. They are unpacked at their first use.
pub(super) fn known_specifications(provider: &str) -> Option<fn() -> Arc<Specifications>> {
    static KNOWN: LazyLock<Arc<Specifications>> = LazyLock::new(|| builtin().specifications);
    (clouds::key(provider) == BUILTIN_PROVIDER).then_some(|| KNOWN.clone())
}

pub(super) fn add(
    sources: &Sources,
    providers: &mut Providers,
    files: &mut Files,
    report: &Report,
) {
    let mut snapshots = read_all(&sources.snapshot, files, report);
    snapshots.extend(sources.name_no_source().then(unvouched));
    if snapshots.is_empty() {
        if !sources.zone_ids.is_empty() {
            report.warn("--zone-ids is not used, because no snapshot answers.");
        }
        return;
    }
    let ids = zone_ids::read(&sources.zone_ids, files).and_then(|ids| {
        ZoneIds::new(&ids).map_err(|violations| violations.as_slice()[0].description.clone())
    });
    let Some(ids) = report.check("--zone-ids", ids) else { return };
    let has_builtin = sources.name_no_source() || sources.snapshot.iter().any(|it| it == BUILTIN);
    for mut snapshot in snapshots {
        let (name, is_on_aws) =
            (&snapshot.provider, clouds::key(&snapshot.provider) == BUILTIN_PROVIDER);
        if providers.get(name).is_some() {
            warn_unused(name, report);
            continue;
        } else if is_on_aws && has_builtin {
            report.warn(format_args!("Answers come from the built-in snapshot of {name}, not from the cloud. Pass --providers to ask it."));
        }
        if is_on_aws {
            Arc::make_mut(&mut snapshot.account_names).ids = ids.clone();
        }
        providers.add(configured(snapshot, providers));
    }
}

/// The snapshots that `check` has beside the providers that it `asks`. AWS always has one.
pub(crate) fn beside(asked: &Providers, paths: &[PathBuf], report: &Report) -> Providers {
    let mut recorded = Providers::new(asked.plugins.clone());
    for snapshot in read_all(paths, &mut Files::default(), report) {
        if asked.get(&snapshot.provider).is_some_and(|it| matches!(it.backend, Backend::Static(_)))
        {
            warn_unused(&snapshot.provider, report);
        }
        recorded.add(configured(snapshot, asked));
    }
    if recorded.get(BUILTIN_PROVIDER).is_none() {
        recorded.add(configured(unvouched(), asked));
    }
    recorded
}

fn warn_unused(name: &str, report: &Report) {
    report.warn(format_args!(
        "The snapshot is not used, because the providers file configures {name}."
    ));
}

/// Whoever names a snapshot says that its zone names are theirs, and nobody has named this one.
fn unvouched() -> Snapshot {
    let account_names = Arc::new(AccountNames { are_unvouched: true, ..AccountNames::default() });
    Snapshot { account_names, ..builtin() }
}

/// It has the settings that its provider has among the `others`, if any.
fn configured(snapshot: Snapshot, others: &Providers) -> Configured {
    let name = snapshot.provider.clone();
    Configured {
        settings: others.settings(&name),
        name,
        backend: Backend::Snapshot(snapshot.into()),
    }
}

/// Of two snapshots of one provider, the later counts.
fn read_all(paths: &[PathBuf], files: &mut Files, report: &Report) -> Vec<Snapshot> {
    let mut all = BTreeMap::new();
    for path in paths {
        let snapshot = if path == BUILTIN { Some(builtin()) } else { read(path, files, report) };
        if let Some(earlier) = snapshot.and_then(|it| all.insert(clouds::key(&it.provider), it)) {
            let (name, path) = (earlier.provider, path.display());
            report.warn(format_args!("{path} takes the place of an earlier snapshot of {name}."));
        }
    }
    all.into_values().collect()
}

fn read(path: &Path, files: &mut Files, report: &Report) -> Option<Snapshot> {
    let packed = report.check(path.display(), files.read(path))?;
    let mut snapshot = report.check(path.display(), Snapshot::read(&packed))?;
    // A recording of a few regions knows nothing of the types that they lack.
    if let Some(known) = known_specifications(&snapshot.provider)
        && !snapshot.specifications.is_empty()
    {
        let mut all = Arc::unwrap_or_clone(known());
        all.extend(Arc::unwrap_or_clone(snapshot.specifications));
        snapshot.specifications = all.into();
    }
    Some(snapshot)
}

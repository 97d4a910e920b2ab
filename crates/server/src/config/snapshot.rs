//! The provider that `--snapshot` adds, and the snapshot in the binary.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use zoneplan_core::{AccountNames, ProviderSettings, Specifications, ZoneIds};
use zoneplan_provider::{Backend, Snapshot, clouds};

use super::{Files, Report, Sources, zone_ids};
use crate::service::{Configured, Providers};

/// What the flag calls the snapshot in the binary.
const BUILTIN: &str = "builtin";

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
    let by_default = sources.name_no_source().then_some(Path::new(BUILTIN));
    let Some(path) = sources.snapshot.as_deref().or(by_default) else {
        if !sources.zone_ids.is_empty() {
            report.warn("--zone-ids is not used, because no snapshot answers.");
        }
        return;
    };
    let is_builtin = path == BUILTIN;
    let snapshot = if is_builtin { Some(builtin()) } else { read(path, files, report) };
    let ids = zone_ids::read(&sources.zone_ids, files).and_then(|ids| {
        ZoneIds::new(&ids).map_err(|violations| violations.as_slice()[0].description.clone())
    });
    let Some((mut snapshot, ids)) = snapshot.zip(report.check("--zone-ids", ids)) else { return };
    // Whoever names a snapshot says that its zone names are theirs.
    snapshot.account_names = Arc::new(AccountNames { ids, are_unvouched: by_default.is_some() });

    let name = snapshot.provider.clone();
    if providers.get(&name).is_some() {
        return report.warn(format_args!(
            "The snapshot is not used, because the providers file configures {name}."
        ));
    }
    if is_builtin {
        report.warn(format_args!("Answers come from the built-in snapshot of {name}, not from the cloud. Pass --providers to ask it."));
    }
    let conventions = providers.plugins.conventions(&name).unwrap_or_default();
    let settings = ProviderSettings::new(conventions, Vec::new(), Vec::new());
    let backend = Backend::Snapshot(Arc::new(snapshot));
    providers.add(Configured { name, settings: Arc::new(settings), backend });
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

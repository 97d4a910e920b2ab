//! The connection to Gardener, which outlives a reload so that its cache does.

use std::path::Path;
use std::sync::Arc;

use zoneplan_provider::{CacheOptions, CachedDirectory, Directory};

use super::accounts::GardenerSpec;
use super::{Files, Report};

/// The settings and the kubeconfig that a connection was made from.
type Source = (GardenerSpec, Option<Vec<u8>>);

#[derive(Default)]
pub(super) struct KeptGardener(Option<(Source, Arc<CachedDirectory>)>);

impl KeptGardener {
    pub(super) async fn open(
        &mut self,
        spec: GardenerSpec,
        accounts_file: &Path,
        options: CacheOptions,
        files: &mut Files,
        report: &Report,
    ) -> Option<Arc<CachedDirectory>> {
        let kubeconfig = match &spec.kubeconfig {
            Some(path) => Some(report.check(path.display(), files.read(path))?),
            None => None,
        };
        let source = (spec, kubeconfig);
        if self.0.as_ref().is_none_or(|(kept, _)| *kept != source) {
            let connected = connect(&source.0).await;
            let directory =
                report.check(format_args!("{}: gardener", accounts_file.display()), connected)?;
            self.0 = Some((source, Arc::new(CachedDirectory::new(directory, options))));
        }
        self.0.as_ref().map(|(_, directory)| directory.clone())
    }
}

#[cfg(feature = "gardener")]
async fn connect(spec: &GardenerSpec) -> Result<Arc<dyn Directory>, zoneplan_provider::Error> {
    let GardenerSpec { kubeconfig, namespace, borrow_selector } = spec;
    Ok(Arc::new(
        zoneplan_gardener::Gardener::new(kubeconfig.as_deref(), namespace, borrow_selector).await?,
    ))
}

#[cfg(not(feature = "gardener"))]
async fn connect(_: &GardenerSpec) -> Result<Arc<dyn Directory>, &'static str> {
    Err("this build lacks the feature `gardener`")
}

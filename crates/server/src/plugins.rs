//! Where providers are registered.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoneplan_core::Conventions;
use zoneplan_provider::{Plugin, clouds};

/// The clouds that can be asked for their offerings.
#[derive(Clone, Default)]
pub struct Plugins(BTreeMap<String, Arc<dyn Plugin>>);

impl Plugins {
    /// The clouds that this build has.
    pub fn builtin() -> Self {
        let plugins = Self::default();
        #[cfg(feature = "aws")]
        let plugins = plugins.with(zoneplan_aws::Aws);
        #[cfg(feature = "azure")]
        let plugins = plugins.with(zoneplan_azure::Azure);
        #[cfg(feature = "gcp")]
        let plugins = plugins.with(zoneplan_gcp::Gcp);
        plugins
    }

    /// Adds a cloud, or replaces the one of its name.
    #[must_use]
    pub fn with(mut self, plugin: impl Plugin + 'static) -> Self {
        self.0.insert(clouds::key(plugin.name()), Arc::new(plugin));
        self
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<dyn Plugin>> {
        self.0.values()
    }

    pub(crate) fn get(&self, provider: &str) -> Option<&Arc<dyn Plugin>> {
        self.0.get(&clouds::key(provider))
    }

    pub(crate) fn conventions(&self, provider: &str) -> Option<Conventions> {
        self.get(provider)
            .map(|plugin| plugin.conventions())
            .or_else(|| clouds::conventions(provider))
    }
}

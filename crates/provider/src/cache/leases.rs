//! Holds what providers keep for each region, such as credentials, to a bound in bytes.

use std::sync::{Arc, Weak};

use zoneplan_core::Region;

use super::store::lru;
use crate::provider::Provider;

/// An estimate for a lease itself.
const LEASE_BYTES: u32 = 512;

/// Weak, so that an account's secret does not outlive the account.
type Lease = (Weak<dyn Provider>, u32);

/// A lease for each provider, by its address, and region. When it ends, the provider forgets the
/// region. No other provider can get that address while a lease points to it.
#[derive(Clone)]
pub(crate) struct Leases(moka::sync::Cache<(usize, Region), Lease>);

impl Leases {
    pub(super) fn new(max_bytes: u64) -> Self {
        let leases = lru::<(usize, Region), Lease>(max_bytes)
            .weigher(|_, (_, bytes)| bytes.saturating_add(LEASE_BYTES))
            .eviction_listener(|key, (provider, _), _| {
                if let Some(provider) = provider.upgrade() {
                    provider.forget_region(&key.1);
                }
            });
        Self(leases.build())
    }

    /// Call it after each call to the provider, so that whatever the call made has a lease.
    pub(crate) fn renew(&self, provider: &Arc<dyn Provider>, region: &Region, bytes: u32) {
        if bytes > 0 {
            let key = (Arc::as_ptr(provider).addr(), region.clone());
            self.0.get_with(key, || (Arc::downgrade(provider), bytes));
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.0.run_pending_tasks();
        self.0.weighted_size()
    }
}

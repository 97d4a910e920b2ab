//! What the cache must be told about a kind of fact.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use zoneplan_core::{MachineType, Region, SubnetId, SubnetSelector};

use super::limits::Pause;
use crate::error::Error;

/// A kind of fact: a source `S` gives one answer `A` for any number of keys `K`. A fact that is
/// read whole has the key `()`.
pub(crate) struct Kind<S, K, A> {
    /// Its name in the log.
    pub(crate) name: &'static str,
    pub(crate) policy: Policy,
    pub(crate) item: fn(K) -> Item,
    pub(crate) fetch: Fetch<S, K, A>,
}

type Fetch<S, K, A> = for<'a> fn(&'a S, &'a [K]) -> BoxFuture<'a, Result<A, Error>>;

/// How the answers of one kind are kept.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Policy {
    /// How long an answer is fresh, unless the cache's own lifetime is shorter.
    pub(crate) lifetime: Duration,
    /// An answer that is used in the last quarter of its life is fetched again in the background.
    pub(crate) refresh_early: bool,
    /// An expired answer stands in while its source fails.
    pub(crate) serve_stale: bool,
    /// Answers are the same for all who have one [`Source::shared_scope`].
    pub(crate) shared: bool,
    /// Requests do without it, so its failures say nothing about the account.
    pub(crate) optional: bool,
}

impl Policy {
    /// For facts that seldom change.
    pub(crate) const STEADY: Self = Self {
        lifetime: Duration::MAX,
        refresh_early: true,
        serve_stale: true,
        shared: false,
        optional: false,
    };

    /// For facts that mislead once they are older than this.
    pub(crate) const fn no_older_than(lifetime: Duration) -> Self {
        Self { lifetime, refresh_early: false, serve_stale: false, ..Self::STEADY }
    }
}

impl<S: Source, K: Key, A: Answer<K>> Kind<S, K, A> {
    /// The same facts, for a caller who has cause to doubt any that are older than `age`.
    pub(crate) fn no_older_than(self, age: Duration) -> Self {
        Self { policy: Policy::no_older_than(age), ..self }
    }

    /// Names the kind as a whole.
    pub(super) fn id(&self, scope: Scope) -> Id {
        Id::new::<(K, A)>(scope, self.name)
    }

    pub(super) fn refusal_id(&self, source: &S) -> Id {
        Id::new::<(K, A, Error)>(source.scope(), self.name)
    }

    /// Each account looks up even shared facts itself, so that its failures stay its own.
    pub(super) fn lookup_id(&self, source: &S, key: &K) -> Id {
        Id { item: (self.item)(key.clone()), ..self.id(source.scope()) }
    }

    pub(super) fn answer_id(&self, source: &S, key: &K) -> Id {
        let shared = self.policy.shared.then(|| source.shared_scope()).flatten();
        Id { item: (self.item)(key.clone()), ..self.id(shared.unwrap_or_else(|| source.scope())) }
    }
}

/// Any kind's key, so that one cache can hold them all.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Whole(()),
    MachineType(MachineType),
    Quota(String),
    Subnet(SubnetId),
    Subnets(SubnetSelector),
}

/// A key in moka: one kind of fact about one item, for an account and region.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Id {
    pub(super) scope: Scope,
    name: &'static str,
    types: TypeId,
    item: Item,
}

impl Id {
    pub(super) fn new<T: 'static>(scope: Scope, name: &'static str) -> Self {
        Self { scope, name, types: TypeId::of::<T>(), item: Item::Whole(()) }
    }
}

/// Whose facts these are, and of which region. What one scope suffers touches no other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub(crate) owner: Arc<str>,
    pub(crate) region: Option<Region>,
}

impl Scope {
    pub(crate) fn of(owner: impl Into<Arc<str>>) -> Self {
        Self { owner: owner.into(), region: None }
    }
}

/// Whom the cache asks.
pub(crate) trait Source: Clone + Send + Sync + 'static {
    fn scope(&self) -> Scope;

    /// The scope of its [shared](Policy::shared) answers, if any are.
    fn shared_scope(&self) -> Option<Scope> {
        None
    }

    /// Set if throttling in this scope holds for other scopes too.
    fn common_pause(&self) -> Option<&Pause> {
        None
    }

    /// A call has ended, in whatever way.
    fn called(&self, _name: &'static str, _policy: Policy, _error: Option<&Error>) {}

    /// A new answer lacks these things, which the last one had.
    fn lost(&self, _names: &[String]) {}
}

/// What a source can be asked about.
pub(crate) trait Key: Clone + Ord + Send + Sync + 'static {}

impl<K: Clone + Ord + Send + Sync + 'static> Key for K {}

/// An estimate for one thing in an answer, if its names are of ordinary length.
pub(crate) const ITEM_BYTES: usize = 300;

/// What one call gave, for all its keys.
pub(crate) trait Answer<K>: Send + Sync + 'static {
    /// An estimate of its size that errs on the high side.
    fn bytes(&self) -> usize {
        ITEM_BYTES
    }

    /// False if it says that there is no such thing. Anyone can make up such keys.
    fn has(&self, _key: &K) -> bool {
        true
    }

    /// A part of the source did not answer, so it should soon be asked again.
    fn is_partial(&self) -> bool {
        false
    }

    /// What it has for `key` that `newer` lacks, where that is worth a warning.
    fn lost_in(&self, _newer: &Self, _key: &K) -> Vec<String> {
        Vec::new()
    }
}

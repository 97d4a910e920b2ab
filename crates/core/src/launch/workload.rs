//! A placed node pool as quotas and subnets see it: the nodes that it wants, and those that it has.

use crate::context::{Context, Scope};
use crate::field_path::FieldPath;
use crate::findings::{Notice, Problem, Rule};
use crate::names::Name;
use crate::node_config::NodeConfig;
use crate::placed::Placed;
use crate::request::{Existing, Hardware, NodeCounts, Pool, Purchase, Replacement};

pub(super) struct Workload<'a> {
    pub(super) placed: &'a Placed<'a>,
    pub(super) kind: NodeKind<'a>,
    pub(super) counts: NodeCounts,
    pub(super) max_surge: u32,
    /// Unset if none of it has been launched, or if what runs stays beside it until it is ready.
    pub(super) today: Option<Running<'a>>,
    /// The request says how many nodes it is to have. Otherwise it only runs as it is.
    pub(super) is_sized: bool,
}

/// What each node of a node pool is.
#[derive(Clone, Copy)]
pub(super) struct NodeKind<'a> {
    pub(super) hardware: &'a Hardware,
    /// The hardware's own, unless a running node pool leaves it to its pool.
    pub(super) config: &'a NodeConfig,
    pub(super) spot: bool,
    pub(super) purchase: Option<Purchase>,
}

/// The nodes that a node pool has.
pub(super) struct Running<'a> {
    pub(super) existing: &'a Existing,
    pub(super) kind: NodeKind<'a>,
    pub(super) nodes: u32,
    /// The request does not say how many run, so they are taken to be as many as are wanted.
    pub(super) is_guessed: bool,
    /// They are removed before any new one is launched.
    pub(super) goes_first: bool,
}

/// Which of a pool's two counts is being fitted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Min,
    Max,
}

impl<'a> Workload<'a> {
    /// Unset if nothing tells how many nodes it has, or adds in an upgrade.
    pub(super) fn of(context: &Context<'_>, placed: &'a Placed<'a>) -> Option<Self> {
        let Placed { pool, existing, .. } = *placed;
        let (is_launched, is_as_written) =
            (context.scope != Scope::NOT_CREATED, context.scope.is_as_written());
        let surge_as_written = existing.filter(|_| is_as_written).map(|old| old.max_surge);
        let max_surge = pool.map(|pool| pool.max_surge).filter(|surge| *surge > 0);
        let max_surge = max_surge.or(surge_as_written).unwrap_or(0);

        let (kind, counts, is_sized) = match (pool, placed.counts, existing) {
            (Some(_), Some(counts), _) => (NodeKind::of_placed(placed), counts, true),
            (Some(_), None, None) if max_surge > 0 => {
                (NodeKind::of_placed(placed), NodeCounts::default(), true)
            }
            (_, _, Some(existing)) => {
                let min = existing.running_nodes().or((max_surge > 0).then_some(0))?;
                let most = existing.counts.map_or(0, |counts| counts.max);
                let kind = match pool.filter(|_| !is_as_written) {
                    Some(pool) if !pool.hardware.machines.is_empty() => NodeKind::of_placed(placed),
                    _ => NodeKind::of_existing(existing, pool),
                };
                (kind, NodeCounts { min, max: most.max(min) }, !is_launched)
            }
            _ => return None,
        };
        let replacement = existing.and_then(|existing| existing.replacement);
        let running =
            if is_launched { existing } else { existing.and_then(|new| new.before.as_deref()) };
        let running =
            running.filter(|_| is_launched || replacement != Some(Replacement::BeforeRemoval));
        let today = running.map(|running| {
            let pool = pool.filter(|_| is_launched);
            let nodes = pool.map_or(running.running_nodes(), |pool| pool.nodes_of(running));
            Running {
                existing: running,
                kind: NodeKind::of_existing(running, pool),
                nodes: nodes.unwrap_or(counts.min),
                is_guessed: nodes.is_none(),
                goes_first: !is_launched && replacement.is_some(),
            }
        });
        Some(Self { placed, kind, counts, max_surge, today, is_sized })
    }

    pub(super) fn nodes(&self, level: Level) -> u32 {
        if level == Level::Min { self.counts.min } else { self.counts.max }
    }

    /// The nodes that it holds at once. Shrinking frees nothing, because it comes last.
    pub(super) fn nodes_held(&self, context: &Context<'_>, level: Level) -> u32 {
        let running = self.today.as_ref().filter(|_| context.scope != Scope::NOT_CREATED);
        self.nodes(level).max(running.map_or(0, |today| today.nodes))
    }

    /// Whether findings are about it. A plan says nothing of a node pool that only runs.
    pub(super) fn is_judged(&self, context: &Context<'_>) -> bool {
        self.is_sized || context.scope.is_as_written()
    }

    /// What the user would change: its pool, or the node pool itself if that has the counts.
    pub(super) fn owner(&self) -> (&'static str, &'a Name) {
        match self.placed.pool.filter(|pool| pool.is_counted()) {
            Some(pool) => ("Pool", &pool.name),
            None => ("Node pool", &self.placed.node_pool.name),
        }
    }

    /// The node pool's name, unless it is only one of its pool's.
    pub(super) fn sole_name(&self) -> Option<Name> {
        let is_part =
            self.placed.pool.is_some_and(|pool| pool.is_counted() && pool.per_zone.is_some());
        (!is_part).then(|| self.placed.node_pool.name.clone())
    }

    pub(super) fn notice(&self, context: &Context<'_>, rule: Rule, cause: String) -> Notice {
        let notice = Notice::new(rule, self.placed.node_pool.pool.as_ref(), cause);
        Notice {
            node_pool: self.sole_name(),
            field: self.field(context, rule),
            ..notice.about(context.cluster.types_of(self.kind.hardware))
        }
    }

    pub(super) fn problem(&self, context: &Context<'_>, rule: Rule, cause: String) -> Problem {
        Problem {
            machine_types: context.cluster.types_of(self.kind.hardware),
            is_about_existing: self.placed.counts.is_none() && self.placed.existing.is_some(),
            ..Problem::new(rule, self.placed.node_pool.pool.as_ref(), cause)
        }
    }

    /// In a check, the count that a rule is about, unless that is the usual one.
    fn field(&self, context: &Context<'_>, rule: Rule) -> FieldPath {
        let key = match rule {
            Rule::QuotaBelowMax | Rule::AddressesBelowMax => "max_nodes",
            Rule::QuotaBelowSurge | Rule::AddressesBelowSurge => "max_surge",
            _ => return FieldPath::default(),
        };
        let is_as_written = context.scope.is_as_written() && self.placed.counts.is_none();
        let existing = self.placed.existing.filter(|_| is_as_written);
        existing.map(|one| FieldPath::node_pool(one.index).key(key)).unwrap_or_default()
    }
}

impl<'a> NodeKind<'a> {
    fn of_placed(Placed { hardware, node_pool, .. }: &'a Placed<'a>) -> Self {
        Self { hardware, config: &node_pool.node_config, spot: node_pool.spot, purchase: None }
    }

    /// What it leaves out is as its pool says.
    pub(super) fn of_existing(existing: &'a Existing, pool: Option<&'a Pool>) -> Self {
        let Existing { hardware, spot, purchase, .. } = existing;
        let as_given =
            Self { hardware, config: &hardware.config, spot: *spot, purchase: *purchase };
        let Some(pool) = pool else { return as_given };
        Self {
            hardware: pool.hardware_of(existing),
            config: if hardware.config.is_given() {
                &hardware.config
            } else {
                &pool.hardware.config
            },
            spot: existing.stated_spot().unwrap_or(pool.spot),
            ..as_given
        }
    }
}

/// The running node pools that are no part of what is placed. They go last, so they keep what they
/// hold until then.
pub(super) fn outgoing<'a>(context: &Context<'a>, placed: &[Placed<'_>]) -> Vec<&'a Existing> {
    let mut staying: Vec<usize> =
        placed.iter().filter_map(|one| Some(one.existing?.index)).collect();
    staying.sort_unstable();
    let outgoing = context.cluster.existing().filter_map(|existing| {
        let goes_last = existing.replacement == Some(Replacement::BeforeRemoval);
        match staying.binary_search(&existing.index) {
            Ok(_) => existing.before.as_deref().filter(|_| goes_last),
            Err(_) => Some(existing),
        }
    });
    outgoing.collect()
}

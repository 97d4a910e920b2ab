//! Zones that would work, for node pools and subnets that are yet to be created.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::room::{Outcome, RoomTrials};
use super::subnets::NamedSubnets;
use crate::capacity::Placed;
use crate::constraints::{Constraints, ZoneRequest};
use crate::facts::FactSource;
use crate::findings::{Edit, Finding, Remedy, RemedyKind, Rule, Value};
use crate::names::{Name, SubnetId, ZoneName};
use crate::outcome::{Action, CheckReport, NodePool};
use crate::place::{Draft, cost};
use crate::request::Existing;
use crate::resolve::{Resolved, SubnetList};
use crate::verify::{ControlPlaneSite, problems_in_zones};
use crate::words::zone_list;
use crate::zone_set::ZoneSet;

/// Moves node pools out of the zones that have problems, one after the other.
pub(crate) struct Moves<'a> {
    resolved: &'a Resolved<'a>,
    trials: RoomTrials<'a>,
    /// The zones that the cluster has once it follows the suggestion for its own.
    cluster_zones: Option<ZoneSet>,
    /// The sound zones of all node pools, and of those that have each machine.
    used: ZoneSet,
    used_by_machine: BTreeMap<usize, ZoneSet>,
    /// Those that node pools list, which a tool would have to pick.
    listed: ZoneSet,
}

/// A node pool, those of its zones that will not do, and the places of its problems.
type Fault<'a> = (&'a Placed<'a>, HashSet<&'a ZoneName>, Vec<usize>);

/// How a node pool gets to other zones.
struct Move {
    edits: Vec<Edit>,
    /// Unset if naming the zones says enough.
    message: Option<String>,
}

impl<'a> Moves<'a> {
    /// Gives a report the pools' new and changed node pools, and other zones for the rest.
    pub(crate) fn suggest(draft: &'a Draft<'a>, report: &mut CheckReport) {
        let (resolved, problems) = (draft.resolved, &mut report.verdict.problems);
        // A borrowed account has other names for the zones, and a request does not tell them all.
        if matches!(resolved.facts.source, FactSource::BorrowedAccount | FactSource::Request) {
            return;
        }
        report.cluster_zones = cluster_zones(resolved, problems);
        let mut moves = Self {
            resolved,
            trials: RoomTrials::new(resolved),
            cluster_zones: report.cluster_zones.as_ref().map(|zones| resolved.index.set_of(zones)),
            used: ZoneSet::EMPTY,
            used_by_machine: BTreeMap::new(),
            listed: ZoneSet::EMPTY,
        };
        let (mut places, mut faults) = (problems_in_zones(problems), Vec::new());
        for placed in resolved.budget.until_stopped(&draft.placed) {
            let places =
                placed.existing.and_then(|old| places.remove(&old.name)).unwrap_or_default();
            let blamed = moves.blamed(placed, places.iter().map(|&at| &problems[at]));
            moves.occupy(placed, placed.zones.iter().filter(|zone| !blamed.contains(zone)));
            faults.push((placed, blamed, places));
        }
        let found = moves.move_all(&faults, &mut report.unfixed);
        for ((placed, blamed, places), found) in faults.into_iter().zip(found) {
            if blamed.is_empty() {
                let node_pool = (placed.action != Action::Keep).then(|| placed.clone());
                report.suggestions.extend(node_pool.map(|one| one.into_node_pool(resolved)));
            } else if let Some((moved, advice)) = found {
                // No edit gives the cluster itself other zones.
                for at in places.into_iter().filter(|_| moves.cluster_zones.is_none()) {
                    propose_move(&mut problems[at], [&placed.zones, &moved.zones], &advice);
                }
                report.suggestions.push(moved);
            }
        }
    }

    /// Each move may free the room that an earlier node pool lacked, so those get another turn.
    fn move_all(
        &mut self,
        faults: &[Fault<'a>],
        unfixed: &mut Vec<(Name, String)>,
    ) -> Vec<Option<(NodePool, Move)>> {
        let mut found = Vec::from_iter(faults.iter().map(|_| None::<(NodePool, Move)>));
        let (Resolved { budget, network, .. }, mut is_first_turn) = (self.resolved, true);
        loop {
            let (mut has_moved, mut reasons) = (false, Vec::new());
            for ((placed, blamed, _), found) in budget.until_stopped(faults).zip(&mut found) {
                let first = found.as_ref().map(|(moved, _)| &moved.zones[..]);
                if first.is_none_or(|zones| zones.len() < placed.zones.len())
                    && let Some(moved) =
                        self.try_to_move(placed, blamed.clone(), first, &mut reasons)
                {
                    (*found, has_moved) = (Some(moved), true);
                }
            }
            if std::mem::take(&mut is_first_turn) {
                *unfixed = reasons;
            }
            if !has_moved || network.known.is_empty() || !budget.has_room() {
                return found;
            }
        }
    }

    /// The zones that the cluster is to have, if they bind this node pool.
    fn new_cluster_zones(&self, placed: &Placed<'_>) -> Option<ZoneSet> {
        let (existing, region) = (placed.existing?, self.resolved.index.region);
        let follows = existing.traits.subnet_group.is_some()
            && existing.lists_zones()
            && !existing.is_local(region);
        self.cluster_zones.filter(|_| follows)
    }

    /// Those of a node pool's zones that will not do.
    fn blamed<'f>(
        &self,
        placed: &'a Placed<'a>,
        problems: impl Iterator<Item = &'f Finding>,
    ) -> HashSet<&'a ZoneName> {
        let cluster_zones = self.new_cluster_zones(placed);
        let has_subnet =
            |zone: &ZoneName| cluster_zones.map(|zones| self.resolved.index.is_in(zones, zone));
        let mut unsolved = HashSet::default();
        for problem in problems {
            let is_solved =
                |zone| problem.rule == Rule::ZoneWithoutSubnet && has_subnet(zone) == Some(true);
            unsolved.extend(problem.zones.iter().filter(|zone| !is_solved(zone)));
        }
        placed
            .zones
            .iter()
            .filter(|zone| has_subnet(zone) == Some(false) || unsolved.contains(zone))
            .collect()
    }

    fn occupy<'z>(&mut self, placed: &Placed<'_>, zones: impl IntoIterator<Item = &'z ZoneName>) {
        let zones = self.resolved.index.set_of(zones);
        self.used |= zones;
        for &machine in &placed.nodes.machine_types {
            *self.used_by_machine.entry(machine).or_default() |= zones;
        }
        if placed.existing.is_some_and(Existing::lists_zones) {
            self.listed |= zones;
        }
    }

    /// Puts another zone in the place of each that will not do, or takes it out if none is left.
    /// Says in `unfixed` why any of them stays. After a `first` move, only more zones will do.
    fn try_to_move(
        &mut self,
        placed: &'a Placed<'a>,
        mut blamed: HashSet<&'a ZoneName>,
        first: Option<&[ZoneName]>,
        unfixed: &mut Vec<(Name, String)>,
    ) -> Option<(NodePool, Move)> {
        let (resolved, index) = (self.resolved, self.resolved.index);
        let existing =
            placed.existing.filter(|it| it.location.is_written() && !blamed.is_empty())?;
        let nodes = existing.typed_nodes(placed.pool);
        resolved.budget.spend(cost::of_checked(resolved, existing, nodes));
        let mut keep = |reason: String| unfixed.push((existing.name.clone(), reason));
        let running = HashSet::from_iter(existing.running_zones());
        let mut take = |test: &dyn Fn(&ZoneName) -> bool| {
            let zones = placed.zones.iter().filter(|zone| test(zone) && blamed.remove(zone));
            Some(Vec::from_iter(zones.cloned())).filter(|zones| !zones.is_empty())
        };
        if let Some(zones) = take(&|zone| running.contains(zone)) {
            keep(format!("the node pool is running, and cannot leave {}", zone_list(&zones)));
        }
        let keeps_impaired = resolved.cluster.request.keeps_impaired_zones;
        if let Some(zones) = take(&|zone| keeps_impaired && index.is_in(index.unavailable, zone)) {
            keep(format!("{} may be impaired only for now", zone_list(&zones)));
        }
        if blamed.is_empty() {
            return None;
        }

        let request = ZoneRequest::of_existing(resolved, existing, nodes);
        let subnet_zones = self.new_cluster_zones(placed).or(request.subnet_zones);
        // Its own zones may have been short only of the room that other node pools have left since.
        let staying =
            existing.zones.iter().filter(|zone| first.is_none() || !blamed.contains(zone));
        let mut spare =
            self.spare_zones(ZoneRequest { subnet_zones, ..request }, index.set_of(staying));
        spare.sort_by_key(|&zone| {
            first.is_some_and(|first| !first.contains(&index.zones[zone].name))
        });
        let named = NamedSubnets::of(resolved, existing);
        spare.retain(|&zone| {
            named.as_ref().is_none_or(|it| it.like_own(&index.zones[zone].name).is_some())
        });
        loop {
            let zones = self.moved(existing, &blamed, &spare);
            if first.is_some_and(|first| zones.len() <= first.len()) {
                return None;
            }
            let (mut subnets, mut message) = (self.subnets_in(existing, &zones), None);
            let mut edits = vec![existing.entry().set("zones", Value::texts(&zones))];
            if let Some((moved, edit, advice)) = named.as_ref().map(|named| named.moved(&zones)) {
                (subnets, edits, message) = (moved, vec![edit], Some(advice));
            } else if existing.traits.subnet_group.is_none() && subnets != existing.subnets {
                edits.push(existing.entry().set("subnets", Value::texts(&subnets)));
            }
            let outcome = if zones.is_empty() {
                Outcome::Full(Vec::new())
            } else {
                self.trials.try_move(&edits)
            };
            let full = match outcome {
                Outcome::Fits => {
                    self.occupy(placed, &zones);
                    let action = if existing.is_new() { Action::Create } else { Action::Update };
                    return Some((
                        NodePool {
                            zones,
                            subnets,
                            action,
                            ..placed.clone().into_node_pool(resolved)
                        },
                        Move { edits, message },
                    ));
                }
                Outcome::Full(zones) => index.set_of(&zones),
                Outcome::NotTried => {
                    keep("other zones were not tried, because the check has used up its budget of work".to_owned());
                    return None;
                }
            };
            if spare.extract_if(.., |zone| full.contains(*zone)).count() == 0 {
                keep("no other zone would work".to_owned());
                return None;
            }
        }
    }

    /// The node pool's zones, with the best of the `spare` ones for those that are `blamed`.
    fn moved(
        &self,
        existing: &Existing,
        blamed: &HashSet<&ZoneName>,
        spare: &[usize],
    ) -> Vec<ZoneName> {
        let (mut spare, mut listed) = (spare.iter(), self.listed);
        let mut next = || {
            let &zone = spare.find(|&&zone| self.can_pick(listed | ZoneSet::only(zone)))?;
            listed |= ZoneSet::only(zone);
            Some(&self.resolved.index.zones[zone].name)
        };
        let zones = existing
            .zones
            .iter()
            .filter_map(|zone| if blamed.contains(zone) { next() } else { Some(zone) });
        zones.cloned().collect()
    }

    fn subnets_in(&self, existing: &Existing, zones: &[ZoneName]) -> Vec<SubnetId> {
        let Resolved { cluster, network, .. } = self.resolved;
        let spans_region = |id| !cluster.planned.is_zonal(id);
        match existing.traits.subnet_group {
            None if !existing.subnets.is_empty() && existing.subnets.iter().all(spans_region) => {
                existing.subnets.clone()
            }
            None => SubnetList::for_zones(network, zones, None).for_answer(network, Some(existing)),
            group => (cluster.planned.of_group(group))
                .filter(|subnet| subnet.zone.as_ref().is_some_and(|zone| zones.contains(zone)))
                .filter_map(|subnet| subnet.id.clone())
                .collect(),
        }
    }

    /// Whether a tool could pick all of these for a new cluster, if it picks at all.
    fn can_pick(&self, zones: ZoneSet) -> bool {
        self.resolved.pick.filter(|_| self.resolved.cluster.state.is_new()).is_none_or(|pick| {
            (zones & pick.candidates).len() <= pick.count.max((self.listed & pick.candidates).len())
        })
    }

    /// The other zones that would work, best first.
    fn spare_zones(&self, request: ZoneRequest<'_>, staying: ZoneSet) -> Vec<usize> {
        let (resolved, index) = (self.resolved, self.resolved.index);
        let constraints = Constraints::new(resolved, request);
        let with_all_types =
            Constraints::new(resolved, ZoneRequest { takes_any_type: false, ..request }).usable();
        let siblings =
            request.nodes.machine_types.iter().filter_map(|at| self.used_by_machine.get(at));
        let of_siblings = siblings.fold(ZoneSet::EMPTY, |all, zones| all | *zones);
        let mut spare = Vec::from_iter((constraints.usable() - staying).iter());
        spare.sort_by_key(|&zone| {
            let is_in = |zones: ZoneSet| zones.contains(zone);
            let is_weak =
                [is_in(index.special), !is_in(with_all_types), is_in(constraints.listed.short)];
            // Node pools of one type in different zones are most likely meant to be apart.
            (is_weak, is_in(resolved.uncertain), is_in(of_siblings), !is_in(self.used))
        });
        spare
    }
}

/// Gives a problem the move from the `old` zones to `zones`, if that leaves all those that it blames.
fn propose_move(
    problem: &mut Finding,
    [old, zones]: [&[ZoneName]; 2],
    Move { edits, message }: &Move,
) {
    if problem.zones.is_empty() || problem.zones.iter().any(|zone| zones.contains(zone)) {
        return;
    }
    let only = if zones.len() < old.len() { "only " } else { "" };
    match problem.remedies.iter_mut().find(|remedy| remedy.kind == RemedyKind::OtherZones) {
        Some(advice) => {
            advice.edits.clone_from(edits);
            advice.message = message.clone().unwrap_or(advice.message.clone());
        }
        None => problem.add_remedy(Remedy::proposal(
            message.clone().unwrap_or_else(|| format!("Put it in {only}{}", zone_list(zones))),
            edits.to_vec(),
        )),
    }
}

/// The cluster's zones with others for those that have problems, if its subnets are yet to be
/// made. A zone is taken out if no other is left.
fn cluster_zones(resolved: &Resolved<'_>, problems: &[Finding]) -> Option<Vec<ZoneName>> {
    let (Resolved { cluster, index, avoided, .. }, site) =
        (resolved, ControlPlaneSite::new(resolved));
    let may_be_new = cluster.state.is_new() || cluster.state.is_unsure();
    if !may_be_new || !cluster.described_subnet_ids().is_empty() || !site.is_complete {
        return None;
    }
    let is_movable = |problem: &&Finding| {
        site.zones.iter().any(|(_, field)| problem.field == *field)
            && problem.rule != Rule::ControlPlaneZones
            && (!cluster.request.keeps_impaired_zones || problem.rule != Rule::ZoneUnavailable)
    };
    let blamed =
        Vec::from_iter(problems.iter().filter(is_movable).flat_map(|problem| &problem.zones));
    blamed.first()?;

    let named = index.set_of(cluster.existing().flat_map(|node_pool| &node_pool.zones));
    let served = |zone: usize| {
        let serves = |Existing { nodes, .. }: &&Existing| {
            let listed = avoided.listed_for(nodes);
            !(listed.excluded | listed.short).contains(zone)
                && resolved.offers(nodes).all(|offer| offer.zones.contains(zone))
        };
        cluster.existing().filter(serves).count()
    };
    let mut spare = Vec::from_iter(site.spare_zones(resolved).iter());
    spare.sort_by_cached_key(|&zone| (!named.contains(zone), Reverse(served(zone))));
    let mut spare = spare.into_iter().map(|zone| &index.zones[zone].name);
    let zones = site
        .names()
        .filter_map(|zone| if blamed.contains(&zone) { spare.next() } else { Some(zone) });
    Some(Vec::from_iter(zones.cloned())).filter(|zones| zones.len() >= site.needed)
}

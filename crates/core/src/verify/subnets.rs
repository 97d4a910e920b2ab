//! What is wrong with a cluster's subnets themselves, whichever nodes go there.

use std::collections::BTreeSet;

use super::levels::Subject;
use super::owner::Owner;
use crate::facts::Unread;
use crate::field_path::FieldPath;
use crate::findings::{Finding, Remedy, Rule, Value, Verdict};
use crate::names::SubnetId;
use crate::request::Existing;
use crate::resolve::Resolved;
use crate::violation::Violations;
use crate::words::list;

/// Reports subnets that do not exist, that are of several VPCs, or that nobody can be asked about.
pub(super) fn check(resolved: &Resolved<'_>, verdict: &mut Verdict) -> Result<(), Violations> {
    let Resolved { cluster, network, .. } = resolved;
    let ids = cluster.all_subnets();
    // Those of a trusted node pool that also gives its zones decide nothing.
    let decides = |existing: &&Existing| {
        existing.all_subnets().any(|id| ids.contains(id))
            && (existing.zones.is_empty()
                || !existing.state.is_trusted()
                || cluster.conventions.regional_subnets)
    };
    let mut node_pools = cluster.existing().filter(decides).peekable();
    if cluster.subnets.is_empty() && node_pools.peek().is_none() {
        return Ok(());
    }
    let borrowed = resolved.index.is_borrowed().then_some(&Unread::BorrowedAccount);
    if let Some(cause) = borrowed.or(resolved.facts.subnets.as_ref().err()) {
        return report_unread(resolved, node_pools.next(), cause, verdict);
    }

    let unknown = Vec::from_iter(cluster.subnets.iter().filter(|id| network.find(id).is_none()));
    if let Some(first) = unknown.first() {
        let cause = format!("The cluster {}", lack(resolved, &unknown));
        let known = cluster.subnets.iter().filter(|id| network.find(id).is_some());
        verdict.add(
            Finding::new(Rule::UnknownSubnet, field_of(resolved, first), cause)
                .remedies(keep_only(
                    FieldPath::WHOLE,
                    format!("Leave out {}", list(&unknown)),
                    known,
                ))
                .with_values(BTreeSet::from_iter(unknown)),
        );
    }
    verdict.extend(
        node_pools.filter_map(|one| unknown_subnets(Owner::of_existing(resolved, one, None), one)),
    );

    let all = Vec::from_iter(ids.iter().filter_map(|id| network.find(id)));
    let networks: BTreeSet<&str> = all.iter().filter_map(|subnet| subnet.network).collect();
    if networks.len() > 1 {
        let members = |network: &&str| {
            let inside = all.iter().filter(|subnet| subnet.network == Some(network));
            format!("{network} has {}", list(inside.map(|subnet| subnet.id)))
        };
        let (count, members) =
            (networks.len(), Vec::from_iter(networks.iter().map(members)).join("; "));
        let noun = if cluster.conventions.regional_subnets { "virtual networks" } else { "VPCs" };
        let cause =
            format!("The subnets are of {count} {noun}, and a cluster is in one: {members}");
        let problem = Finding::new(Rule::SeveralNetworks, field_of_all(resolved), cause);
        let only = |kept: &&str| {
            let inside = cluster
                .subnets
                .iter()
                .filter(|id| network.find(id).is_none_or(|subnet| subnet.network == Some(kept)));
            keep_only(FieldPath::WHOLE, format!("Keep only those of {kept}"), inside)
        };
        let remedies = networks.iter().take(3).filter_map(only);
        verdict.add(problem.with_values(all.iter().map(|subnet| subnet.id)).remedies(remedies));
    }
    Ok(())
}

/// The subnets of a node pool that gets new nodes there.
pub(super) fn check_node_pool(subject: &Subject<'_>, verdict: &mut Verdict) {
    let resolved = subject.owner.resolved;
    let is_asked = resolved.facts.subnets.as_ref().is_ok() && !resolved.index.is_borrowed();
    let existing = subject.existing().filter(|_| is_asked);
    verdict.extend(
        existing.and_then(|one| unknown_subnets(Owner::of_existing(resolved, one, None), one)),
    );
}

fn unknown_subnets(owner: Owner<'_>, node_pool: &Existing) -> Option<Finding> {
    let Resolved { cluster, network, .. } = owner.resolved;
    let is_unknown = |id: &SubnetId| cluster.planned.is_id(id) && network.find(id).is_none();
    let unknown = Vec::from_iter(node_pool.all_subnets().filter(|id| is_unknown(id)));
    let (first, [.., written]) = (*unknown.first()?, owner.lists(owner.entry));
    let field = match written.iter().position(|text| text.parse().as_ref() == Ok(first)) {
        Some(position) => owner.entry.key("subnets").index(position),
        None => owner.entry.key("pod_subnet"),
    };
    let cause = format!("{owner} {}", lack(owner.resolved, &unknown));
    let known = node_pool.subnets.iter().filter(|id| !is_unknown(id));
    Some(
        owner
            .with_field(field, Rule::UnknownSubnet, cause)
            .remedies(keep_only(owner.entry.path(), format!("Leave out {}", list(&unknown)), known))
            .with_values(BTreeSet::from_iter(unknown)),
    )
}

/// Unset if no subnet would be left, since that ends a problem only by ending the check.
fn keep_only<'a>(
    owner: FieldPath,
    message: String,
    kept: impl Iterator<Item = &'a SubnetId> + Clone,
) -> Option<Remedy> {
    kept.clone()
        .next()
        .map(|_| Remedy::proposal(message, [owner.set("subnets", Value::texts(kept))]))
}

fn lack(resolved: &Resolved<'_>, unknown: &[&SubnetId]) -> String {
    let (names, region) = (list(unknown), resolved.index.region);
    format!("has the subnet {names}, which this account does not have in region {region}")
}

/// Where the cluster gets the subnet of this ID.
fn field_of(resolved: &Resolved<'_>, id: &SubnetId) -> FieldPath {
    let cluster = resolved.cluster;
    let listed = cluster.request.subnets.iter().position(|text| text.parse().as_ref() == Ok(id));
    let of_control_plane = cluster.control_plane.iter().flatten().position(|other| other == id);
    match (cluster.planned.find(id), listed) {
        (Some((position, _)), _) => FieldPath::subnet(position).key("id"),
        (None, Some(position)) => FieldPath::new("subnets").index(position),
        (None, None) => FieldPath::new("control_plane").index(of_control_plane.unwrap_or(0)),
    }
}

fn field_of_all(resolved: &Resolved<'_>) -> FieldPath {
    let first = resolved.cluster.planned.all.iter().position(|subnet| subnet.id.is_some());
    first.map_or(FieldPath::new("subnets"), |position| FieldPath::subnet(position).key("id"))
}

fn report_unread(
    resolved: &Resolved<'_>,
    node_pool: Option<&Existing>,
    cause: &Unread,
    verdict: &mut Verdict,
) -> Result<(), Violations> {
    let (cluster, decide_zones) =
        (resolved.cluster, !resolved.cluster.conventions.regional_subnets);
    // The notice on zone names covers a borrowed account's.
    let is_silent = match decide_zones {
        true => resolved.index.is_borrowed(),
        false => *cause == Unread::NoLiveCloud && cluster.launches_nothing(),
    };
    if decide_zones && !is_silent && cluster.state.is_trusted() {
        let field = match node_pool.filter(|_| cluster.subnets.is_empty()) {
            Some(existing) => existing.entry().key("subnets"),
            None => FieldPath::new("subnets"),
        };
        let description = format_args!("cannot be looked up, because {cause}: give zones instead");
        return Err(Violations::of(field, description));
    } else if !is_silent {
        let what = format!("The subnets were not checked: {cause}");
        let notice = Finding::new(Rule::SubnetsUnchecked, field_of_all(resolved), what);
        verdict.add(notice.for_want_of(cause));
    }
    Ok(())
}

/// Reports subnets that are not in the zones that the request gives them.
pub(super) fn check_their_zones(resolved: &Resolved<'_>, verdict: &mut Verdict) {
    let Resolved { requested, index, .. } = resolved;
    for (position, subnet) in requested.planned.all.iter().enumerate() {
        if let Some((id, given)) = subnet.id.as_ref().zip(subnet.zone.as_ref())
            && let Some(real) = index.subnet(id).map(|real| &real.zone)
            && requested.conventions.zonal_subnets
            && index.name_of(given) != real
        {
            let cause = format!("Subnet {id} is in {real}, not {given}");
            let problem =
                Finding::new(Rule::SubnetInOtherZone, FieldPath::subnet(position).key("id"), cause);
            let remedy = format!("Give it {real}, since zone names differ by account");
            verdict.add(problem.with_values([id.as_str(), given.as_str()]).remedy(remedy));
        }
    }
}

/// Reports what a node pool names that is neither a subnet's ID nor a key of its file.
pub(super) fn check_keys(resolved: &Resolved<'_>, verdict: &mut Verdict) {
    let cluster = resolved.requested;
    let Some(keys) = cluster.tool().subnet_keys else { return };
    for node_pool in cluster.existing() {
        let (owner, subnets) =
            (Owner::of_existing(resolved, node_pool, None), node_pool.subnets.iter());
        for (position, subnet) in subnets.enumerate().filter(|(_, one)| cluster.is_unknown_key(one))
        {
            let cause = format!("{subnet} is neither a subnet's ID nor a key of {keys}");
            let field = owner.entry.key("subnets").index(position);
            verdict.add(owner.with_field(field, Rule::UnknownSubnet, cause).with_values([subnet]));
        }
    }
}

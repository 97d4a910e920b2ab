//! Running node pools that give up nodes.

use super::owner::Owner;
use crate::capacity::Placed;
use crate::capacity::counts::sum;
use crate::findings::{Finding, Remedy, Rule, Verdict};
use crate::nodes::NodeCounts;
use crate::resolve::Resolved;

/// Says which lose nodes for another reason than that their pool does, or lose all.
pub(super) fn check(resolved: &Resolved<'_>, placed: &[Placed<'_>], verdict: &mut Verdict) {
    for parts in Placed::by_pool(placed).filter(|parts| parts.len() > 1) {
        if let Some(total) = parts[0].pool.and_then(|pool| pool.nodes.counts()) {
            verdict.extend(shrinking(resolved, total, parts));
        }
    }
}

fn shrinking(resolved: &Resolved<'_>, total: NodeCounts, parts: &[Placed<'_>]) -> Vec<Finding> {
    // What each is known to have had. Nodes that run tell only how high its maximum was at least.
    let had = |part: &Placed<'_>| {
        let existing = part.existing?;
        Some(
            existing
                .counts()
                .unwrap_or(NodeCounts { min: 0, max: existing.running_nodes.unwrap_or(0) }),
        )
    };
    let (old, new) =
        (parts.iter().filter_map(had), parts.iter().filter(|part| part.existing.is_none()));
    let moves = |figure: fn(NodeCounts) -> u32| {
        sum(old.clone().map(figure)) <= figure(total).into()
            || new.clone().flat_map(|part| part.counts).any(|counts| figure(counts) > 0)
    };
    let (moves_min, moves_max) = (moves(|counts| counts.min), moves(|counts| counts.max));
    // With such a total, the new node pools' shares leave the others what they have.
    let enough = |had: u64| (had * parts.len() as u64).div_ceil(old.clone().count().max(1) as u64);
    let min = enough(sum(old.clone().map(|counts| counts.min))).max(total.min.into());
    let max = enough(sum(old.clone().map(|counts| counts.max.max(1)))).max(total.max.into());

    let notice = |part: &Placed<'_>| {
        let (old, now, name) = (had(part)?, part.counts?, &part.name);
        let falls = [
            ("min_nodes", old.min, now.min, moves_min),
            ("max_nodes", old.max, now.max, moves_max || now.max == 0),
        ];
        let falls = falls.into_iter().filter(|&(_, old, now, is_told)| is_told && now < old);
        let falls = falls.map(|(key, old, now, _)| format!("{key} from {old} to {now}"));
        let falls = Some(Vec::from_iter(falls).join(" and ")).filter(|text| !text.is_empty())?;
        let why = match new.clone().next() {
            _ if now.max == 0 => "which leaves it no node",
            Some(_) => "to give a new node pool its share",
            None => "so that each of the pool's node pools has a node",
        };
        let cause = format!("Node pool {name} lowers its {falls}, {why}");
        let advice = format!(
            "To keep its nodes, give the pool a min_nodes of {min} and a max_nodes of {max}"
        );
        let owner = Owner::of_placed(resolved, part);
        let edits = [("min_nodes", min), ("max_nodes", max)]
            .map(|(key, count)| owner.entry.set(key, u32::try_from(count).unwrap_or(u32::MAX)));
        let notice = owner.at("min_nodes", Rule::NodePoolShrinks, cause);
        Some(notice.in_zones(part.zones.clone()).remedy(Remedy::proposal(advice, edits)))
    };
    parts.iter().filter_map(notice).collect()
}

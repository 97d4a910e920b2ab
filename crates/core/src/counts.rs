//! Deals a pool's nodes over its node pools, so that none that runs shrinks needlessly.

use crate::context::Context;
use crate::findings::{Notice, Rule, Verdict};
use crate::placed::Placed;
use crate::request::{Existing, NodeCounts, Pool};

/// What one node pool starts from.
struct Start {
    counts: NodeCounts,
    /// The lowest maximum that costs it no node, or that gives a new one its share.
    wanted_max: u32,
    /// One, unless it is known to be empty and may stay so.
    least_max: u32,
}

/// Gives each of a pool's node pools its counts. Among equals, the first get a node more.
pub(crate) fn deal(context: &Context<'_>, pool: &Pool, parts: &mut [&mut Placed<'_>]) {
    let Some(total) = pool.counts else { return };
    // Most pools are one node pool, which leaves nothing to weigh.
    let shares = match parts {
        [_] => vec![total],
        _ => dealt(&starts(context, pool, parts, total), total),
    };
    for (part, counts) in parts.iter_mut().zip(shares) {
        part.counts = Some(counts);
        (part.node_pool.min_nodes, part.node_pool.max_nodes) = (counts.min, counts.max);
    }
}

fn starts(
    context: &Context<'_>,
    pool: &Pool,
    parts: &[&mut Placed<'_>],
    total: NodeCounts,
) -> Vec<Start> {
    let even = total.share(parts.len().saturating_sub(1), parts.len());
    let known = |part: &Placed<'_>| part.existing.map_or(Some(even), |old| pool.counts_of(old));
    let known = Vec::from_iter(parts.iter().map(|part| (known(part), part.existing)));
    let left = |figure: fn(NodeCounts) -> u32| {
        let taken = sum(known.iter().filter_map(|(counts, _)| *counts).map(figure));
        u64::from(figure(total)).saturating_sub(taken) as u32
    };
    let unknown = known.iter().filter(|(counts, _)| counts.is_none());
    let nodes = Vec::from_iter(unknown.map(|(_, existing)| existing.and_then(|old| old.nodes)));
    let mut guesses = guessed(&nodes, left(|counts| counts.min), left(|counts| counts.max));

    let platform = context.cluster.platform;
    let needs_a_node =
        platform.is_some_and(|platform| platform.parts_that_need_a_node(1, 1).is_some());
    let start = |(known, existing): (Option<NodeCounts>, Option<&Existing>)| {
        let counts = known.or_else(|| guesses.next()).unwrap_or_default();
        let wanted_max = existing.map_or(counts.max, |old| old.nodes.unwrap_or(0).min(counts.max));
        let stays_empty = !needs_a_node && known.is_some_and(|counts| counts.max == 0);
        Start { counts, wanted_max, least_max: u32::from(!stays_empty) }
    };
    known.into_iter().map(start).collect()
}

/// Node pools that give no counts are taken to share `min` and `max`, as far as their `nodes` allow.
fn guessed(nodes: &[Option<u32>], min: u32, max: u32) -> impl Iterator<Item = NodeCounts> + use<> {
    let mut maxes = Vec::from_iter(nodes.iter().map(|nodes| nodes.unwrap_or(0)));
    if sum(maxes.iter().copied()) < max.into() {
        maxes = resized(&maxes, |_| (0, u32::MAX), max);
    }
    let mins = Vec::from_iter(nodes.iter().zip(&maxes).map(|(nodes, &max)| nodes.unwrap_or(max)));
    at_most(&mins, min).into_iter().zip(maxes).map(|(min, max)| NodeCounts { min, max })
}

/// The counts nearest to `starts` that add up to `total`.
fn dealt(starts: &[Start], total: NodeCounts) -> Vec<NodeCounts> {
    // The minimums shrink before the maximums and grow after them, so that neither forces the other.
    let mins = at_most(&Vec::from_iter(starts.iter().map(|start| start.counts.min)), total.min);
    let mut maxes = Vec::from_iter(starts.iter().map(|start| start.counts.max));
    // A maximum gives up its spare room first, then running nodes, its minimum, and its last node.
    let least = |at: usize| starts[at].least_max;
    let with_min = |at: usize| least(at).max(mins[at]);
    let floors: [&dyn Fn(usize) -> u32; 4] =
        [&|at| with_min(at).max(starts[at].wanted_max), &with_min, &least, &|_| 0];
    for floor in floors {
        let floor = Vec::from_iter((0..starts.len()).map(floor));
        if sum(floor.iter().copied()) <= total.max.into() {
            maxes = resized(&maxes, |at| (floor[at], u32::MAX), total.max);
            break;
        }
        maxes.iter_mut().zip(floor).for_each(|(max, floor)| *max = floor.min(*max));
    }
    let mins = resized(&mins, |at| (0, maxes[at]), total.min);
    mins.into_iter().zip(maxes).map(|(min, max)| NodeCounts { min, max }).collect()
}

fn at_most(counts: &[u32], total: u32) -> Vec<u32> {
    resized(counts, |_| (0, u32::MAX), sum(counts.iter().copied()).min(total.into()) as u32)
}

/// Brings `counts` to `total` within each one's `bounds`, by adding to the smallest or taking from
/// the largest.
fn resized(counts: &[u32], bounds: impl Fn(usize) -> (u32, u32), total: u32) -> Vec<u32> {
    let bounded = |at: usize| counts[at].clamp(bounds(at).0, bounds(at).1);
    let grows = sum((0..counts.len()).map(bounded)) <= total.into();
    let range = |at| if grows { (bounded(at), bounds(at).1) } else { (bounds(at).0, bounded(at)) };
    let ranges = Vec::from_iter((0..counts.len()).map(range));
    let at_level = |level: u32| ranges.iter().map(move |&(least, most)| level.clamp(least, most));

    // The highest level to which all can be brought, found a bit at a time.
    let mut level = 0;
    for bit in (0..u32::BITS - total.leading_zeros()).rev() {
        let higher = level | 1 << bit;
        if sum(at_level(higher)) <= total.into() {
            level = higher;
        }
    }
    let mut rest = total - sum(at_level(level)) as u32;
    let with_rest = |(count, next): (u32, u32)| {
        let more = rest.min(next - count);
        rest -= more;
        count + more
    };
    at_level(level).zip(at_level(level.saturating_add(1))).map(with_rest).collect()
}

fn sum(counts: impl Iterator<Item = u32>) -> u64 {
    counts.map(u64::from).sum()
}

/// Says which running node pools lose nodes for another reason than that their pool does, or lose all.
pub(crate) fn note_shrinking(placed: &[Placed<'_>], verdict: &mut Verdict) {
    for parts in Placed::by_pool(placed).filter(|parts| parts.len() > 1) {
        if let Some(pool @ Pool { counts: Some(total), .. }) = parts[0].pool {
            verdict.notices.extend(shrinking(pool, *total, parts));
        }
    }
}

fn shrinking(pool: &Pool, total: NodeCounts, parts: &[Placed<'_>]) -> Vec<Notice> {
    // What each is known to have had. Nodes that run tell only how high its maximum was at least.
    let had = |part: &Placed<'_>| {
        let existing = part.existing?;
        Some(existing.counts.unwrap_or(NodeCounts { min: 0, max: existing.nodes.unwrap_or(0) }))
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
        let (old, now, name) = (had(part)?, part.counts?, &part.node_pool.name);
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
        let notice = Notice::new(Rule::NodePoolShrinks, Some(&pool.name), cause).remedy(advice);
        Some(notice.at(name, part.node_pool.zones.clone()))
    };
    parts.iter().filter_map(notice).collect()
}

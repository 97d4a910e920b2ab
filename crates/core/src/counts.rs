//! Deals a pool's nodes over its node pools, so that none that runs shrinks needlessly.

use crate::context::Context;
use crate::findings::{Notice, Rule, Verdict};
use crate::outcome::Action;
use crate::placed::Placed;
use crate::request::{NodeCounts, Pool};

/// Gives each of a pool's node pools its counts. Among equals, the first get a node more.
pub(crate) fn deal(context: &Context<'_>, pool: &Pool, parts: &mut [&mut Placed<'_>]) {
    let Some(total) = pool.counts else { return };
    let (count, running) =
        (parts.len(), parts.iter().filter(|part| part.existing.is_some()).count());
    let even = total.share(count.saturating_sub(1), count);
    // One that does not say what it has is taken to have its share of the pool as that runs.
    let mut shares = (0..running).map(|position| total.share(position, running));
    let now = |part: &&mut Placed<'_>| {
        let Some(existing) = part.existing else { return even };
        let share = shares.next();
        pool.counts_of(existing).or(share).unwrap_or(even)
    };
    let now: Vec<NodeCounts> = parts.iter().map(now).collect();
    let platform = context.cluster.platform;
    let needs_a_node =
        platform.is_some_and(|platform| platform.parts_that_need_a_node(1, 1).is_some());
    for (part, counts) in parts.iter_mut().zip(dealt(&now, total, needs_a_node)) {
        part.counts = Some(counts);
        (part.node_pool.min_nodes, part.node_pool.max_nodes) = (counts.min, counts.max);
    }
}

/// The counts nearest to `now` that add up to `total`. A maximum that is not zero stays so if it can.
fn dealt(now: &[NodeCounts], total: NodeCounts, each_needs_a_node: bool) -> Vec<NodeCounts> {
    let mins = Vec::from_iter(now.iter().map(|counts| counts.min));
    let maxes = Vec::from_iter(now.iter().map(|counts| counts.max));
    // The minimums shrink before the maximums and grow after them, so that neither forces the other.
    let shrunk = sum(mins.iter().copied()).min(total.min.into()) as u32;
    let mins = resized(&mins, |_| (0, u32::MAX), shrunk);
    let one = |at: usize| u32::from(each_needs_a_node || maxes[at] > 0);
    let floors: [&dyn Fn(usize) -> u32; 2] = [&|at| mins[at].max(one(at)), &one];
    let floor = floors.into_iter().find(|floor| sum((0..now.len()).map(floor)) <= total.max.into());
    let maxes = resized(&maxes, |at| (floor.map_or(0, |floor| floor(at)), u32::MAX), total.max);
    let mins = resized(&mins, |at| (0, maxes[at]), total.min);
    mins.into_iter().zip(maxes).map(|(min, max)| NodeCounts { min, max }).collect()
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
    let bits = (0..u32::BITS - total.leading_zeros()).rev().map(|bit| 1 << bit);
    let level =
        bits.fold(
            0,
            |level, bit| {
                if sum(at_level(level | bit)) <= total.into() { level | bit } else { level }
            },
        );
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
        let Some((pool, total)) = parts[0].pool.and_then(|pool| Some((pool, pool.counts?))) else {
            continue;
        };
        let running = parts.iter().filter_map(|part| {
            let existing = part.existing?;
            let nodes_only = existing.nodes.map(|nodes| NodeCounts { min: 0, max: nodes });
            Some((&part.node_pool, existing.counts.or(nodes_only)?, part.counts?))
        });
        let new = parts.iter().filter(|part| part.node_pool.action == Action::Create);
        let moves = |figure: fn(&NodeCounts) -> u32| {
            sum(running.clone().map(|(_, old, _)| figure(&old))) <= figure(&total).into()
                || new.clone().flat_map(|part| &part.counts).any(|counts| figure(counts) > 0)
        };
        let (moves_min, moves_max) = (moves(|counts| counts.min), moves(|counts| counts.max));

        for (node_pool, old, counts) in running {
            let falls = [
                ("min_nodes", old.min, counts.min, moves_min),
                ("max_nodes", old.max, counts.max, moves_max || counts.max == 0),
            ];
            let falls = falls.into_iter().filter(|&(_, old, new, is_told)| is_told && new < old);
            let falls = Vec::from_iter(
                falls.map(|(key, old, new, _)| format!("{key} from {old} to {new}")),
            );
            if falls.is_empty() {
                continue;
            }
            let why = match new.clone().next() {
                _ if counts.max == 0 => "which leaves it no node",
                Some(_) => "to give a new node pool its share",
                None => "so that each of the pool's node pools has a node",
            };
            let cause =
                format!("Node pool {} lowers its {}, {why}", node_pool.name, falls.join(" and "));
            let notice = Notice::new(Rule::NodePoolShrinks, Some(&pool.name), cause)
                .remedy("To keep its nodes, raise the pool's counts");
            verdict.notices.push(notice.at(&node_pool.name, node_pool.zones.clone()));
        }
    }
}

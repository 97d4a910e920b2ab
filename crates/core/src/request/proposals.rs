//! Edits that several rules propose.

use ipnet::Ipv4Net;

use super::cluster::Cluster;
use super::input::ClusterRequest;
use super::pod_network::PodSource;
use super::pool::Pool;
use crate::field_path::{Entry, FieldPath};
use crate::findings::{Edit, Value};
use crate::names::Name;
use crate::state::State;

/// How many names are tried for a new pool.
const MOST_VERSIONS: u32 = 9;

impl Cluster {
    /// Whether its sender wrote a field, and may choose it. What runs is no choice, though which
    /// pool it belongs to is.
    pub(crate) fn is_open_to_edits(&self, field: &FieldPath) -> bool {
        let tells_what_runs = matches!(self.state, State::Trusted | State::Running)
            && matches!(field.entry(), Some(entry @ Entry::NodePool(_)) if *field != entry.key("pool"));
        !tells_what_runs && !self.request.derived.covers(field)
    }

    /// Gives a pool or a node pool these types, and no others that it is said to run.
    pub(crate) fn retype(
        &self,
        entry: Entry,
        types: impl IntoIterator<Item = impl ToString>,
    ) -> Vec<Edit> {
        let mut edits = vec![entry.set("machine_types", Value::texts(types))];
        if let Entry::NodePool(at) = entry
            && !self.request.existing[at].resolved_machine_types.is_empty()
        {
            edits.push(entry.set("resolved_machine_types", Value::Texts(Vec::new())));
        }
        edits
    }

    /// Makes a pool a new one, which `replaces` what runs or does not. What runs is kept.
    pub(crate) fn start_anew(&self, pool: &Pool, replaces: bool) -> Vec<Edit> {
        let (entry, name) = (pool.entry(), &pool.name);
        let mut edits = vec![entry.set("name", Value::text(self.next_name(name)))];
        if replaces || pool.replaces.is_some() {
            edits.push(
                entry.set("replaces", Value::text(if replaces { name.as_str() } else { "" })),
            );
        }
        // Once the pool is left out, nothing else would tell whose its node pools are.
        let members = pool.members.iter().map(|member| &member.node_pool);
        let nameless = members.filter(|one| one.pool.is_none() && one.name != *name);
        edits.extend(nameless.map(|one| one.entry().set("pool", Value::text(name))));
        edits
    }

    /// `dbv2` for `db`, and `dbv3` for that or if that is taken.
    pub(crate) fn next_name(&self, name: &Name) -> String {
        let versioned = name.as_str().rsplit_once('v');
        let versioned = versioned.and_then(|(stem, number)| Some((stem, number.parse().ok()?)));
        let (stem, version): (_, u16) = versioned.unwrap_or((name.as_str(), 1));
        let mut later = (1..=MOST_VERSIONS)
            .map(|step| self.accepted_name(stem, &format!("v{}", u32::from(version) + step)));
        later.find(|name| self.is_free(name)).unwrap_or_default()
    }

    /// What is most like `name` and that the platform takes.
    pub(crate) fn plainer_name(&self, name: &Name) -> String {
        let plain = self.accepted_name(name.as_str(), "");
        if self.is_free(&plain) { plain } else { self.next_name(name) }
    }

    fn is_free(&self, name: &str) -> bool {
        let taken = self.names.get_or_init(|| {
            let ClusterRequest { pools, existing, remove_pools, .. } = &*self.request;
            let of_existing = existing.iter().flat_map(|one| [&one.name, &one.pool]);
            let all = pools.iter().map(|pool| &pool.name).chain(of_existing).chain(remove_pools);
            all.map(|name| name.trim().to_owned()).collect()
        });
        !taken.contains(name)
    }

    /// As much of `stem` as the platform takes before `suffix` and a per-zone pool's own suffixes.
    fn accepted_name(&self, stem: &str, suffix: &str) -> String {
        let stem =
            stem.trim_start_matches(|first: char| !first.is_ascii_alphabetic()).to_lowercase();
        let plain = String::from_iter(stem.chars().filter(char::is_ascii_alphanumeric));
        let stems = [&*stem].into_iter().chain((1..=plain.len()).rev().map(|end| &plain[..end]));
        let is_accepted = |name: &String| {
            let longest = format!("{name}nz1").parse();
            longest
                .is_ok_and(|name| self.conventions.broken_name_rule(&name, self.platform).is_none())
        };
        let mut names = stems.map(|stem| format!("{stem}{suffix}"));
        names.find(is_accepted).unwrap_or_else(|| format!("pool{suffix}"))
    }

    /// Gives the planned subnets at these places a range of this prefix length, which overlaps no
    /// other. A place past the last is that of a new subnet.
    pub(crate) fn give_ranges(
        &self,
        places: impl IntoIterator<Item = usize>,
        length: u32,
    ) -> Option<Vec<Edit>> {
        let mut ranges = Vec::from_iter(self.planned.all.iter().map(|subnet| subnet.range));
        let of_pods =
            if let PodSource::Range { range, .. } = self.pods.source { Some(range) } else { None };
        let give = |at: usize| {
            let own = ranges.get_mut(at).and_then(Option::take);
            let is_free = |range: &Ipv4Net| {
                let mut taken = ranges.iter().flatten().chain(&of_pods);
                !taken.any(|other| other.contains(range) || range.contains(other))
            };
            // It grows where it is, or else goes after the last of them.
            let after = ranges.iter().flatten().map(|last| last.broadcast().to_bits()).max();
            let after =
                after.and_then(|last| (last | u32::MAX.checked_shr(length)?).checked_add(1));
            let starts = own.map(|own| own.network()).into_iter().chain(after.map(Into::into));
            let range = starts
                .flat_map(|start| Ipv4Net::new(start, length as u8))
                .map(|range| range.trunc())
                .find(is_free)?;
            ranges.push(Some(range));
            Some(FieldPath::subnet(at).set("range", Value::text(range)))
        };
        places.into_iter().map(give).collect()
    }
}

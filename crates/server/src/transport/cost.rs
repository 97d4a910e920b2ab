//! How much memory a call will need, told before its request is decoded.
//!
//! An empty pool is two bytes on the wire and hundreds in memory, so the size of a request says
//! too little: its entries are counted as well. The figures are upper bounds, which the overload
//! benchmark holds to account.

use prost_reflect::{FieldDescriptor, MessageDescriptor};
use zoneplan_core::{Violations, limits};

use super::method::{Method, Rpc};
use super::wire;
use crate::schema::is_well_known;

/// A call's task, its stream, and the facts of its region.
const CALL: usize = 16 << 10;
/// A request is held as bytes, as a message, and as what the core makes of that.
const BYTE: usize = 12;
const TEXT: usize = 32;
const MESSAGE: usize = 1 << 10;
/// The stream and the headers of an answer that waits to be read.
const ANSWER: usize = 2 << 10;
/// FindRegions plans so many regions at once.
const REGIONS_AT_ONCE: usize = 16;

/// For a request of which only the size is known yet.
pub(super) fn of_bytes(bytes: usize) -> usize {
    CALL + bytes * BYTE
}

pub(super) fn of_request(method: &Method, request: &[u8]) -> Result<usize, Violations> {
    let mut count = Count::default();
    count.add(&method.layout, request, None);
    // The core holds a request to this limit too, but decoding it would take the memory first.
    let entries = count.lists.iter().map(|(_, entries)| entries).sum();
    let longest = count.lists.iter().max_by_key(|(_, entries)| entries);
    if let Some((path, _)) = longest.filter(|_| entries > limits::ENTRIES) {
        return Err(Violations::of_too_many_entries(path, entries));
    }
    let regions = count.lists.iter().find(|(path, _)| *path == "regions");
    let copies = match method.rpc {
        Rpc::FindRegions => {
            regions.map_or(REGIONS_AT_ONCE, |(_, entries)| REGIONS_AT_ONCE.min(*entries))
        }
        Rpc::DiscoverZones
        | Rpc::ValidatePools
        | Rpc::PlanPools
        | Rpc::PlanSpread
        | Rpc::FindMachineTypes
        | Rpc::CheckCluster => 1,
    };
    Ok(copies * (of_bytes(request.len()) + count.texts * TEXT + count.messages * MESSAGE))
}

pub(super) fn of_answer(bytes: usize) -> usize {
    ANSWER + bytes
}

/// A message's fields by their numbers, which is much quicker to ask than its descriptor.
pub(super) struct Layout(Vec<Field>);

#[derive(Default)]
struct Field {
    is_list: bool,
    /// Unset within a list.
    path: Option<String>,
    message: Option<Layout>,
}

impl Layout {
    pub(super) fn of(request: &MessageDescriptor) -> Self {
        Self::at(request, Some(""))
    }

    /// `parent` is unset within a list.
    fn at(message: &MessageDescriptor, parent: Option<&str>) -> Self {
        let field = |field: FieldDescriptor| {
            let is_list = field.is_list() || field.is_map();
            let path = parent.map(|parent| format!("{parent}{}", field.name()));
            let parent = path.as_ref().filter(|_| !is_list).map(|path| format!("{path}."));
            let inner = field.kind().as_message().filter(|inner| !is_well_known(inner)).cloned();
            Field { is_list, path, message: inner.map(|inner| Self::at(&inner, parent.as_deref())) }
        };
        let last = message.fields().map(|field| field.number()).max().unwrap_or(0);
        let fields = (0..=last).map(|number| message.get_field(number).map(field));
        Self(fields.map(Option::unwrap_or_default).collect())
    }
}

#[derive(Default)]
struct Count<'a> {
    texts: usize,
    messages: usize,
    /// The entries of each list that has a path, with those of the lists within it. A message may
    /// come in parts, whose lists add up.
    lists: Vec<(&'a str, usize)>,
}

impl<'a> Count<'a> {
    /// `outer` is the place among `lists` of the list that the message is in.
    fn add(&mut self, layout: &'a Layout, bytes: &[u8], outer: Option<usize>) {
        for (number, content) in wire::fields(bytes) {
            let Some(field) = layout.0.get(number as usize) else { continue };
            let path = field.path.as_deref().filter(|_| field.is_list);
            let list = outer.or_else(|| Some(self.place_of(path?)));
            if let Some(list) = list.filter(|_| field.is_list) {
                self.lists[list].1 += 1;
            }
            match &field.message {
                Some(inner) => {
                    self.messages += 1;
                    self.add(inner, content, list);
                }
                None => self.texts += 1,
            }
        }
    }

    fn place_of(&mut self, path: &'a str) -> usize {
        self.lists.iter().position(|(known, _)| *known == path).unwrap_or_else(|| {
            self.lists.push((path, 0));
            self.lists.len() - 1
        })
    }
}

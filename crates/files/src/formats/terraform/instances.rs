//! Every instance that a plan keeps, of whatever kind, by its address.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::address::split_key;
use super::document::{Document, StateResource};
use super::value::Block;

/// The index is built when it is first needed, since a large plan has few resources that matter.
pub(super) struct Instances<'a> {
    document: &'a Document<'a>,
    data: Vec<&'a StateResource<'a>>,
    /// By the address of their block, and then by their key as an address writes it.
    blocks: OnceCell<HashMap<String, HashMap<String, Place>>>,
}

#[derive(Clone, Copy)]
enum Place {
    Data(usize),
    Change(usize),
}

impl<'a> Instances<'a> {
    pub(super) fn new(document: &'a Document<'a>) -> Self {
        let data = document.stored().filter(|entry| entry.mode == "data").collect();
        Self { document, data, blocks: OnceCell::new() }
    }

    /// The keys of one block's instances. That of a lone instance is blank.
    pub(super) fn keys(&self, block: &str) -> impl Iterator<Item = &str> {
        self.blocks().get(block).into_iter().flat_map(HashMap::keys).map(String::as_str)
    }

    pub(super) fn values(&self, address: &str) -> Option<Block<'a>> {
        let (block, key) = split_key(address);
        Some(match *self.blocks().get(block)?.get(key)? {
            Place::Data(at) => self.data[at].attribute().object(),
            Place::Change(at) => self.document.resource_changes[at].change.after()?.object(),
        })
    }

    fn blocks(&self) -> &HashMap<String, HashMap<String, Place>> {
        self.blocks.get_or_init(|| {
            let read = self.data.iter().enumerate().map(|(at, it)| (&it.address, Place::Data(at)));
            let changes = self.document.resource_changes.iter().enumerate();
            let kept = changes.filter(|(_, it)| it.deposed.is_none() && it.change.after.is_some());
            // A data source that is read during apply comes last, and so replaces its old values.
            let mut blocks: HashMap<_, HashMap<_, _>> = HashMap::new();
            for (address, place) in
                read.chain(kept.map(|(at, it)| (&it.address, Place::Change(at))))
            {
                let (block, key) = split_key(address);
                blocks.entry(block.to_owned()).or_default().insert(key.to_owned(), place);
            }
            blocks
        })
    }
}

//! Changes lists of zones, and no other byte.

use std::collections::HashSet;
use std::ops::Range;

use crate::file::File;
use crate::position::{Position, Text};
use crate::yaml::{ListStyle, Node, Piece, Stream};

/// A list of zones, which an [`Editor`] can change.
#[derive(Debug, Clone, Default)]
pub struct ZoneList {
    /// In the file's order.
    pub entries: Vec<Text>,
    /// Unset if it is not a list of plain or quoted values without anchors and tags.
    pub(crate) style: Option<ListStyle>,
    pub(crate) pins: Vec<Pin>,
}

/// Something that depends on where a node pool is.
#[derive(Debug, Clone)]
pub(crate) struct Pin {
    /// Unset if it may be any zone of the list.
    pub(crate) zone: Option<String>,
    pub(crate) cause: String,
}

/// Why a list of zones was left as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotFixable {
    /// The zones come from elsewhere, or the format is not one that people edit.
    #[error("its zones are not a list in the file that can be edited")]
    NoList,
    /// Something else depends on a zone that would go. The text says what.
    #[error("{0}")]
    Pinned(String),
    /// An edit would reach further than was asked.
    #[error("its zones are shared with others through a YAML anchor")]
    Shared,
    /// The list has anchors, tags or a layout that an edit could spoil.
    #[error("its zones are not written as a list of plain values")]
    Layout,
    /// Zones are only replaced or taken out, and one must stay.
    #[error("it would need more zones than it lists, or have none")]
    Count,
    /// The new name would need quoting.
    #[error("a new zone's name has other characters than letters, digits, dashes and dots")]
    Name,
}

/// A change to one list of zones, yet to be made.
#[derive(Debug, Clone)]
#[must_use]
pub struct Edit(Vec<(Range<usize>, String)>);

/// Works out edits to one file, and makes them.
#[derive(Debug)]
pub struct Editor<'a> {
    text: &'a str,
    /// The values that aliases put in more than one place. Unset if that cannot be told.
    shared: Option<HashSet<Position>>,
}

impl<'a> Editor<'a> {
    /// An editor for the subjects that were read from `file`.
    pub fn for_file(file: &'a File) -> Self {
        let text = file.text();
        let may_have_aliases = text.contains('*') && text.contains('&');
        let shared = if may_have_aliases {
            shared_values(file.yaml().unwrap_or(text))
        } else {
            Some(HashSet::new())
        };
        Self { text, shared }
    }

    /// The edit that makes `list`, which was read from this text, hold `zones`. Zones that stay
    /// keep their places, and new ones take those of the zones that go.
    pub(crate) fn set_zones(&self, list: &ZoneList, zones: &[String]) -> Result<Edit, NotFixable> {
        let stays = |pinned: &String| zones.iter().any(|zone| zone.eq_ignore_ascii_case(pinned));
        if let Some(pin) = list.pins.iter().find(|pin| !pin.zone.as_ref().is_some_and(stays)) {
            return Err(NotFixable::Pinned(pin.cause.clone()));
        }
        let entries = &list.entries;
        let is_shared = |zone: &Text| {
            self.shared.as_ref().is_none_or(|shared| shared.contains(&zone.position.as_written()))
        };
        if entries.iter().any(is_shared) {
            return Err(NotFixable::Shared);
        }
        let style = list.style.ok_or(NotFixable::Layout)?;
        let mut added = zones.iter().filter(|zone| !entries.iter().any(|entry| entry.is(zone)));

        let (mut edits, mut removed) = (Vec::new(), Vec::new());
        let mut last_kept = None;
        for (index, entry) in entries.iter().enumerate() {
            if !zones.iter().any(|zone| entry.is(zone)) {
                let Some(zone) = added.next() else {
                    removed.push(index);
                    continue;
                };
                edits.push(self.replacement(entry.position.bytes(), zone)?);
            }
            last_kept = Some(index);
        }
        let last_kept = last_kept.filter(|_| added.next().is_none()).ok_or(NotFixable::Count)?;

        let bytes = |index: usize| entries[index].position.bytes();
        for index in removed {
            let ranges = match style {
                ListStyle::Dashes => vec![self.line_of(bytes(index))?],
                // Each entry takes along the comma on its side away from the last one that stays.
                ListStyle::Brackets if index < last_kept => {
                    vec![bytes(index), self.comma(bytes(index).end..bytes(index + 1).start)?]
                }
                ListStyle::Brackets => {
                    vec![bytes(index), self.comma(bytes(index - 1).end..bytes(index).start)?]
                }
            };
            edits.extend(ranges.into_iter().map(|range| (range, String::new())));
        }
        Ok(Edit(edits))
    }

    /// The text with these edits made, at most one for each list.
    pub fn apply(&self, edits: impl IntoIterator<Item = Edit>) -> String {
        let mut edits: Vec<_> = edits.into_iter().flat_map(|edit| edit.0).collect();
        edits.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut done) = (String::with_capacity(self.text.len()), 0);
        for (range, replacement) in edits {
            edited.extend([&self.text[done..range.start.max(done)], &replacement]);
            done = range.end.max(done);
        }
        edited + &self.text[done..]
    }

    fn replacement(
        &self,
        Range { start, end }: Range<usize>,
        zone: &str,
    ) -> Result<(Range<usize>, String), NotFixable> {
        let is_plain = zone.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && zone.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        let quote = usize::from(self.text[start..].starts_with(['"', '\'']));
        is_plain.then(|| (start + quote..end - quote, zone.to_owned())).ok_or(NotFixable::Name)
    }

    /// The line of `- zone`, or only that much of it if a comment follows.
    fn line_of(&self, zone: Range<usize>) -> Result<Range<usize>, NotFixable> {
        const SPACE: [char; 2] = [' ', '\t'];
        let before = self.text[..zone.start].trim_end_matches(SPACE);
        let to_dash = before.strip_suffix('-').ok_or(NotFixable::Layout)?;
        let to_line = to_dash.trim_end_matches(SPACE);
        let line_end = ["\r\n", "\n", "\r"].into_iter().find(|end| to_line.ends_with(end));
        let after = self.text[zone.end..].trim_start_matches(SPACE);
        let start = match line_end.ok_or(NotFixable::Layout)? {
            _ if after.starts_with('#') => to_dash.len(),
            // The line end before it goes, since the file's last line may have none of its own.
            line_end => to_line.len() - line_end.len(),
        };
        Ok(start..self.text.len() - after.len())
    }

    /// All that is between two entries, or only the comma if a comment is there too.
    fn comma(&self, gap: Range<usize>) -> Result<Range<usize>, NotFixable> {
        let between = &self.text[gap.clone()];
        match between.split_once(',') {
            _ if between.trim() == "," => Ok(gap),
            Some((before, _)) if before.trim().is_empty() => {
                Ok(gap.start + before.len()..gap.start + before.len() + 1)
            }
            _ => Err(NotFixable::Layout),
        }
    }
}

fn shared_values(text: &str) -> Option<HashSet<Position>> {
    /// A map starts where its first key does, so a node is told by its shape too.
    type Place = (Position, bool);

    fn visit(node: &Node<'_>, seen: &mut HashSet<Place>, shared: &mut HashSet<Place>) {
        let place = (node.position().as_written(), node.is_map());
        if seen.insert(place) || shared.insert(place) {
            node.children().for_each(|child| visit(child, seen, shared));
        }
    }

    let (mut seen, mut shared) = (HashSet::new(), HashSet::new());
    for piece in Stream::new(text) {
        match piece.ok()? {
            Piece::Object(object) | Piece::EndOfItems(object) => {
                if object.is_too_large && object.aliased_values > 0 {
                    return None;
                }
                visit(&object.root, &mut seen, &mut shared);
            }
            Piece::EndOfArray => {}
        }
    }
    Some(shared.into_iter().map(|(position, _)| position).collect())
}

//! From files to what they hold.

use std::collections::HashSet;
use std::sync::Arc;

use crate::file::{File, Span};
use crate::format::{Collector, Document, Format, Options, Sink};
use crate::formats::{self, FORMATS};
use crate::limits;
use crate::position::{Extent, Position};
use crate::subject::{Found, ReadError, ReadNotice};
use crate::yaml::{Diagnostics, Error, Field, Object, Piece, Stream};

/// The readers of every format, over any number of files.
pub struct Readers {
    options: Options,
    collectors: Vec<(&'static Format, Box<dyn Collector>)>,
}

impl Readers {
    /// Readers that have seen no file.
    pub fn new(options: Options) -> Self {
        let start = |format: &'static Format| (format, (format.start)(&options));
        Self { collectors: FORMATS.iter().copied().map(start).collect(), options }
    }

    /// What a file holds, in order. It may be YAML or JSON: one document or many, an array, or a
    /// Kubernetes `List`. Only one document, or one item of a list, is parsed at a time.
    pub fn read<'a>(&'a mut self, file: &'a Arc<File>) -> impl Iterator<Item = Found> + 'a {
        let mut sink = Sink::default();
        let mut collectors = self.collectors.iter_mut();
        let is_claimed = collectors.any(|(_, collector)| collector.read_file(file, &mut sink));
        let mut reading = match is_claimed {
            true => Reading::finished(file.clone(), file.text(), sink),
            false => Reading::new(file.clone(), file.text()),
        };
        std::iter::from_fn(move || reading.next(self))
    }

    /// What could only be read once every file had been seen.
    pub fn finish(self) -> impl Iterator<Item = Found> {
        let mut sink = Sink::default();
        self.collectors.into_iter().for_each(|(_, collector)| collector.finish(&mut sink));
        sink.found.into_iter()
    }
}

/// How far one file's documents have been read.
pub(crate) struct Reading<'a> {
    file: Arc<File>,
    text: &'a str,
    /// Unset once there is no more to read.
    stream: Option<Stream<'a>>,
    sink: Sink,
    aliased_values: usize,
    /// Whether the text mentions a cluster. Unset until that matters.
    mentions_a_cluster: Option<bool>,
    /// The kinds that are not read and have had their notice.
    unread_kinds: HashSet<String>,
}

impl<'a> Reading<'a> {
    pub(crate) fn new(file: Arc<File>, text: &'a str) -> Self {
        let mut reading = Self::finished(file, text, Sink::default());
        if text.len() > limits::FILE_BYTES {
            let cause =
                format!("the file is larger than the limit of {} bytes", limits::FILE_BYTES);
            reading.fail(Error::new(cause, Position::START));
        } else {
            reading.stream = Some(Stream::new(text));
        }
        reading
    }

    /// Gives only what is in `sink`. It starts no stream, since that goes through the whole text.
    fn finished(file: Arc<File>, text: &'a str, sink: Sink) -> Self {
        Self {
            file,
            text,
            stream: None,
            sink,
            aliased_values: 0,
            mentions_a_cluster: None,
            unread_kinds: HashSet::new(),
        }
    }

    pub(crate) fn next(&mut self, readers: &mut Readers) -> Option<Found> {
        while self.sink.found.is_empty() {
            let is_whole = match self.stream.as_mut()?.next() {
                Some(Ok(Piece::Object(object))) => {
                    if !self.has_repeated_key(&object) && !self.offer(&object, readers) {
                        self.sink.found.push_back(Found::Skipped);
                    }
                    continue;
                }
                Some(Ok(Piece::EndOfArray)) => true,
                Some(Ok(Piece::EndOfItems(list))) => self.end_items(&list, readers),
                Some(Err(error)) => {
                    self.fail_if_meant(error);
                    false
                }
                None => {
                    self.stream = None;
                    true
                }
            };
            for (_, collector) in &mut readers.collectors {
                collector.end_list(is_whole, &mut self.sink);
            }
        }
        self.sink.found.pop_front()
    }

    /// Whether anything was made of the object.
    fn offer(&mut self, object: &Object<'_>, readers: &mut Readers) -> bool {
        let start = Span::new(&self.file, object.root.position(), object.extent);
        let unrecorded = Diagnostics::default();
        let (identity, options) = (&object.identity, &readers.options);
        let root = Field::root(&object.root, &unrecorded);
        let document = Document { root, identity, start: &start, options };

        let mut collectors = readers.collectors.iter_mut();
        let Some((format, collector)) = collectors.find(|(_, reader)| reader.claims(document))
        else {
            return self.explain(document);
        };
        if let Err(error) = self.count_values(object) {
            self.fail(error);
            return true;
        }

        let (diagnostics, mut read) = (Diagnostics::new(format.spelling), Sink::default());
        collector.read(
            Document { root: Field::root(&object.root, &diagnostics), ..document },
            &mut read,
        );
        let (errors, warnings) = diagnostics.finish();
        let notices = warnings.into_iter().map(|warning| {
            ReadNotice::new(warning.rule, start.at(warning.position), warning.cause)
                .remedy(warning.remedy)
        });
        if !errors.is_empty() {
            read.found.retain(|found| !matches!(found, Found::Subject(_)));
        }
        match read.found.back_mut() {
            Some(Found::Subject(subject)) => subject.notices.extend(notices),
            _ => notices.for_each(|notice| read.notice(notice)),
        }
        errors.into_iter().for_each(|error| read.error(ReadError::within(&start, error)));
        self.sink.found.append(&mut read.found);
        true
    }

    /// Says why a document that no format claims was not read, if it may describe a cluster.
    fn explain(&mut self, document: Document<'_>) -> bool {
        let has_items = || document.root.get("items").items().next().is_some();
        if let Some(error) = FORMATS
            .iter()
            .find_map(|format| format.kind?.mismatch(document.root, document.identity))
        {
            self.fail(error);
        } else if document.identity.item_kind().is_some() && has_items() {
            // The items of a list are handed out as they are parsed, which these were not.
            let error = Error::new("the list's `items` were not read", document.root.position);
            self.fail_if_meant(error.remedy("Write them out as a list, without an alias or `<<`"));
        } else if let Some(notice) = formats::unread::notice(document) {
            if !self.unread_kinds.insert(notice.cause.clone()) {
                return false;
            }
            self.sink.notice(notice);
        } else {
            return false;
        }
        true
    }

    fn count_values(&mut self, object: &Object<'_>) -> Result<(), Error> {
        self.aliased_values += if object.is_too_large { 0 } else { object.aliased_values };
        let cause = if object.is_too_large {
            let limit = limits::CLUSTER_VALUES;
            format!(
                "the cluster has more than the limit of {limit} values, with its aliases expanded"
            )
        } else if self.aliased_values > limits::ALIASED_VALUES {
            self.stream = None;
            let limit = limits::ALIASED_VALUES;
            format!(
                "aliases stand for more than the limit of {limit} values, so the rest is not read"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(cause, object.extent.position()))
    }

    /// Whether the items that were handed out are all of one list.
    fn end_items(&mut self, list: &Object<'_>, readers: &mut Readers) -> bool {
        if self.has_repeated_key(list) {
            return false;
        }
        // kubectl prints the kind last, and YAML that ends early is still valid.
        if list.identity.kind.is_empty() && !list.identity.group.is_empty() {
            let cause = "the list ends without its `kind`: the file may be cut short";
            self.fail_if_meant(Error::new(
                cause,
                self.stream.as_ref().map_or_else(Position::default, Stream::last),
            ));
            return false;
        }
        // A cluster is no list just because it has a key called `items`.
        self.offer(list, readers);
        true
    }

    /// Records an error if the object is two documents in one, and either may be a cluster.
    fn has_repeated_key(&mut self, object: &Object<'_>) -> bool {
        let diagnostics = Diagnostics::default();
        for key in ["apiVersion", "kind", "items"].into_iter().filter(|_| object.root.is_map()) {
            Field::root(&object.root, &diagnostics).get(key);
        }
        let Some(error) =
            diagnostics.finish().0.into_iter().min_by_key(|error| error.position.line)
        else {
            return false;
        };
        let text = self.text.get(object.extent.position().bytes());
        let may_hide_a_cluster = text.is_none_or(formats::mentions_a_cluster);
        if may_hide_a_cluster {
            self.fail(error.remedy("Put `---` between the two documents"));
        }
        may_hide_a_cluster
    }

    /// Records an error, unless the file was found in a folder and is about something else.
    fn fail_if_meant(&mut self, error: Error) {
        let mentions = || formats::mentions_a_cluster(self.text);
        if !self.file.is_in_folder || *self.mentions_a_cluster.get_or_insert_with(mentions) {
            self.fail(error);
        } else {
            self.sink.found.push_back(Found::Skipped);
        }
    }

    /// Records an error whose text is not shown, since it could be a Secret's.
    fn fail(&mut self, error: Error) {
        let hidden = Span::new(&self.file, error.position, Extent::default());
        self.sink.error(ReadError::within(&hidden, error));
    }
}

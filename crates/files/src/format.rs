//! What a format is: what it is given to read, and how it hands back what it finds.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::file::{File, Located, Span};
use crate::kind::ObjectKind;
use crate::position::Text;
use crate::subject::{ClusterCheck, Found, ReadError, ReadNotice, Subject};
use crate::yaml::{Error, Field, Identity, Node, Spelling};

/// Parses one of zoneplan's own documents, whose fields the API's schema defines.
pub type ParseRequest = fn(&Node<'_>) -> Result<ClusterCheck, Vec<Error>>;

/// What reading depends on, besides the files.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The region of documents that give none.
    pub region: Option<String>,
    /// Without it, only the places of the fields of zoneplan's own documents are read.
    pub parse_request: Option<ParseRequest>,
}

/// A kind of document that describes something to check.
#[derive(Debug)]
pub struct Format {
    /// A stable name, such as `eksctl`.
    pub name: &'static str,
    /// What it is, within a sentence: `eksctl's ClusterConfig`.
    pub description: &'static str,
    /// What its users call a node pool.
    pub node_pool_noun: &'static str,
    /// Text that has one of these was probably meant for it, even if it cannot be parsed.
    pub(crate) telling_words: &'static [&'static str],
    /// Set if its documents are Kubernetes objects, so that a damaged one can be told.
    pub(crate) kind: Option<ObjectKind>,
    pub(crate) spelling: Spelling,
    pub(crate) start: fn(&Options) -> Box<dyn Collector>,
}

/// Reads one format, from the first file of a run to the last.
pub(crate) trait Collector: Send {
    /// Reads a whole file, if it is one that the YAML reader and its limits should not see.
    fn read_file(&mut self, _file: &Arc<File>, _sink: &mut Sink) -> bool {
        false
    }

    /// Whether a document is of this format. What is wrong with its fields is not recorded.
    fn claims(&self, document: Document<'_>) -> bool;

    /// Reads a document that it claims. If a field records an error, no subject of this call is kept.
    fn read(&mut self, document: Document<'_>, sink: &mut Sink);

    /// A list or a file has ended, or if not `is_whole`, has broken off.
    fn end_list(&mut self, _is_whole: bool, _sink: &mut Sink) {}

    /// Gives what had to wait for every file, such as documents that refer to each other.
    fn finish(self: Box<Self>, _sink: &mut Sink) {}
}

/// One document of a file, or one item of a list.
#[derive(Clone, Copy)]
pub(crate) struct Document<'t> {
    pub(crate) root: Field<'t>,
    pub(crate) identity: &'t Identity,
    pub(crate) start: &'t Span,
    pub(crate) options: &'t Options,
}

impl Document<'_> {
    pub(crate) fn locate(self, text: Text) -> Located {
        Located { span: self.start.at(text.position), value: text.value }
    }

    /// The region in `field`, or else the one for documents that give none.
    pub(crate) fn region(self, field: Field<'_>) -> Text {
        let default = || Some(Text::new(self.options.region.as_ref()?, field.position));
        field.text().or_else(default).unwrap_or_else(|| field.required())
    }
}

/// Takes what a collector finds.
#[derive(Default)]
pub(crate) struct Sink {
    pub(crate) found: VecDeque<Found>,
}

impl Sink {
    pub(crate) fn subject(&mut self, subject: Subject) {
        self.found.push_back(Found::Subject(Box::new(subject)));
    }

    pub(crate) fn notice(&mut self, notice: ReadNotice) {
        self.found.push_back(Found::Notice(notice));
    }

    pub(crate) fn error(&mut self, error: ReadError) {
        self.found.push_back(Found::Error(error));
    }
}

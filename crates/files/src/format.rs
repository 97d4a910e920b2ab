//! What a format is: which documents it claims, and what it is given to read.

use std::sync::Arc;

use crate::file::Span;
use crate::kind::ObjectKind;
use crate::position::Text;
use crate::request::ClusterCheck;
use crate::source::Sources;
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
    /// Without it, a Terraform plan is read alone.
    pub sources: Option<Arc<dyn Sources>>,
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
    /// Whether a document is of this format. What is wrong with its fields is not recorded.
    pub(crate) claims: fn(Document<'_>) -> bool,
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
    /// The region in `field`, or else the one for documents that give none.
    pub(crate) fn region(self, field: Field<'_>) -> Text {
        let default = || Some(Text::new(self.options.region.as_ref()?, field.position));
        field.text().or_else(default).unwrap_or_else(|| field.required())
    }
}

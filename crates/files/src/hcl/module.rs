//! The files of one module, parsed and indexed by the names that they define.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Structure};

use super::parser::parse;
use super::text_file::{Origin, TextFile};
use super::{comments, outline};
use crate::file::File;
use crate::ignores::Ignore;
use crate::limits::SOURCE_FILE_BYTES;

/// A block, or the reason why it cannot be read.
type Parsed = Result<Rc<Block>, String>;
type Definition = LazyCell<Parsed, Box<dyn FnOnce() -> Parsed>>;

#[derive(Default)]
pub(crate) struct Module {
    /// By names such as `var.a`, `local.a`, `output.a`, `module.a`, `provider.aws`, `aws_vpc.a` and
    /// `data.aws_vpc.a`. Unset for one that is defined again, as an override file does.
    definitions: HashMap<String, Option<Definition>>,
    /// Its `.tfvars` files, each with whether Terraform loads it unasked.
    pub(super) variable_files: Vec<(Rc<Block>, bool)>,
    /// Each file whose definitions are unknown, with the reason.
    pub(super) unread_files: Vec<String>,
    /// It may define what Terraform passed over, or lack what Terraform read.
    pub(crate) is_inexact: bool,
    pub(crate) ignores: Vec<Ignore>,
}

#[derive(Default)]
pub(crate) struct Block {
    /// Unset in a module that was downloaded.
    pub(crate) origin: Option<Origin>,
    pub(crate) attributes: HashMap<String, Expression>,
    /// Each with its type and its first label.
    pub(super) blocks: Vec<(String, Option<String>, Rc<Self>)>,
}

impl Module {
    /// `is_own` unless it was downloaded.
    pub(crate) fn parse(files: Vec<File>, is_own: bool) -> Self {
        let (mut module, mut has_tofu, mut lacks_override) = (Self::default(), false, false);
        for file in files {
            let name = file.name().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            let (stem, extension) =
                name.trim_end_matches(".json").rsplit_once('.').unwrap_or_default();
            has_tofu |= extension == "tofu";
            // The parser refuses CRLF in some places.
            let file =
                Rc::new(TextFile::new(File::new(file.name(), file.text().replace("\r\n", "\n"))));
            let body = match file.file.text() {
                _ if name.ends_with(".json") => Err("is JSON".to_owned()),
                text if text.len() > SOURCE_FILE_BYTES => {
                    Err(format!("is larger than the limit of {SOURCE_FILE_BYTES} bytes"))
                }
                text => {
                    let text = if is_own { text.into() } else { module.define_lazily(&file) };
                    parse(&text).map_err(|line| format!("zoneplan cannot parse at line {line}"))
                }
            };
            match (body, extension) {
                (Ok(body), "tfvars") => {
                    let is_loaded = stem == "terraform" || stem.ends_with(".auto");
                    module.variable_files.push((Block::new(body, Some(&file), 0), is_loaded));
                }
                (Ok(body), _) => {
                    module.ignores.extend(
                        is_own.then(|| comments::ignores(&file, &body)).into_iter().flatten(),
                    );
                    body.into_blocks()
                        .for_each(|block| module.define(block, Some(&file).filter(|_| is_own)));
                }
                (Err(_), "tfvars") => {}
                (Err(why), _) => {
                    lacks_override |= stem == "override" || stem.ends_with("_override");
                    module.unread_files.push(format!("{}, which {why}", file.file.name()));
                }
            }
        }
        module.is_inexact = has_tofu || !module.unread_files.is_empty();
        // What was not read may stand in the place of any definition.
        if lacks_override || (has_tofu && !module.unread_files.is_empty()) {
            module.definitions.clear();
        }
        module
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Rc<Block>> {
        self.definitions.get(name)?.as_deref()?.as_ref().ok()
    }

    /// The files, and the blocks that were needed, that could not be read. Each has the reason.
    pub(crate) fn unread(&self) -> Vec<String> {
        let blocks = self.definitions.values().flatten().filter_map(LazyCell::get);
        let blocks = blocks.filter_map(|parsed| parsed.as_ref().err());
        BTreeSet::from_iter(self.unread_files.iter().chain(blocks)).into_iter().cloned().collect()
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    fn add(&mut self, name: String, block: impl FnOnce() -> Parsed + 'static) {
        let definition = Some(Definition::new(Box::new(block)));
        self.definitions.entry(name).and_modify(|first| *first = None).or_insert(definition);
    }

    /// Leaves each block whose header names it to be parsed when it is needed. The rest of the
    /// text comes back, on its own lines.
    fn define_lazily<'f>(&mut self, file: &'f Rc<TextFile>) -> Cow<'f, str> {
        let (text, mut rest) = (file.file.text(), String::new());
        let Some(blocks) = outline::blocks(text) else { return text.into() };
        for (header, range) in blocks {
            let Some(name) = header.split_first().and_then(|(kind, labels)| name_of(kind, labels))
            else {
                rest.push_str(&text[range]);
                continue;
            };
            rest.extend(text[range.clone()].matches('\n'));
            let file = file.clone();
            self.add(name.clone(), move || {
                let body = parse(&file.file.text()[range]).ok();
                let block = body.and_then(|body| body.into_blocks().next()).ok_or_else(|| {
                    format!("{name} in {}, which zoneplan cannot parse", file.file.name())
                })?;
                Ok(Block::new(block.body, None, 0))
            });
        }
        rest.into()
    }

    fn define(&mut self, block: structure::Block, file: Option<&Rc<TextFile>>) {
        let mut add = |name, block| self.add(name, || Ok(block));
        let (labels, start) =
            (Vec::from_iter(block.labels.iter().map(|it| it.as_str())), start(&block));
        let name = match block.ident.as_str() {
            "provider" => {
                let alias = block.body.get_attribute("alias").and_then(|it| it.value.as_str());
                Some(Vec::from_iter(["provider"].into_iter().chain(labels).chain(alias)).join("."))
            }
            "locals" => {
                for local in block.body.into_attributes() {
                    let origin = file.map(|file| Origin { file: file.clone(), offset: start });
                    let attributes = [("value".to_owned(), local.value)].into();
                    add(
                        format!("local.{}", local.key.as_str()),
                        Rc::new(Block { origin, attributes, blocks: Vec::new() }),
                    );
                }
                return;
            }
            kind => name_of(kind, &labels),
        };
        if let Some(name) = name {
            add(name, Block::new(block.body, file, start));
        }
    }
}

impl Block {
    /// Whether it has blocks of this type. A plan may show those as one argument.
    pub(crate) fn has_blocks(&self, name: &str) -> bool {
        self.blocks.iter().any(|(kind, label, _)| kind == name || label.as_deref() == Some(name))
    }

    fn new(body: structure::Body, file: Option<&Rc<TextFile>>, offset: usize) -> Rc<Self> {
        let origin = file.map(|file| Origin { file: file.clone(), offset });
        let mut block = Self { origin, ..Self::default() };
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => {
                    block.attributes.insert(attribute.key.as_str().to_owned(), attribute.value);
                }
                Structure::Block(inner) => {
                    let (label, start) =
                        (inner.labels.first().map(|it| it.as_str().to_owned()), start(&inner));
                    block.blocks.push((
                        inner.ident.as_str().to_owned(),
                        label,
                        Self::new(inner.body, file, start),
                    ));
                }
            }
        }
        Rc::new(block)
    }
}

/// What expressions call a block, if its header tells.
fn name_of(kind: &str, labels: &[&str]) -> Option<String> {
    let labels = labels.join(".");
    match kind {
        "resource" => Some(labels),
        "variable" => Some(format!("var.{labels}")),
        "data" | "module" | "output" => Some(format!("{kind}.{labels}")),
        _ => None,
    }
}

fn start(block: &structure::Block) -> usize {
    block.ident.span().map_or(0, |span| span.start)
}

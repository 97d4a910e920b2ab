//! The files of one module, parsed and indexed by the names that they define.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Structure};

use super::comments;
use super::text_file::{Origin, TextFile};
use crate::file::File;
use crate::ignores::Ignore;
use crate::limits::SOURCE_FILE_BYTES;

/// Enough for the parser at its own limit of nesting.
const PARSER_STACK: usize = 8 << 20;
/// Each that is joined costs one more parse of its file.
const JOINED_LINES: usize = 16;

#[derive(Default)]
pub(crate) struct Module {
    /// By names such as `var.a`, `local.a`, `output.a`, `module.a`, `provider.aws`, `aws_vpc.a` and
    /// `data.aws_vpc.a`. Unset for one that is defined again, as an override file does.
    definitions: HashMap<String, Option<Rc<Block>>>,
    /// Its `.tfvars` files, each with whether Terraform loads it unasked.
    pub(super) variable_files: Vec<(Rc<Block>, bool)>,
    /// Each file whose definitions are unknown, with the reason.
    pub(crate) unread: Vec<String>,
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
            match (parse(&file.file), extension) {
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
                    module.unread.push(format!("{}{why}", file.file.name()));
                }
            }
        }
        module.is_inexact = has_tofu || !module.unread.is_empty();
        // What was not read may stand in the place of any definition.
        if lacks_override || (has_tofu && !module.unread.is_empty()) {
            module.definitions.clear();
        }
        module
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Rc<Block>> {
        self.definitions.get(name)?.as_ref()
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str)
    }

    fn define(&mut self, block: structure::Block, file: Option<&Rc<TextFile>>) {
        let mut add = |name, block| {
            self.definitions.entry(name).and_modify(|first| *first = None).or_insert(Some(block));
        };
        let (labels, start) =
            (Vec::from_iter(block.labels.iter().map(|it| it.as_str())).join("."), start(&block));
        let name = match block.ident.as_str() {
            "resource" => labels,
            "variable" => format!("var.{labels}"),
            kind @ ("data" | "module" | "output") => format!("{kind}.{labels}"),
            "provider" => {
                match block.body.get_attribute("alias").and_then(|it| it.value.as_str()) {
                    Some(alias) => format!("provider.{labels}.{alias}"),
                    None => format!("provider.{labels}"),
                }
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
            _ => return,
        };
        add(name, Block::new(block.body, file, start));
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

fn start(block: &structure::Block) -> usize {
    block.ident.span().map_or(0, |span| span.start)
}

/// The reason follows the file's name. The parser's own message quotes the line, so it is dropped.
fn parse(file: &File) -> Result<structure::Body, String> {
    if file.name().ends_with(".json") {
        return Err(", which is JSON".to_owned());
    } else if file.text().len() > SOURCE_FILE_BYTES {
        return Err(format!(", which is larger than the limit of {SOURCE_FILE_BYTES} bytes"));
    }
    let (mut text, mut tries) = (Cow::Borrowed(file.text()), 0..=JOINED_LINES);
    loop {
        let parse = || hcl_edit::parser::parse_body(&text);
        let error = match stacker::maybe_grow(PARSER_STACK, 2 * PARSER_STACK, parse) {
            Ok(body) => return Ok(body),
            Err(error) => error.location().offset(),
        };
        let Some(end) = line_break_at(&text, error).filter(|_| tries.next().is_some()) else {
            let line = file.text().bytes().take(error).filter(|&byte| byte == b'\n').count() + 1;
            return Err(format!(", which zoneplan cannot parse at line {line}"));
        };
        text.to_mut().replace_range(end..=end, " ");
    }
}

/// The parser refuses a line break inside a `for` in braces, as Cloud Posse's modules have. That
/// means the same as a space, unless it ends a comment.
fn line_break_at(text: &str, offset: usize) -> Option<usize> {
    let before = text.get(..offset)?.trim_end();
    let end = text[before.len()..].find(|letter| !matches!(letter, ' ' | '\t'))? + before.len();
    let line = before.rsplit('\n').next()?;
    (text[end..].starts_with('\n') && !line.contains('#') && !line.contains("//")).then_some(end)
}

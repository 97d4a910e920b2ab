//! Helm's templates and kustomize's patches, which say what is wanted only once they are rendered.

use std::path::{Path, PathBuf};

use zoneplan_core::Rule;

use crate::file::{Renderer, Span};
use crate::source::join;
use crate::subject::ReadNotice;
use crate::yaml::{self, Diagnostics, Field};

const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
/// The kinds that hold node pools or bear on them.
const KINDS: [&str; 6] =
    ["NodePool", "EC2NodeClass", "AKSNodeClass", "NodeClass", "Shoot", "ClusterConfig"];

impl Renderer {
    pub(crate) fn notice(&self, span: Span) -> ReadNotice {
        let (cause, command, folder) = match self {
            Self::Helm(chart) => ("A chart's template is not read", "helm template", chart),
            Self::Kustomize(folder) => {
                ("A kustomization's patch is not read", "kustomize build", folder)
            }
        };
        // Helm would take `charts/web` for a chart of the repository `charts`.
        let folder = quoted(&Path::new(".").join(join(PathBuf::new(), folder)).to_string_lossy());
        ReadNotice::new(Rule::FormatNotRead, span, cause)
            .remedy(format!("Check what it renders with `{command} {folder} | zoneplan check -`"))
    }
}

/// One word of a shell's command.
fn quoted(word: &str) -> String {
    match word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

fn patches(kustomization: Field<'_>) -> impl Iterator<Item = Field<'_>> {
    PATCH_LISTS.into_iter().flat_map(move |key| kustomization.get(key).items())
}

/// The files that a kustomization's text names as patches, from its folder.
pub fn patch_files(kustomization: &str) -> Vec<PathBuf> {
    let (Ok(root), unrecorded) = (yaml::parse(kustomization), Diagnostics::default()) else {
        return Vec::new();
    };
    let paths = patches(Field::root(&root, &unrecorded))
        .filter_map(|it| it.peek().or(it.get("path").peek()));
    paths.map(|path| join(PathBuf::new(), Path::new(path))).collect()
}

/// The patches whose targets may be of any kind, each with the one name that it asks for, if any.
pub(crate) fn loose_patches(
    kustomization: Field<'_>,
) -> impl Iterator<Item = (Field<'_>, Option<&str>)> {
    let is_plain = |text: &&str| !text.contains(['*', '+', '|', '(', '[']);
    patches(kustomization).filter_map(move |patch| {
        let target = patch.get("target");
        let [kind, group, name] =
            ["kind", "group", "name"].map(|key| target.get(key).peek().filter(is_plain));
        let may_be_karpenters =
            group.is_none_or(|group| group.contains("karpenter") || group.starts_with("eks."));
        (target.is_present() && kind.is_none() && may_be_karpenters).then_some((patch, name))
    })
}

/// The first patch or replacement by which a kustomization itself changes a pool.
pub(crate) fn patch_of_a_pool(kustomization: Field<'_>) -> Option<Field<'_>> {
    let targets =
        kustomization.get("replacements").items().flat_map(|it| it.get("targets").items());
    patches(kustomization).chain(targets).find(|patch| {
        let mut selected =
            ["target", "select"].into_iter().filter_map(|key| patch.get(key).get("kind").peek());
        let inline = patch.peek().or(patch.get("patch").peek());
        selected.any(|kinds| {
            kinds.split(|it: char| !it.is_alphanumeric()).any(|kind| KINDS.contains(&kind))
        }) || inline
            .is_some_and(|text| KINDS.iter().any(|kind| text.contains(&format!("kind: {kind}"))))
    })
}

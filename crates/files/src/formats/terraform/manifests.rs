//! Karpenter's objects that a plan gives to Kubernetes.

use std::sync::Arc;

use zoneplan_core::Rule;

use super::context::Context;
use super::plan::{Resource, Side};
use crate::file::File;
use crate::subject::{Found, ReadNotice};

const MANIFEST: &str = "kubernetes_manifest";
const KUBECTL: &str = "kubectl_manifest";
const RELEASE: &str = "helm_release";

pub(super) const KINDS: &[&str] = &[MANIFEST, KUBECTL, RELEASE];

/// Text without one of these is none of Karpenter's, and is not parsed.
const GROUPS: [&str; 4] =
    ["karpenter.sh/v", "karpenter.k8s.aws/v", "karpenter.azure.com/v", "eks.amazonaws.com/v"];

/// Each object as a file of its own, and notices on what could not be read.
pub(super) fn read(context: Context<'_>) -> (Vec<Arc<File>>, Vec<Found>) {
    let (plan, mut objects, mut hidden) = (context.plan, Vec::new(), Vec::new());
    let kept = |kind| plan.managed(kind).filter(|resource| resource.at(Side::After).is_some());
    let secrets = plan.sensitive_texts();
    for resource in kept(MANIFEST).chain(kept(KUBECTL)) {
        match text(resource, Side::After) {
            Some(text) if !GROUPS.iter().any(|group| text.contains(group)) => {}
            // kubectl's provider copies the body without the marks on what is sensitive in it.
            Some(text)
                if resource.kind == MANIFEST || !secrets.iter().any(|it| text.contains(it)) =>
            {
                objects.push((resource, text));
            }
            _ => hidden.push(resource),
        }
    }
    let is_unchanged = |(resource, after): &(&Resource<'_>, String)| {
        text(resource, Side::Before).as_ref() == Some(after)
    };
    let keeps_classes = objects.iter().all(|it| it.1.contains("nodeClassRef") || is_unchanged(it));
    let files = objects.iter().map(|object @ (resource, text)| {
        let argument = if resource.kind == MANIFEST { "manifest" } else { "yaml_body" };
        let origin = context.body(resource).and_then(|body| body.origin_of(argument));
        let span = context
            .span(resource, origin.as_ref())
            .unchanged_if(keeps_classes && is_unchanged(object));
        Arc::new(File::within(span, text))
    });

    let notice = |rule, resource, cause| ReadNotice::new(rule, context.span(resource, None), cause);
    let hidden = hidden.first().map(|first| {
        let which = match hidden.len() {
            1 => "A manifest is".to_owned(),
            count => format!("{count} manifests are"),
        };
        let cause = format!(
            "{which} sensitive or known only after apply, so no NodePool or class there was checked"
        );
        notice(Rule::HiddenInPlan, *first, cause)
    });
    let releases = kept(RELEASE).filter(|release| has_node_pools(release)).map(|release| {
        let cause =
            "The NodePools of a Helm release are not read, so they were not checked".to_owned();
        notice(Rule::FormatNotRead, release, cause)
            .remedy("Pass what `helm template` prints for it")
    });
    (files.collect(), hidden.into_iter().chain(releases).map(Found::Notice).collect())
}

/// Unset if its kind is hidden. `yaml_body` itself is always sensitive.
fn text(resource: &Resource<'_>, side: Side) -> Option<String> {
    let values = resource.at(side)?;
    if resource.kind == KUBECTL {
        return values.get("yaml_body_parsed").text();
    }
    let manifest = values.get("manifest");
    manifest
        .object()
        .get("kind")
        .text()
        .and(manifest.to_json("${hidden}"))
        .map(|json| json.to_string())
}

fn has_node_pools(release: &Resource<'_>) -> bool {
    let values = release.latest();
    let texts = values.get("values").entries().into_iter().filter_map(|text| text.text());
    let names = values.blocks("set").filter_map(|set| set.get("name").text());
    // GKE's label and kinds of other groups have the word too.
    let all = texts.chain(names).collect::<String>().to_ascii_lowercase();
    let is_own = |text: &str| text.to_ascii_lowercase().contains("karpenter");
    let names_one = all.match_indices("nodepool").any(|(at, _)| !all[..at].ends_with(['/', '-']));
    names_one
        && (is_own(&all)
            || is_own(release.address)
            || values.get("chart").text().is_some_and(|it| is_own(&it)))
}

//! Karpenter's NodePools, each with its class from the same file or another.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use zoneplan_core::{
    FieldPath, Karpenter, KarpenterRequest, RequirementRequest, Rule, SubnetSelector, SubnetTags,
};

use super::defaults;
use crate::file::{Located, Span};
use crate::format::{Collector, Document, Format, Sink};
use crate::kind::ObjectKind;
use crate::position::Text;
use crate::subject::{Found, ReadNotice, Request, Subject, Target};
use crate::yaml::{Field, Spelling};

const KIND: ObjectKind = ObjectKind {
    api_version: "karpenter.sh/v1",
    kind: "NodePool",
    has_body: |root| root.get("spec").get("template").get("spec").get("nodeClassRef").is_present(),
};

/// Each Karpenter, with the group and the kind of its classes, and its cloud.
const CLASSES: [(Karpenter, &str, &str, &str); 3] = [
    (Karpenter::Aws, "karpenter.k8s.aws", "EC2NodeClass", "aws"),
    (Karpenter::AutoMode, "eks.amazonaws.com", "NodeClass", "aws"),
    (Karpenter::Aks, "karpenter.azure.com", "AKSNodeClass", "azure"),
];

pub(super) static FORMAT: Format = Format {
    name: "karpenter",
    description: "Karpenter's NodePool",
    node_pool_noun: "NodePool",
    telling_words: &["karpenter.sh/v1"],
    kind: Some(KIND),
    spelling: Spelling::Exact("Kubernetes"),
    start: |options| {
        Box::new(Reader { default_region: options.region.clone(), ..Reader::default() })
    },
};

#[derive(Default)]
struct Reader {
    default_region: Option<String>,
    pools: Vec<Pool>,
    classes: HashMap<(Karpenter, String), Vec<Class>>,
}

/// A NodePool that waits for its class.
struct Pool {
    name: Located,
    provider: Located,
    class: Located,
    region: Option<Located>,
    request: KarpenterRequest,
    spans: BTreeMap<FieldPath, Span>,
    document: Span,
}

struct Class {
    document: Span,
    /// Whether its image is Windows, and where it says so.
    image: Option<(bool, Span)>,
    subnets: Span,
    selectors: Vec<SubnetSelector>,
    zones: Vec<Located>,
    zone_ids: BTreeMap<String, String>,
}

impl Collector for Reader {
    fn claims(&self, document: Document<'_>) -> bool {
        KIND.matches(document.identity) || class_kind(document).is_some()
    }

    fn read(&mut self, document: Document<'_>, sink: &mut Sink) {
        let name = document.root.get("metadata").get("name").required();
        if let Some(karpenter) = class_kind(document) {
            self.classes.entry((karpenter, name.value)).or_default().push(Class::read(document));
        } else {
            match Pool::read(document, name) {
                Ok(pool) => self.pools.extend(Some(pool).filter(|_| !document.root.has_errors())),
                Err(notice) => sink.notice(notice),
            }
        }
    }

    fn finish(self: Box<Self>, sink: &mut Sink) {
        let Self { default_region, pools, classes } = *self;
        if pools.is_empty() {
            sink.found.extend(classes.values().flatten().map(|_| Found::Skipped));
        }
        for pool in pools {
            let namesakes = classes.get(&(pool.request.karpenter, pool.class.value.clone()));
            let class = nearest(&pool.document, namesakes.map_or(&[], Vec::as_slice));
            sink.subject(pool.with(class, default_region.as_deref()));
        }
    }
}

fn class_kind(document: Document<'_>) -> Option<Karpenter> {
    let identity = document.identity;
    let found = CLASSES.iter().find(|(_, group, kind, _)| {
        identity.group == *group && identity.kind.eq_ignore_ascii_case(kind)
    });
    found.map(|(karpenter, ..)| *karpenter)
}

/// Many classes are called `default`. The one in the same file is meant, or else the one in the
/// same folder, or else the only one.
fn nearest<'c>(pool: &Span, namesakes: &'c [Class]) -> Result<&'c Class, &'static str> {
    let own = Path::new(pool.file().name());
    let distance = |class: &Class| {
        let path = Path::new(class.document.file().name());
        (path != own, path.parent() != own.parent())
    };
    let least = namesakes.iter().map(distance).min().ok_or("is in none of the files")?;
    let mut nearest = namesakes.iter().filter(|class| distance(class) == least);
    nearest.next().filter(|_| nearest.next().is_none()).ok_or("is one of several of that name")
}

impl Pool {
    fn read(document: Document<'_>, name: Text) -> Result<Self, ReadNotice> {
        let (spec, template) =
            (document.root.get("spec"), document.root.get("spec").get("template"));
        let class = template.get("spec").get("nodeClassRef");
        // Before v1, the group was part of `apiVersion`.
        let group = class
            .get("group")
            .peek()
            .or(class.get("apiVersion").peek())
            .and_then(|group| group.split('/').next());
        let found = CLASSES.iter().find(|(_, known, kind, _)| {
            group.map_or_else(|| class.get("kind").is(kind), |group| group == *known)
        });
        let Some(&(karpenter, .., cloud)) = found else {
            let cause = format!(
                "NodePool {name} was not checked: its nodeClassRef is none of Karpenter on AWS, EKS Auto Mode and AKS"
            );
            return Err(ReadNotice::new(
                Rule::FormatNotRead,
                document.start.at(class.position),
                cause,
            ));
        };
        let mut request = KarpenterRequest::default();
        (request.name, request.karpenter) = (name.value.clone(), karpenter);
        let mut pool = Self {
            name: document.locate(name),
            provider: document.locate(Text::new(cloud, class.position)),
            class: document.locate(class.get("name").required()),
            region: None,
            request,
            spans: BTreeMap::new(),
            document: document.start.clone(),
        };
        for entry in template.get("spec").get("requirements").items() {
            let (key, values) =
                (entry.get("key").required(), entry.get("values").items().collect());
            let path = pool.require(
                key,
                entry.get("operator").required().value,
                values,
                entry.get("minValues").number(),
            );
            for (field, key) in
                [("operator", "operator"), ("values", "values"), ("min_values", "minValues")]
            {
                pool.spans.extend(
                    path.iter()
                        .map(|path| (path.key(field), document.start.at(entry.get(key).position))),
                );
            }
        }
        for (key, value) in template.get("metadata").get("labels").entries() {
            pool.require(key, "In".to_owned(), vec![value], None);
        }
        for (resource, amount) in spec.get("limits").entries() {
            if let Some(amount) = amount.optional().text() {
                let path = FieldPath::new("limits").index(pool.request.limits.len());
                pool.spans.insert(path, document.start.at(amount.position));
                pool.request.limits.push((resource.value, amount.value));
            }
        }
        Ok(pool)
    }

    /// Adds a requirement and gives its path, unless one of its values is a placeholder.
    fn require(
        &mut self,
        key: Text,
        operator: String,
        values: Vec<Field<'_>>,
        min_values: Option<u32>,
    ) -> Option<FieldPath> {
        // Bare metal has the empty string as its hypervisor.
        let read = |value: Field<'_>| {
            value
                .optional()
                .text()
                .or_else(|| (value.peek() == Some("")).then(|| Text::new("", value.position)))
        };
        let values: Vec<Text> = values.into_iter().map(read).collect::<Option<_>>()?;
        let path = FieldPath::new("requirements").index(self.request.requirements.len());
        self.spans.insert(path.clone(), self.document.at(key.position));
        for (index, value) in values.iter().enumerate() {
            self.spans.insert(path.key("values").index(index), self.document.at(value.position));
        }
        if operator.eq_ignore_ascii_case("In") && self.region.is_none() {
            let region = named_region(&key.value, &values);
            self.region =
                region.map(|value| Located { value, span: self.document.at(values[0].position) });
        }
        let mut requirement = RequirementRequest::default();
        (requirement.key, requirement.operator) = (key.value, operator);
        requirement.values = values.into_iter().map(|value| value.value).collect();
        requirement.min_values = min_values.unwrap_or(0);
        self.request.requirements.push(requirement);
        Some(path)
    }

    fn with(mut self, class: Result<&Class, &str>, default_region: Option<&str>) -> Subject {
        let mut notices = Vec::new();
        match class {
            Ok(class) => self.take(class),
            // EKS makes that class itself, and picks its image.
            Err(_)
                if self.request.karpenter == Karpenter::AutoMode
                    && self.class.value == "default" => {}
            Err(why) => {
                let cause = format!(
                    "NodePool {} was not checked against its class's image and subnets: {} {why}",
                    self.name, self.class
                );
                notices.push(ReadNotice::new(Rule::ClassNotFound, self.class.span.clone(), cause));
            }
        }
        let Self { name, provider, region, request, mut spans, document, .. } = self;
        let region = region.or_else(|| {
            Some(Located { value: default_region?.to_owned(), span: name.span.clone() })
        });
        spans.extend(region.iter().map(|region| (FieldPath::new("region"), region.span.clone())));
        let target = Target { provider, region, account: None, subscription: None };
        let request = Request::Karpenter(request);
        Subject {
            format: &FORMAT,
            name,
            target,
            request,
            document,
            notices,
            spans,
            zone_lists: BTreeMap::new(),
        }
    }

    fn take(&mut self, class: &Class) {
        let request = &mut self.request;
        request.is_windows = class.image.as_ref().map(|(is_windows, _)| *is_windows);
        request.subnets.clone_from(&class.selectors);
        request.subnet_zones = class.zones.iter().map(|zone| zone.value.clone()).collect();
        request.zone_ids.clone_from(&class.zone_ids);
        self.spans.insert(FieldPath::new("subnets"), class.subnets.clone());
        self.spans
            .extend(class.image.iter().map(|(_, span)| (FieldPath::new("image"), span.clone())));
        // A running class tells where the cluster is, whatever the requirements name.
        if let Some((zone, region)) =
            class.zones.first().and_then(|zone| Some((zone, defaults::aws_region_of(&zone.value)?)))
        {
            self.region = Some(Located { value: region.to_owned(), span: zone.span.clone() });
        }
    }
}

/// The region that a requirement's values are all in, if it is on the region or the zone.
fn named_region(key: &str, values: &[Text]) -> Option<String> {
    let region_of = |value: &'_ Text| match key.rsplit_once("kubernetes.io/")?.1 {
        "region" => Some(value.value.clone()),
        // On Azure, a zone is its region, a dash and a number.
        "zone" => match value.value.split_once('-')? {
            (region, number) if number.parse::<u8>().is_ok() => Some(region.to_owned()),
            _ => defaults::aws_region_of(&value.value).map(str::to_owned),
        },
        _ => None,
    };
    let mut regions = values.iter().filter_map(region_of);
    regions.next().filter(|first| regions.all(|other| other == *first))
}

impl Class {
    fn read(document: Document<'_>) -> Self {
        let spec = document.root.get("spec");
        let aliases = spec.get("amiSelectorTerms").items().map(|term| term.get("alias"));
        let families = aliases.chain([spec.get("amiFamily"), spec.get("imageFamily")]);
        let image = families
            .filter_map(|family| Some((family.peek()?.to_ascii_lowercase(), family.position)))
            .find(|(family, _)| family != "custom" && !family.contains(['$', '{']))
            .map(|(family, position)| (family.starts_with("windows"), document.start.at(position)));

        let (terms, mut zones, mut zone_ids) =
            (spec.get("subnetSelectorTerms"), Vec::new(), BTreeMap::new());
        for subnet in document.root.get("status").get("subnets").items() {
            let Some(zone) = subnet.get("zone").text() else { continue };
            zone_ids.extend(subnet.get("zoneID").text().map(|id| (zone.value.clone(), id.value)));
            zones.push(document.locate(zone));
        }
        let selectors = terms.items().map(selector).collect::<Option<_>>().unwrap_or_default();
        Self {
            document: document.start.clone(),
            image,
            subnets: document.start.at(terms.position),
            selectors,
            zones,
            zone_ids,
        }
    }
}

/// Unset if it holds a placeholder, as most examples do. Only a live cloud would need it.
fn selector(term: Field<'_>) -> Option<SubnetSelector> {
    let plain = |field: Field<'_>| {
        field.peek().filter(|text| !text.contains(['$', '{', '<'])).map(str::to_owned)
    };
    if term.get("id").is_present() {
        return Some(SubnetSelector::Id(plain(term.get("id"))?.parse().ok()?));
    }
    let tags = term
        .get("tags")
        .optional()
        .entries()
        .into_iter()
        .map(|(key, value)| Some((key.value, plain(value)?)));
    SubnetTags::new(tags.collect::<Option<_>>()?).ok().map(SubnetSelector::Tags)
}

//! Puts a cluster's subject together, so that each value's place is kept as it is read.

use std::collections::BTreeMap;

use zoneplan_core::{
    ClusterRequest, FieldPath, NodePoolRequest, PlannedSubnet, Platform, PodAddressing, PodNetwork,
    Rule, SubnetGroup,
};

use crate::edit::ZoneList;
use crate::file::{Located, Span};
use crate::format::{Collector, Document, Format, Sink};
use crate::position::{Position, Text};
use crate::subject::{ClusterCheck, Pin, ReadNotice, Request, Subject, Target};
use crate::yaml::Field;

/// The collector of a format in which one document is one cluster.
pub(crate) struct EachDocument {
    pub(crate) format: &'static Format,
    pub(crate) claims: fn(Document<'_>) -> bool,
    pub(crate) read: fn(Document<'_>) -> ClusterBuilder,
}

impl Collector for EachDocument {
    fn claims(&self, document: Document<'_>) -> bool {
        (self.claims)(document)
    }

    fn read(&mut self, document: Document<'_>, sink: &mut Sink) {
        sink.subject((self.read)(document).finish(self.format));
    }
}

/// A subnet as a file describes it.
pub(crate) struct Subnet {
    pub(crate) name: Text,
    pub(crate) zone: Option<Text>,
    pub(crate) id: Option<Text>,
    pub(crate) range: Option<Text>,
    pub(crate) group: Option<SubnetGroup>,
}

pub(crate) struct ClusterBuilder {
    pub(crate) request: ClusterRequest,
    pub(crate) replacements: BTreeMap<String, String>,
    pub(crate) target: Target,
    pub(crate) notices: Vec<ReadNotice>,
    name: Located,
    /// Where an EKS node group first asks for Windows.
    windows_image: Option<Span>,
    /// The document that positions are in.
    document: Span,
    spans: BTreeMap<FieldPath, Span>,
    zone_lists: BTreeMap<FieldPath, (ZoneList, Vec<Pin>)>,
}

impl ClusterBuilder {
    pub(crate) fn new(document: Span, [name, provider, region]: [Located; 3]) -> Self {
        let mut request = ClusterRequest::default();
        (request.id, request.region) = (name.value.clone(), region.value.clone());
        let spans = [("provider", &provider), ("region", &region)];
        Self {
            request,
            replacements: BTreeMap::new(),
            spans: spans.map(|(key, value)| (FieldPath::new(key), value.span.clone())).into(),
            target: Target { provider, region: Some(region), account: None, subscription: None },
            notices: Vec::new(),
            windows_image: None,
            name,
            document,
            zone_lists: BTreeMap::new(),
        }
    }

    /// Starts on the cluster that `document` describes, with its name, provider and region.
    pub(crate) fn of(document: Document<'_>, texts: [Text; 3]) -> Self {
        Self::new(document.start.clone(), texts.map(|text| document.locate(text)))
    }

    pub(crate) fn is_on(&self, provider: &str) -> bool {
        self.target.provider.value.eq_ignore_ascii_case(provider)
    }

    pub(crate) fn set_account(&mut self, account: Option<Text>) {
        self.target.account = account.map(|Text { value, position }| {
            self.mark(FieldPath::new("account"), position);
            Located { value, span: self.document.at(position) }
        });
    }

    /// Says where a field is written.
    pub(crate) fn locate(&mut self, field: FieldPath, span: Span) {
        self.spans.insert(field, span);
    }

    /// Says where in the cluster's own document a field is written.
    pub(crate) fn mark(&mut self, field: FieldPath, position: Position) {
        self.locate(field, self.document.at(position));
    }

    /// Where a field was marked, or else the nearest field around it.
    pub(crate) fn position(&self, field: &FieldPath) -> Position {
        field.ancestors().find_map(|field| self.spans.get(&field)?.position()).unwrap_or_default()
    }

    /// Gives `value` back, once it is marked as the place of the field `key` of `parent`.
    pub(crate) fn field<'t>(
        &mut self,
        parent: &FieldPath,
        key: &'static str,
        value: Field<'t>,
    ) -> Field<'t> {
        if value.is_present() {
            self.mark(parent.key(key), value.position);
        }
        value
    }

    /// The value for `field`, whose place is kept.
    pub(crate) fn text(&mut self, field: FieldPath, text: Text) -> String {
        self.mark(field, text.position);
        text.value
    }

    /// The values for a list. The list itself is taken to be where its first entry is.
    pub(crate) fn texts(&mut self, list: FieldPath, texts: Vec<Text>) -> Vec<String> {
        if let Some(first) = texts.first() {
            self.mark(list.clone(), first.position);
        }
        texts.into_iter().enumerate().map(|(at, text)| self.text(list.index(at), text)).collect()
    }

    /// The path of the node pool that is pushed next, and its start.
    pub(crate) fn node_pool(&mut self, name: Text) -> (FieldPath, NodePoolRequest) {
        let path = FieldPath::node_pool(self.request.existing.len());
        let mut node_pool = NodePoolRequest::default();
        node_pool.name = self.text(path.clone(), name);
        (path, node_pool)
    }

    pub(crate) fn add_subnet(&mut self, Subnet { name, zone, id, range, group }: Subnet) {
        let path = FieldPath::subnet(self.request.planned_subnets.len());
        let mut text = |key, text: Option<Text>| text.map(|text| self.text(path.key(key), text));
        let mut subnet = PlannedSubnet::default();
        subnet.zone = text("zone", zone).unwrap_or_default();
        subnet.id = text("id", id).unwrap_or_default();
        subnet.range = text("range", range).unwrap_or_default();
        (subnet.name, subnet.group) = (self.text(path, name), group);
        self.request.planned_subnets.push(subnet);
    }

    pub(crate) fn notice(&mut self, rule: Rule, position: Position, cause: &str, remedy: &str) {
        self.notices.push(ReadNotice::new(rule, self.document.at(position), cause).remedy(remedy));
    }

    /// Lets a list of zones be edited, unless one of `pins` holds a zone that would go.
    pub(crate) fn allow_edits(&mut self, field: FieldPath, list: ZoneList, pins: Vec<Pin>) {
        if !list.entries.is_empty() {
            self.zone_lists.insert(field, (list, pins));
        }
    }

    /// Takes note of an EKS node group's family of images, such as `WINDOWS_CORE_2022_x86_64`.
    pub(crate) fn note_eks_image(&mut self, family: &str, span: Span) {
        if family.to_ascii_lowercase().starts_with("windows") {
            self.windows_image.get_or_insert(span);
        }
    }

    pub(crate) fn span(&self, position: Position) -> Span {
        self.document.at(position)
    }

    pub(crate) fn finish(self, format: &'static Format) -> Subject {
        let (mut request, mut notices, windows_image) =
            (self.request, self.notices, self.windows_image);
        let Self { replacements, target, name, document, spans, zone_lists, .. } = self;
        // Windows nodes take far fewer addresses, and a cluster has one `pod_network` for all.
        if let Some(span) = windows_image.filter(|_| request.pod_network.addressing.is_some()) {
            request.pod_network = PodNetwork::default();
            let cause = "Windows nodes do not use the VPC CNI's settings, so this cluster's pods' addresses were not counted";
            notices.push(ReadNotice::new(Rule::ValueUnchecked, span, cause));
        }
        // A tool's reader names the VPC CNI wherever it is known to serve, so EKS's default is no guide.
        if request.tool.is_some() && request.platform == Some(Platform::Eks) {
            request.pod_network.addressing.get_or_insert(PodAddressing::Other);
        }
        if request.existing.is_empty() && request.pools.is_empty() {
            let noun = format.node_pool_noun;
            let cause = format!("The cluster has no {noun}s, so no machine type was checked");
            notices.push(ReadNotice::new(Rule::NoNodePools, name.span.clone(), cause));
        }
        let request = Request::Cluster(ClusterCheck { request, replacements });
        Subject { format, name, target, request, document, notices, spans, zone_lists }
    }
}

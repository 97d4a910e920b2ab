//! Puts a subject together, so that each value's place is kept as it is read.

use std::collections::BTreeMap;

use zoneplan_core::{
    ClusterRequest, Derived, FieldPath, NodePoolRequest, PlannedSubnet, Platform, PodAddressing,
    PodNetwork, Rule, SubnetGroup,
};

use crate::edit::ZoneList;
use crate::file::{Located, Span};
use crate::format::{Document, Format};
use crate::position::{Position, Text};
use crate::request::{ClusterCheck, Request};
use crate::subject::{Found, ReadNotice, Subject, Target};
use crate::template;
use crate::yaml::Field;

/// A cluster that is being read.
pub(crate) type ClusterBuilder = Subject<ClusterRequest>;

/// A subnet as a file describes it.
#[derive(Default)]
pub(crate) struct Subnet {
    pub(crate) name: Text,
    pub(crate) zone: Option<Text>,
    pub(crate) id: Option<Text>,
    pub(crate) range: Option<Text>,
    pub(crate) group: Option<SubnetGroup>,
}

impl<R: Default> Subject<R> {
    pub(crate) fn new(
        format: &'static Format,
        document: Span,
        name: Located,
        provider: Located,
    ) -> Self {
        let target = Target { provider, region: None, account: None, subscription: None };
        let (request, notices, spans, zone_lists) = Default::default();
        Self { format, name, target, request, document, notices, spans, zone_lists }
    }

    pub(crate) fn set_region(&mut self, region: Located) {
        self.locate(FieldPath::new("region"), region.span.clone());
        self.target.region = Some(region);
    }

    /// Says where a field is written.
    pub(crate) fn locate(&mut self, field: FieldPath, span: Span) {
        self.spans.insert(field, span);
    }

    /// Says where in its own document a field is written.
    pub(crate) fn mark(&mut self, field: FieldPath, position: Position) {
        self.locate(field, self.document.at(position));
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

    /// The finished subject, once `kind` has said what its request is.
    pub(crate) fn found(self, kind: impl FnOnce(R) -> Request) -> Found {
        let Self { format, name, target, request, document, notices, spans, zone_lists } = self;
        let request = kind(request);
        let subject =
            Subject { format, name, target, request, document, notices, spans, zone_lists };
        Found::Subject(Box::new(subject))
    }
}

impl ClusterBuilder {
    /// Starts on a cluster, with its name, provider and region.
    pub(crate) fn at(format: &'static Format, document: Span, values: [Located; 3]) -> Self {
        let [name, provider, region] = values;
        let mut cluster = Self::new(format, document, name, provider);
        cluster.request.derived = Derived::Everything;
        cluster.request.id.clone_from(&cluster.name.value);
        cluster.request.region.clone_from(&region.value);
        cluster.locate(FieldPath::new("provider"), cluster.target.provider.span.clone());
        cluster.set_region(region);
        cluster
    }

    /// The same for the cluster that `document` describes.
    pub(crate) fn of(format: &'static Format, document: Document<'_>, texts: [Text; 3]) -> Self {
        Self::at(format, document.start.clone(), texts.map(|text| document.start.locate(text)))
    }

    pub(crate) fn is_on(&self, provider: &str) -> bool {
        self.target.provider.value.eq_ignore_ascii_case(provider)
    }

    pub(crate) fn set_account(&mut self, account: Option<Text>) {
        if let Some(account) = account {
            self.mark(FieldPath::new("account"), account.position);
            self.target.account = Some(self.document.locate(account));
        }
    }

    /// The path of the node pool that is pushed next, and its start.
    pub(crate) fn node_pool(&mut self, name: Text) -> (FieldPath, NodePoolRequest) {
        let path = FieldPath::node_pool(self.request.existing.len());
        let mut node_pool = NodePoolRequest::default();
        node_pool.traits.has_made_up_name = template::has_placeholder(&name.value);
        node_pool.name = self.text(path.clone(), name);
        (path, node_pool)
    }

    pub(crate) fn add_subnet(&mut self, Subnet { name, zone, id, range, group }: Subnet) {
        let path = FieldPath::subnet(self.request.planned_subnets.len());
        let name = self.text(path.clone(), name);
        let [zone, id, range] = [("zone", zone), ("id", id), ("range", range)]
            .map(|(key, text)| text.map(|text| self.text(path.key(key), text)).unwrap_or_default());
        let subnet = PlannedSubnet { name, zone, id, range, group, ..PlannedSubnet::default() };
        self.request.planned_subnets.push(subnet);
    }

    /// The values for the zones of the node pool at `path`, whose list may then be edited.
    pub(crate) fn zones(&mut self, path: &FieldPath, list: ZoneList) -> Vec<String> {
        let zones = self.texts(path.key("zones"), list.entries.clone());
        self.allow_edits(path.key("zones"), list);
        zones
    }

    /// Lets a list of zones be edited, unless one of its pins holds a zone that would go.
    pub(crate) fn allow_edits(&mut self, field: FieldPath, list: ZoneList) {
        if !list.entries.is_empty() {
            self.zone_lists.insert(field, list);
        }
    }

    /// Windows nodes take far fewer addresses, and a cluster has one `pod_network` for all.
    pub(crate) fn note_windows(&mut self, image: Span) {
        if self.request.pod_network.addressing.is_some() {
            self.request.pod_network = PodNetwork::default();
            let cause = "Windows nodes do not use the VPC CNI's settings, so this cluster's pods' addresses were not counted";
            self.notices.push(ReadNotice::new(Rule::ValueUnchecked, image, cause));
        }
    }

    pub(crate) fn finish(self) -> Found {
        self.finish_with(BTreeMap::new())
    }

    pub(crate) fn finish_with(mut self, replacements: BTreeMap<String, String>) -> Found {
        self.note_if_empty();
        self.finish_even_if_empty(replacements)
    }

    pub(crate) fn note_if_empty(&mut self) {
        if self.request.existing.is_empty() && self.request.pools.is_empty() {
            let noun = self.format.node_pool_noun;
            let cause = format!("The cluster has no {noun}s, so no machine type was checked");
            self.notices.push(ReadNotice::new(Rule::NoNodePools, self.name.span.clone(), cause));
        }
    }

    /// For a reader that decides itself whether the cluster needs node pools.
    pub(crate) fn finish_even_if_empty(mut self, replacements: BTreeMap<String, String>) -> Found {
        let request = &mut self.request;
        // A tool's reader names the VPC CNI wherever it is known to serve, so EKS's default is no guide.
        if request.tool.is_some() && request.platform == Some(Platform::Eks) {
            request.pod_network.addressing.get_or_insert(PodAddressing::Other);
        }
        self.found(|request| Request::Cluster(ClusterCheck { request, replacements }))
    }
}

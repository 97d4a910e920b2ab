//! The API's calls, as its descriptor has them.

use std::sync::LazyLock;

use prost_reflect::{MessageDescriptor, MethodDescriptor};

use super::cost::Layout;
use crate::schema::{DESCRIPTORS, SERVICE};

// `Rpc`, which has a variant for each call, in the order of the descriptor.
tonic::include_proto!("rpc");

pub(super) struct Method {
    pub(super) rpc: Rpc,
    descriptor: MethodDescriptor,
    path: String,
    pub(super) request: MessageDescriptor,
    pub(super) layout: Layout,
    pub(super) answer: MessageDescriptor,
    /// The numbers of the fields `cluster` and its `id`, if the request has them.
    pub(super) cluster_id: Option<[u32; 2]>,
}

pub(super) static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    let service = DESCRIPTORS.get_service_by_name(SERVICE).expect("the API has its service");
    service.methods().zip(Rpc::ALL).map(|(descriptor, &rpc)| Method::new(rpc, descriptor)).collect()
});

impl Method {
    fn new(rpc: Rpc, descriptor: MethodDescriptor) -> Self {
        let (request, answer) = (descriptor.input(), descriptor.output());
        let cluster_id = request.get_field_by_name("cluster").and_then(|cluster| {
            Some([cluster.number(), cluster.kind().as_message()?.get_field_by_name("id")?.number()])
        });
        let path = format!("/{SERVICE}/{}", descriptor.name());
        Self { rpc, descriptor, path, layout: Layout::of(&request), request, answer, cluster_id }
    }

    pub(super) fn at(path: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.path == path)
    }

    pub(super) fn name(&self) -> &str {
        self.descriptor.name()
    }
}

//! Calls over gRPC, with the messages written and read as JSON.

use std::sync::LazyLock;

use prost::Message;
use prost::bytes::{Buf, BufMut, Bytes};
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde_json::Value;
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic_types::pb;

use crate::harness::{Server, channel};

static API: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let mut pool = DescriptorPool::global();
    let own: &[u8] = tonic::include_file_descriptor_set!("descriptors");
    for set in [own, pb::FILE_DESCRIPTOR_SET] {
        pool.decode_file_descriptor_set(set).unwrap();
    }
    pool
});

impl Server {
    /// The answer has its empty fields spelt out, in camel case.
    pub(crate) async fn call(&self, method: &str, request: Value) -> Result<Value, Status> {
        call(channel(&self.address), method, request).await
    }
}

pub(crate) async fn call(channel: Channel, method: &str, request: Value) -> Result<Value, Status> {
    let path = format!("/zoneplan.v1.PlannerService/{method}").parse().unwrap();
    let mut client = tonic::client::Grpc::new(channel).max_decoding_message_size(usize::MAX);
    client.ready().await.unwrap();
    let request = tonic::Request::new(encode(method, request));
    let answer = client.unary(request, path, Raw).await?;
    Ok(decode(&format!("zoneplan.v1.{method}Response"), answer.get_ref()))
}

/// The problems in a refusal's details.
pub(crate) fn problems(status: &Status) -> Vec<Value> {
    let details = pb::Status::decode(status.details()).unwrap().details;
    let problems = details.iter().filter(|detail| detail.type_url.ends_with("zoneplan.v1.Problem"));
    problems.map(|detail| decode("zoneplan.v1.Problem", &detail.value)).collect()
}

pub(crate) fn methods() -> Vec<String> {
    let service = API.get_service_by_name("zoneplan.v1.PlannerService").unwrap();
    service.methods().map(|method| method.name().to_owned()).collect()
}

pub(crate) fn has_field(method: &str, field: &str) -> bool {
    request_of(method).get_field_by_name(field).is_some()
}

fn request_of(method: &str) -> MessageDescriptor {
    API.get_message_by_name(&format!("zoneplan.v1.{method}Request")).unwrap()
}

pub(crate) fn encode(method: &str, request: Value) -> Vec<u8> {
    DynamicMessage::deserialize(request_of(method), request).unwrap().encode_to_vec()
}

/// A message of this full name.
pub(crate) fn decode(name: &str, bytes: &[u8]) -> Value {
    let options = SerializeOptions::new().skip_default_fields(false);
    let message = DynamicMessage::decode(API.get_message_by_name(name).unwrap(), bytes).unwrap();
    message.serialize_with_options(serde_json::value::Serializer, &options).unwrap()
}

struct Raw;

impl Codec for Raw {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, item: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

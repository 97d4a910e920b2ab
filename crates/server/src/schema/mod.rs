//! The API's descriptors, and its messages as JSON by them.

mod encoder;

use std::sync::LazyLock;

pub(crate) use encoder::{Encoder, Scalar, Shape, Slot, unknown_field};
use prost_reflect::{
    DescriptorPool, DynamicMessage, Kind, MessageDescriptor, MethodDescriptor, SerializeOptions,
};
use serde_json::Value;

pub(crate) const SERVICE: &str = "zoneplan.v1.PlannerService";

/// The API's own, and those of the health check and of errors' details.
pub(crate) const DESCRIPTOR_SETS: [&[u8]; 3] = [
    tonic::include_file_descriptor_set!("descriptors"),
    tonic_health::pb::FILE_DESCRIPTOR_SET,
    tonic_types::pb::FILE_DESCRIPTOR_SET,
];

pub(crate) static DESCRIPTORS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    // The global pool starts with the well-known types, which the sets import.
    let mut pool = DescriptorPool::global();
    for set in DESCRIPTOR_SETS {
        pool.decode_file_descriptor_set(set).expect("the build wrote the descriptors");
    }
    pool
});

pub(crate) static METHODS: LazyLock<Vec<MethodDescriptor>> = LazyLock::new(|| {
    DESCRIPTORS.get_service_by_name(SERVICE).expect("the API has its service").methods().collect()
});

pub(crate) fn descriptor<M: prost::Name>() -> MessageDescriptor {
    DESCRIPTORS.get_message_by_name(&M::full_name()).expect("the API has this message")
}

/// JSON writes these in forms of their own, such as a time as text.
pub(crate) fn is_well_known(message: &MessageDescriptor) -> bool {
    message.package_name() == "google.protobuf"
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EmptyFields {
    LeftOut,
    /// As `""`, `0`, `false`, `[]` and `{}`, or as `null` for a field that may be unset.
    SpeltOut,
}

/// A `Value` sorts the keys of maps, which would otherwise come in another order each time.
pub(crate) fn to_json(
    descriptor: &MessageDescriptor,
    encoded: &[u8],
    empty: EmptyFields,
) -> serde_json::Result<Value> {
    let options = SerializeOptions::new().skip_default_fields(empty == EmptyFields::LeftOut);
    let mut json = DynamicMessage::decode(descriptor.clone(), encoded)
        .map_err(<serde_json::Error as serde::ser::Error>::custom)?
        .serialize_with_options(serde_json::value::Serializer, &options)?;
    complete(&mut json, descriptor, empty);
    Ok(json)
}

/// Adds the unset fields, which prost-reflect always leaves out.
fn complete(json: &mut Value, descriptor: &MessageDescriptor, empty: EmptyFields) {
    if is_well_known(descriptor) {
        return make_counts_whole(json);
    }
    let Value::Object(fields) = json else { return };
    for field in descriptor.fields() {
        match (fields.get_mut(field.json_name()), field.kind()) {
            (None, _) if empty == EmptyFields::SpeltOut => {
                fields.insert(field.json_name().to_owned(), Value::Null);
            }
            (Some(Value::Object(entries)), Kind::Message(entry)) if field.is_map() => {
                if let Kind::Message(inner) = entry.map_entry_value_field().kind() {
                    entries.values_mut().for_each(|value| complete(value, &inner, empty));
                }
            }
            (Some(Value::Array(items)), Kind::Message(inner)) => {
                items.iter_mut().for_each(|item| complete(item, &inner, empty));
            }
            (Some(value), Kind::Message(inner)) => complete(value, &inner, empty),
            _ => {}
        }
    }
}

/// A Struct has only floats, and Kubernetes refuses `1.0` for a count.
fn make_counts_whole(json: &mut Value) {
    match json {
        Value::Object(fields) => fields.values_mut().for_each(make_counts_whole),
        Value::Array(items) => items.iter_mut().for_each(make_counts_whole),
        _ => {
            if let Some(count) = json.as_f64().filter(|&float| float as i64 as f64 == float) {
                *json = (count as i64).into();
            }
        }
    }
}

//! Compiles the API with protox, so that nobody needs protoc.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

const API: &str = "zoneplan/v1/planner.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let descriptors = protox::compile([API], ["proto"])?;
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    let api = descriptors.file.iter().find(|it| it.name() == API).ok_or("the API is missing")?;
    fs::write(out.join("builders.rs"), builders(api))?;
    let mut config = tonic_prost_build::Config::new();
    config.enable_type_names();
    tonic_prost_build::configure()
        // Ordered maps, so that equal answers are equal bytes.
        .btree_map(".")
        .type_attribute(".", "#[non_exhaustive]")
        .build_server(cfg!(feature = "server"))
        .compile_fds_with_config(descriptors, config)?;
    Ok(())
}

/// A `with_*` method for each field of the API, whose messages have no literals outside it.
fn builders(api: &FileDescriptorProto) -> String {
    let block = |message: &DescriptorProto| {
        let methods: String = message.field.iter().map(|field| builder(message, field)).collect();
        format!("impl {} {{\n{methods}}}\n", message.name())
    };
    api.message_type.iter().map(block).collect()
}

fn builder(message: &DescriptorProto, field: &FieldDescriptorProto) -> String {
    let (name, item) = (field.name(), rust_type(field));
    let map_entry = message.nested_type.iter().find(|entry| entry.name() == item);
    let (parameter, value) = match (map_entry, field.label(), field.r#type()) {
        (Some(entry), ..) => (
            format!(
                "impl IntoIterator<Item = (impl Into<String>, impl Into<{}>)>",
                rust_type(&entry.field[1])
            ),
            "value.into_iter().map(|(key, value)| (key.into(), value.into())).collect()",
        ),
        (_, Label::Repeated, _) => (
            format!("impl IntoIterator<Item = impl Into<{item}>>"),
            "value.into_iter().map(Into::into).collect()",
        ),
        _ if field.proto3_optional() => (item, "Some(value)"),
        (.., Type::Message) => (format!("impl Into<{item}>"), "Some(value.into())"),
        (.., Type::String) => (format!("impl Into<{item}>"), "value.into()"),
        (.., Type::Enum) => (item, "value.into()"),
        _ => (item, "value"),
    };
    format!(
        "/// Sets `{name}`.\n#[must_use]\n\
         pub fn with_{name}(mut self, value: {parameter}) -> Self {{ self.r#{name} = {value}; self }}\n"
    )
}

fn rust_type(field: &FieldDescriptorProto) -> String {
    match (field.r#type(), field.type_name().rsplit_once('.')) {
        (Type::String, _) => "String".to_owned(),
        (Type::Bool, _) => "bool".to_owned(),
        (Type::Double, _) => "f64".to_owned(),
        (Type::Uint32, _) => "u32".to_owned(),
        (_, Some((".google.protobuf", name))) => format!("prost_types::{name}"),
        (_, Some((_, name))) => name.to_owned(),
        (other, None) => panic!("{} is the first field of type {other:?}", field.name()),
    }
}

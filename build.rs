//! Compiles the API with protox, so that nobody needs protoc.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let descriptors = protox::compile(["zoneplan/v1/planner.proto"], ["proto"])?;
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    // Ordered maps, so that equal answers are equal bytes.
    tonic_prost_build::configure()
        .btree_map(".")
        .build_server(false)
        .compile_fds(descriptors.clone())?;

    // The server's half is private, and decodes with a codec of its own.
    fs::create_dir_all(out.join("server"))?;
    tonic_prost_build::configure()
        .out_dir(out.join("server"))
        .extern_path(".zoneplan.v1", "crate::v1")
        .codec_path("crate::grpc::codec::BoundedCodec")
        .build_client(false)
        .compile_fds(descriptors)?;
    Ok(())
}

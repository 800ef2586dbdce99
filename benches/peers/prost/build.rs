//! Generates structs for the workloads' types.

fn main() {
    let files =
        ["protobuf/saved_model", "example/example", "util/event"].map(|name| format!("tensorflow/core/{name}.proto"));
    let set = protox::compile(files, ["../../../proto"]).unwrap();
    prost_build::Config::new().bytes(["."]).include_file("all.rs").compile_fds(set).unwrap();
}

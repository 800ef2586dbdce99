//! Times prost's generated code, with bytes fields that alias the input, and stock prost-reflect's text and JSON.

#[allow(dead_code)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/all.rs"));
}
#[path = "../../../codecs/harness.rs"]
mod harness;

use generated::tensorflow::{Event, Example, GraphDef, SavedModel};
use harness::Workload;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};

fn time<M: Message + Default>(workload: &Workload) {
    workload.time("parse", "prost", Clone::clone, |record| M::decode(record.clone()).unwrap());
    workload.time("encode", "prost", |record| M::decode(record.clone()).unwrap(), M::encode_to_vec);
}

fn time_reflection(workload: &Workload, pool: &DescriptorPool) {
    const WHO: &str = "prost-reflect";
    let descriptor = pool.get_message_by_name(workload.type_name).unwrap();
    let decode = |record: &prost::bytes::Bytes| DynamicMessage::decode(descriptor.clone(), record.clone()).unwrap();
    workload.time("to_text", WHO, Clone::clone, |record| decode(record).to_text_format());
    workload.time("to_json", WHO, Clone::clone, |record| serde_json::to_vec(&decode(record)).unwrap());
    // Its own text, on one line and with `[1, 2]` lists, is shorter than protoc's, which the others read.
    let as_text = |record: &prost::bytes::Bytes| decode(record).to_text_format();
    let parse = |text: &String| DynamicMessage::parse_text_format(descriptor.clone(), text).unwrap().encode_to_vec();
    workload.time("from_text", WHO, as_text, parse);
}

fn main() {
    let pool = DescriptorPool::decode(&include_bytes!("../../../../descriptors/tensorflow-2.22.binpb")[..]).unwrap();
    for workload in Workload::all() {
        time_reflection(&workload, &pool);
        match workload.name {
            "saved_model" => time::<SavedModel>(&workload),
            "frozen_graph" => time::<GraphDef>(&workload),
            "events" => time::<Event>(&workload),
            _ => time::<Example>(&workload),
        }
    }
}

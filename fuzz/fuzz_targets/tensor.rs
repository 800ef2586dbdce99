//! A `TensorProto`.
#![no_main]

use tfreflect::Document;
use tfreflect::tf::tensor::Tensor;
use tfreflect_fuzz::{TENSORFLOW, accepted};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(proto) = Document::parse(&TENSORFLOW.message("tensorflow.TensorProto").unwrap(), input.to_vec()) else {
        return;
    };
    let Some(tensor) = accepted(Tensor::from_proto(proto.view())) else { return };
    let _ = (tensor.to_string(), tensor.statistics());
    accepted(tensor.write_npy(std::io::sink()));
    assert!(Tensor::from_proto(tensor.to_proto(&TENSORFLOW).unwrap().view()).unwrap() == tensor);
});

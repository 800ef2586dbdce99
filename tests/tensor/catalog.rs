//! Finding and exporting tensors.

use std::io::{Cursor, Read};

use safetensors::{Dtype, SafeTensors};
use tfreflect::half::bf16;
use tfreflect::tf::catalog::Catalog;
use tfreflect::tf::tensor::Tensor;
use tfreflect::{Document, ErrorKind, Limit, Limits};

use crate::support::ty;

fn constant(name: &str, value: i32) -> String {
    format!(
        "{{ name: '{name}' op: 'Const' attr {{ key: 'value' value {{ tensor {{ dtype: DT_INT32 int_val: {value} }} }} }} }}"
    )
}

#[test]
fn constants_in_functions_count_and_have_ids_of_their_own() {
    let function = |name, nodes: &str| format!("function {{ signature {{ name: '{name}' }} node_def [{nodes}] }}");
    let (f, g) =
        (function("f", &format!("{}, {}", constant("c", 3), constant("only", 4))), function("g", &constant("c", 5)));
    let text = format!("node [{}, {}] library {{ {f} {g} }}", constant("a", 1), constant("a", 2));
    let (graph, mut catalog) = (Document::parse_text(&ty("GraphDef"), text).unwrap(), Catalog::new());
    assert!(catalog.add_message(graph.view()).is_empty());
    assert_eq!(
        catalog.entries().iter().map(|entry| entry.id()).collect::<Vec<_>>(),
        ["a", "a#2", "c@f", "only@f", "c@g"]
    );
    let value = |name| catalog.find(name).unwrap().read().unwrap().to_string();
    assert_eq!(["a", "a#2", "c@f", "only", "only:0", "c@g"].map(value), ["1", "2", "3", "4", "4", "5"]);
    assert_eq!(catalog.find("c").unwrap_err().hint(), Some("name one in full, such as `c@f` or `c@g`"));
    assert_eq!(catalog.find("onyl").unwrap_err().hint(), Some("did you mean `only`?"));
    let location = catalog.find("c@g").unwrap().location().unwrap();
    assert_eq!(graph.view().get::<i32>(format!("{location}.int_val[0]").as_str()).unwrap(), 5);
}

#[test]
fn other_messages_give_their_tensors_by_location() {
    let text = "inputs { key: 'x' value { dtype: DT_BOOL } } inputs { key: 'y' value {} }";
    let (request, mut catalog) = (Document::parse_text(&ty("PredictRequest"), text).unwrap(), Catalog::new());
    let remarks = catalog.add_message(request.view());
    assert_eq!(remarks.iter().next().unwrap().text(), r#"left out `inputs["y"]`: the tensor has no dtype"#);
    assert_eq!(format!("{:?}", catalog.entries()), r#"["inputs[\"x\"]" bool []]"#);
}

#[test]
fn npy_is_what_numpy_writes() {
    let mut file = Vec::new();
    let _ = Tensor::new(&[2], &[1.5, -2.0].map(bf16::from_f32)).unwrap().write_npy(&mut file).unwrap();
    let header = format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }");
    assert_eq!(file, [b"\x93NUMPY\x01\x00v\x00", header.as_bytes(), b"\0\0\xc0\x3f\0\0\0\xc0"].concat());
}

#[test]
fn strings_are_padded_within_the_limit_and_a_loss_is_remarked_on() {
    let (strings, mut file) = (Tensor::from_strings(&[2], ["abc", "d\0"]).unwrap(), Vec::new());
    assert_eq!(strings.write_npy(&mut file).unwrap().iter().len(), 1);
    assert!(file.ends_with(b"\nabcd\0\0"));
    let mut catalog = Catalog::new().with_limits(Limits::new().with_max_expansion(5));
    catalog.add_tensor("strings", strings);
    assert_eq!(catalog.write_npz(Vec::new()).unwrap_err().kind(), ErrorKind::Limit(Limit::Expansion));
}

#[test]
fn no_name_leads_out_of_an_unpacked_npz() {
    let mut catalog = Catalog::new();
    for (value, name) in ["dense/kernel", "../up", "__/up", "/root", r"C:\x", "a\nb"].into_iter().enumerate() {
        catalog.add_tensor(name, Tensor::new(&[], &[value as u8]).unwrap());
    }
    let mut file = Vec::new();
    assert_eq!(catalog.write_npz(&mut file).unwrap().iter().len(), 4);
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    for (value, name) in ["dense/kernel", "__/up#6", "__/up", "_/root", "C__x", "a_b"].into_iter().enumerate() {
        let mut member = Vec::new();
        archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut member).unwrap();
        assert_eq!(member.last(), Some(&(value as u8)));
    }
}

#[test]
fn safetensors_holds_the_numbers_and_remarks_on_the_rest() {
    let mut catalog = Catalog::new();
    catalog.add_tensor("\"odd\"\n", Tensor::new(&[3], &[1u8, 2, 3]).unwrap());
    catalog.add_tensor("__metadata__", Tensor::new(&[1, 1], &[bf16::from_f32(1.5)]).unwrap());
    catalog.add_tensor("words", Tensor::from_strings(&[], ["x"]).unwrap());
    let mut file = Vec::new();
    let remarks = catalog.write_safetensors(&mut file).unwrap();
    assert_eq!(
        remarks.iter().next().unwrap().text(),
        "left out `words`: safetensors has nothing to hold a string tensor"
    );
    let read = SafeTensors::deserialize(&file).unwrap();
    let widened = read.tensor("_metadata_").unwrap();
    assert_eq!(
        (widened.dtype(), widened.shape(), widened.data()),
        (Dtype::F32, &[1, 1][..], &1.5f32.to_le_bytes()[..])
    );
    assert_eq!((read.len(), read.tensor("\"odd\"\n").unwrap().data()), (2, &[1, 2, 3][..]));
}

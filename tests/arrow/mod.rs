//! Messages as Arrow columns, and the way back.

mod back;
#[cfg(feature = "cli")]
mod command;
mod features;
mod messages;
mod plain;
mod reading;
mod tables;

use tfreflect::arrow::BatchOptions;
use tfreflect::arrow::arrow_array::cast::AsArray;
use tfreflect::arrow::arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt32Type, UInt64Type};
use tfreflect::arrow::arrow_array::{Array, RecordBatch};
use tfreflect::arrow::arrow_schema::DataType;
use tfreflect::tf::example::Spec;
use tfreflect::{Document, Result};

/// An Example from pairs of a name and a feature in text format. A name may come twice.
fn example(features: &[(&str, &str)]) -> Document {
    let entry = |(name, value): &(&str, &str)| {
        let text = format!("features {{ feature {{ key: {name:?} value {{ {value} }} }} }}");
        Document::parse_text(&crate::support::ty("Example"), text).unwrap().view().encode()
    };
    Document::parse(&crate::support::ty("Example"), features.iter().flat_map(entry).collect::<Vec<u8>>()).unwrap()
}

fn batch_of(options: &BatchOptions, records: &[Document]) -> Result<RecordBatch> {
    let (ty, mut spec) = (records[0].message_type(), Spec::new());
    if options.infers(&ty) {
        records.iter().try_for_each(|record| spec.add(record.view()))?;
    }
    let mut builder = options.clone().with_spec(spec).builder(&ty)?;
    records.iter().try_for_each(|record| builder.append(record.view()))?;
    builder.finish()
}

/// Each column as `name: cell, cell`.
fn columns(batch: &RecordBatch) -> Vec<String> {
    let names = batch.schema_ref().fields().iter().map(|field| field.name());
    names.zip(batch.columns()).map(|(name, column)| format!("{name}: {}", cells(column))).collect()
}

fn cells(array: &dyn Array) -> String {
    (0..array.len()).map(|at| cell(array, at)).collect::<Vec<_>>().join(", ")
}

fn cell(array: &dyn Array, at: usize) -> String {
    match array.data_type() {
        _ if array.logical_nulls().is_some_and(|nulls| nulls.is_null(at)) => "null".to_owned(),
        DataType::Boolean => array.as_boolean().value(at).to_string(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(at).to_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(at).to_string(),
        DataType::UInt32 => array.as_primitive::<UInt32Type>().value(at).to_string(),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().value(at).to_string(),
        DataType::Float32 => format!("{:?}", array.as_primitive::<Float32Type>().value(at)),
        DataType::Float64 => format!("{:?}", array.as_primitive::<Float64Type>().value(at)),
        DataType::Utf8 => format!("'{}'", array.as_string::<i32>().value(at)),
        DataType::Binary => format!("b'{}'", array.as_binary::<i32>().value(at).escape_ascii()),
        DataType::List(_) => format!("[{}]", cells(&array.as_list::<i32>().value(at))),
        DataType::Map(..) => format!("map[{}]", cells(&array.as_map().value(at))),
        DataType::Struct(fields) => {
            let children = fields.iter().zip(array.as_struct().columns());
            let members = children.map(|(field, child)| format!("{}: {}", field.name(), cell(child, at)));
            format!("{{{}}}", members.filter(|member| !member.ends_with(": null")).collect::<Vec<_>>().join(", "))
        }
        other => panic!("no column should be {other}"),
    }
}

fn records(fixture: &str) -> Vec<Document> {
    tfreflect::input::open(crate::support::fixture(fixture)).unwrap().collect::<Result<_>>().unwrap()
}

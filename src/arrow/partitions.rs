//! Hive's partitions: folders named `key=value`, which stand for columns that the tables inside do not hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, Int64Array, NullArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema, SchemaRef};
use percent_encoding::percent_decode;

use super::from_arrow;
use super::shards::{TableFolder, is_hidden};
use crate::error::{Advice, Result};
use crate::location::Quoted;
use crate::remark::{Remark, RemarkKind};
use crate::storage::{FileSystem, folder_of};

const NULL: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// One table of a dataset.
pub(super) struct Part {
    pub(super) path: PathBuf,
    /// The file or folder that was named, and that led to it.
    named: PathBuf,
    /// What the folders between the two say.
    columns: BTreeMap<String, PartitionValue>,
}

enum PartitionValue {
    Null,
    Integer(i32),
    Bytes(Vec<u8>),
}

/// The key and the value in the name of `folder`, if it is a partition. Both have `%XX` escapes.
pub(super) fn partition_of(folder: &Path) -> Option<(String, Vec<u8>)> {
    let name = folder.file_name()?.as_encoded_bytes();
    let at = name.iter().position(|&byte| byte == b'=').filter(|&at| at > 0)?;
    Some((percent_decode(&name[..at]).decode_utf8_lossy().into_owned(), percent_decode(&name[at + 1..]).collect()))
}

/// The tables that some files and folders stand for. As in pyarrow, a key's values are integers if all fit 32 bits.
pub(super) fn parts(files: &FileSystem, paths: &[PathBuf]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for named in paths {
        let tables =
            if files.is_folder(named) { TableFolder::new(named).tables_in(files)? } else { vec![named.clone()] };
        for path in tables {
            let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(named) && folder != named);
            let mut columns = BTreeMap::new();
            for (key, value) in folders.filter_map(partition_of) {
                columns.entry(key).or_insert(if value == NULL {
                    PartitionValue::Null
                } else {
                    PartitionValue::Bytes(value)
                });
            }
            parts.push(Part { path, named: named.clone(), columns });
        }
    }
    let mut text_keys = BTreeSet::new();
    for (key, value) in parts.iter().flat_map(|part| &part.columns) {
        if matches!(value, PartitionValue::Bytes(_)) && value.as_integer().is_none() {
            text_keys.insert(key.clone());
        }
    }
    for (key, value) in parts.iter_mut().flat_map(|part| &mut part.columns) {
        if let Some(integer) = value.as_integer().filter(|_| !text_keys.contains(key)) {
            *value = PartitionValue::Integer(integer);
        }
    }
    Ok(parts)
}

impl PartitionValue {
    fn as_integer(&self) -> Option<i32> {
        match self {
            PartitionValue::Bytes(digits) if !digits.starts_with(b"+") => str::from_utf8(digits).ok()?.parse().ok(),
            _ => None,
        }
    }

    fn repeated(&self, rows: usize) -> ArrayRef {
        match self {
            PartitionValue::Null => Arc::new(NullArray::new(rows)),
            PartitionValue::Integer(value) => Arc::new(Int64Array::from_value((*value).into(), rows)),
            PartitionValue::Bytes(value) => Arc::new(BinaryArray::from_iter_values(std::iter::repeat_n(value, rows))),
        }
    }
}

impl Part {
    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    /// The schema of what [`Part::complete`] gives.
    pub(super) fn complete_schema(&self, schema: &Schema, picked: Option<&[String]>) -> SchemaRef {
        let mut fields = schema.fields().to_vec();
        for (key, value) in self.added(schema, picked) {
            fields.push(Arc::new(Field::new(key, value.repeated(0).data_type().clone(), true)));
        }
        Arc::new(Schema::new(fields))
    }

    /// `batch` with the partitions' columns, or those of them that are `picked`.
    pub(super) fn complete(&self, batch: &RecordBatch, picked: Option<&[String]>) -> Result<RecordBatch> {
        let mut arrays = batch.columns().to_vec();
        arrays.extend(self.added(batch.schema_ref(), picked).map(|(_, value)| value.repeated(batch.num_rows())));
        let schema = self.complete_schema(batch.schema_ref(), picked);
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        RecordBatch::try_new_with_options(schema, arrays, &options).map_err(from_arrow)
    }

    /// Where the table has a column of a key's name, that one counts.
    fn added(&self, schema: &Schema, picked: Option<&[String]>) -> impl Iterator<Item = (&String, &PartitionValue)> {
        let is_added = move |key| picked.is_none_or(|picked| picked.contains(key));
        self.columns.iter().filter(move |(key, _)| schema.column_with_name(key).is_none() && is_added(key))
    }

    /// What to say of a table that was found in a folder, where other readers would pass it over.
    pub(super) fn doubt(&self) -> Option<Remark> {
        (self.named != self.path && is_hidden(&self.path)).then(|| {
            let text = format!("{} is read too, though pyarrow and Spark skip such a name", self.path.display());
            Remark::new(RemarkKind::Doubt, text)
        })
    }

    /// What to say of the partitions at and above what was named, whose columns are not among those of `schema`.
    pub(super) fn lost_columns(&self, schema: &Schema) -> Vec<Remark> {
        let innermost = if self.named == self.path { self.path.parent() } else { Some(&*self.named) };
        let mut keys = Vec::new();
        let mut root = Path::new(".");
        for folder in innermost.into_iter().flat_map(Path::ancestors) {
            if let Some((key, _)) = partition_of(folder) {
                keys.push(key);
                root = folder_of(folder);
            }
        }
        keys.retain(|key| schema.column_with_name(key).is_none());
        let remark = |key: &String| {
            let text =
                format!("the column {} is left out, since only the folders' names hold it", Quoted(key.as_bytes()));
            Remark::new(RemarkKind::Skipped, text)
                .with_advice(Advice::Text(format!("name the folder {}", root.display())))
        };
        keys.iter().rev().map(remark).collect()
    }
}

//! Which columns a stream of messages gets, and filling them.

use std::fmt;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field as ArrowField, FieldRef, Fields, Schema, SchemaRef};

use super::column::Column;
use super::features::{self, Router, sequences_in};
use super::{SEQUENCE_COLUMN, from_arrow, messages};
use crate::error::{Error, Result};
use crate::remark::Remarks;
use crate::schema::MessageType;
use crate::tf::example::{Example, Spec};
use crate::view::View;

/// How messages become columns.
#[derive(Clone, Debug)]
pub struct Options {
    columns: Option<Vec<String>>,
    flatten: bool,
    schema: Option<SchemaRef>,
    max_recursion: u32,
}

impl Options {
    /// Every field or feature, with each feature as a list.
    pub fn new() -> Self {
        Options { columns: None, flatten: false, schema: None, max_recursion: 1 }
    }

    /// Keeps only these top-level fields, features or feature lists, in this order. The others' values are not decoded.
    #[must_use]
    pub fn with_columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Whether a feature that has exactly one value wherever it is present becomes a plain column, not a list.
    #[must_use]
    pub fn with_flatten(mut self, flatten: bool) -> Self {
        self.flatten = flatten;
        self
    }

    /// Takes the columns from an earlier run instead of inferring them, so that separate workers agree.
    ///
    /// A feature that it lacks is skipped with a remark. One that does not fit its column is an error.
    #[must_use]
    pub fn with_schema(mut self, schema: SchemaRef) -> Self {
        self.schema = Some(schema);
        self
    }

    /// Sets how many times a recursive type is unfolded inside itself, before the rest is kept as wire bytes: 1 by default.
    #[must_use]
    pub fn with_max_recursion(mut self, times: u32) -> Self {
        self.max_recursion = times;
        self
    }

    /// Whether the columns for `ty` depend on the data, so that all of it must be read twice.
    pub fn infers(&self, ty: &MessageType) -> bool {
        self.schema.is_none() && Example::accepts(ty)
    }

    /// A builder of batches from messages of type `ty`. `spec` matters only where [`Options::infers`] holds.
    pub fn builder(&self, ty: &MessageType, spec: &Spec) -> Result<BatchBuilder> {
        let (fields, filler) = match Example::accepts(ty) {
            true => self.feature_columns(spec)?,
            false => self.field_columns(ty)?,
        };
        let metadata = self.schema.as_ref().map(|schema| schema.metadata().clone()).unwrap_or_default();
        Ok(BatchBuilder::new(ty.clone(), Arc::new(Schema::new_with_metadata(fields, metadata)), filler))
    }

    fn feature_columns(&self, spec: &Spec) -> Result<(Fields, Filler)> {
        let all =
            self.schema.as_ref().map_or_else(|| features::plan(spec, self.flatten), |schema| schema.fields().clone());
        let fields = self.columns.as_ref().map_or_else(|| Ok(all.clone()), |names| pick_features(&all, names))?;
        let router = Router::new(&fields, self.columns.is_some())?;
        Ok((fields, Filler::Features(Box::new(router))))
    }

    fn field_columns(&self, ty: &MessageType) -> Result<(Fields, Filler)> {
        let (def, given) = (ty.def(), self.schema.as_ref().map(|schema| schema.fields()));
        let picked: Vec<_> = match (&self.columns, given) {
            (Some(names), _) => distinct(names).map(|name| def.field(name)).collect::<Result<_>>()?,
            (_, Some(given)) if !def.fields.is_empty() => {
                given.iter().map(|field| def.field(field.name())).collect::<Result<_>>()?
            }
            _ => def.fields.iter().collect(),
        };
        // A column's type must not depend on which others are picked.
        let all = messages::plan(ty, self.max_recursion);
        let indexes: Vec<usize> = picked.iter().map(|field| field.index as usize).collect();
        let fields =
            if def.fields.is_empty() { all } else { indexes.iter().map(|&index| all[index].clone()).collect() };
        for field in &fields {
            let is_same =
                |other: &FieldRef| other.name() == field.name() && other.data_type().equals_datatype(field.data_type());
            if given.is_some_and(|given| !given.iter().any(is_same)) {
                let reason = format!("the Arrow schema lacks the column `{}` as {ty} has it", field.name());
                return Err(Error::mismatch(reason).with_hint("only the columns of examples need to be given"));
            }
        }
        Ok((fields, Filler::Fields(indexes)))
    }
}

impl Default for Options {
    fn default() -> Self {
        Options::new()
    }
}

fn distinct(names: &[String]) -> impl Iterator<Item = &String> {
    let mut seen = foldhash::HashSet::default();
    names.iter().filter(move |&name| seen.insert(name))
}

fn pick_features(all: &Fields, names: &[String]) -> Result<Fields> {
    let all_lists = all.iter().find_map(|column| sequences_in(column)).cloned().unwrap_or_default();
    let (mut features, mut lists) = (Vec::new(), Vec::new());
    for name in distinct(names) {
        let (column, list) = (all.find(name).map(|found| found.1), all_lists.find(name).map(|found| found.1));
        match column {
            Some(column) if sequences_in(column).is_some() => lists = all_lists.to_vec(),
            Some(column) => features.push(column.clone()),
            None if list.is_some() => {}
            None => {
                let known = all.iter().chain(&all_lists).map(|column| column.name().as_str());
                return Err(Error::not_found(format!("there is no feature `{name}`")).suggesting(name, known));
            }
        }
        lists.extend(list.filter(|&list| !lists.contains(list)).cloned());
    }
    features.extend((!lists.is_empty()).then(|| Arc::new(ArrowField::new_struct(SEQUENCE_COLUMN, lists, true))));
    Ok(features.into())
}

#[derive(Clone)]
enum Filler {
    Features(Box<Router>),
    /// The index of each column's field.
    Fields(Vec<usize>),
}

/// Fills record batches from views, a row a message. It comes from [`Options::builder`].
pub struct BatchBuilder {
    ty: MessageType,
    schema: SchemaRef,
    filler: Filler,
    columns: Vec<Column>,
    rows: usize,
    max_rows: usize,
    remarks: Remarks,
}

impl BatchBuilder {
    /// Even a null takes room, so the more columns there are, the fewer rows a batch may have.
    const MAX_CELLS: usize = 4 << 20;

    fn new(ty: MessageType, schema: SchemaRef, filler: Filler) -> Self {
        let columns: Vec<_> = schema.fields().iter().map(Column::new).collect();
        let max_rows = (Self::MAX_CELLS / columns.iter().map(Column::width).sum::<usize>().max(1)).clamp(1, 1 << 16);
        BatchBuilder { ty, schema, filler, columns, rows: 0, max_rows, remarks: Remarks::new() }
    }

    /// An empty builder of the same columns, for another thread.
    #[must_use]
    pub fn fork(&self) -> BatchBuilder {
        BatchBuilder::new(self.ty.clone(), self.schema.clone(), self.filler.clone())
    }

    /// The type of the messages.
    pub fn message_type(&self) -> &MessageType {
        &self.ty
    }

    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Adds a row. After an error, the rows are as they were.
    pub fn append(&mut self, message: View<'_>) -> Result<()> {
        let (columns, row, remarks) = (&mut self.columns[..], self.rows, &mut self.remarks);
        let filled = match &mut self.filler {
            Filler::Features(router) => router.fill_row(columns, message, row, remarks),
            Filler::Fields(indexes) if std::ptr::eq(message.def(), self.ty.def()) => {
                messages::fill_row(columns, indexes, message, row, remarks)
            }
            Filler::Fields(_) => Err(Error::mismatch(format!(
                "these columns are for {} of one schema, and this is another's or a {}",
                self.ty,
                message.def().full_name
            ))),
        };
        match filled {
            Ok(()) => self.rows += 1,
            Err(_) => columns.iter_mut().for_each(|column| column.truncate(row)),
        }
        filled
    }

    /// The number of rows since the last batch.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows since the last batch.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Whether it has as many rows as a batch of this width should.
    pub fn is_full(&self) -> bool {
        self.rows >= self.max_rows
    }

    /// The rows since the last batch.
    pub fn finish(&mut self) -> Result<RecordBatch> {
        let rows = std::mem::take(&mut self.rows);
        let arrays = self.columns.iter_mut().map(|column| column.finish(rows)).collect::<Result<_>>();
        let arrays = arrays.inspect_err(|_| self.columns = self.schema.fields().iter().map(Column::new).collect())?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options).map_err(from_arrow)
    }

    /// What the columns could not carry, since the last call.
    pub fn take_remarks(&mut self) -> Remarks {
        std::mem::take(&mut self.remarks)
    }
}

impl fmt::Debug for BatchBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BatchBuilder({} rows of {} in {} columns)", self.rows, self.ty, self.columns.len())
    }
}

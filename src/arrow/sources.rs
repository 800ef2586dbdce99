//! Which features the columns of a batch stand for.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::cells::{Cells, Ranges, cells, lists, unit_of_time};
use super::features::sequences_in;
use crate::error::{Advice, Error, Result};
use crate::location::Quoted;
use crate::tf::example::FeatureKind;

/// A column or a member of one, as the levels of lists in it and the values at the bottom.
pub(super) struct FeatureColumn<'a> {
    pub(super) name: String,
    nulls: Option<NullBuffer>,
    /// For a feature list: the steps of each row, and which steps are null.
    pub(super) steps: Option<(Ranges<'a>, Option<NullBuffer>)>,
    /// `None` where a feature is one value.
    pub(super) ranges: Option<Ranges<'a>>,
    pub(super) value_nulls: Option<NullBuffer>,
    /// `None` for the null type.
    pub(super) values: Option<(FeatureKind, Cells<'a>)>,
    value_type: &'a DataType,
    is_member_in_list: bool,
}

/// The way down from a column to an array inside it.
#[derive(Clone)]
struct Descent<'a> {
    name: String,
    /// The column or member that has that name.
    named: &'a dyn Array,
    is_feature_list: bool,
    /// The lists passed so far, each with its nulls and those of the structs right around it.
    lists: Vec<(&'a dyn Array, Option<NullBuffer>)>,
    /// Of the structs passed since.
    nulls: Option<NullBuffer>,
    is_member_in_list: bool,
}

/// The features by name, then the feature lists by name.
pub(super) fn sources(batch: &RecordBatch) -> Result<Vec<FeatureColumn<'_>>> {
    let mut sources = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let Some(fields) = sequences_in(field) else {
            Descent::new(field.name(), array).gather(array, &mut sources)?;
            continue;
        };
        for (field, list) in fields.iter().zip(array.as_struct().columns()) {
            let descent =
                Descent { is_feature_list: true, nulls: array.logical_nulls(), ..Descent::new(field.name(), list) };
            descent.gather(list, &mut sources)?;
        }
    }
    sources.sort_by(|a, b| a.order().cmp(&b.order()));
    match sources.windows(2).find(|pair| pair[0].order() == pair[1].order()) {
        Some(pair) => Err(Error::mismatch(format!("there are two columns named {}", Quoted(pair[0].name.as_bytes())))),
        None => Ok(sources),
    }
}

impl<'a> Descent<'a> {
    fn new(name: &str, named: &'a dyn Array) -> Self {
        Descent {
            name: name.to_owned(),
            named,
            is_feature_list: false,
            lists: Vec::new(),
            nulls: None,
            is_member_in_list: false,
        }
    }

    fn gather(mut self, array: &'a dyn Array, sources: &mut Vec<FeatureColumn<'a>>) -> Result<()> {
        self.nulls = NullBuffer::union(self.nulls.as_ref(), array.logical_nulls().as_ref());
        if let Some((items, _)) = lists(array) {
            self.lists.push((array, self.nulls.take()));
            return self.gather(items, sources);
        }
        let Some(members) = array.as_struct_opt() else {
            sources.push(self.into_feature(array)?);
            return Ok(());
        };
        self.is_member_in_list = !self.lists.is_empty();
        for (field, member) in members.fields().iter().zip(members.columns()) {
            let name = format!("{}/{}", self.name, field.name());
            Descent { name, named: member, ..self.clone() }.gather(member, sources)?;
        }
        Ok(())
    }

    fn into_feature(self, leaves: &'a dyn Array) -> Result<FeatureColumn<'a>> {
        let refusal = || unsupported(&self.name, self.named.data_type());
        let ranges_of = |list| lists(list).map(|(_, ranges)| ranges).ok_or_else(refusal);
        let (nulls, steps, ranges) = match (&self.lists[..], self.is_feature_list) {
            ([], false) => (self.nulls.clone(), None, None),
            ([(values, nulls)], false) => (nulls.clone(), None, Some(ranges_of(*values)?)),
            ([(steps, nulls)], true) => (nulls.clone(), Some((ranges_of(*steps)?, self.nulls.clone())), None),
            ([(steps, nulls), (values, step_nulls)], _) => {
                (nulls.clone(), Some((ranges_of(*steps)?, step_nulls.clone())), Some(ranges_of(*values)?))
            }
            _ => return Err(refusal()),
        };
        let value_type = leaves.data_type();
        let values = if value_type.is_null() { None } else { Some(cells(leaves).ok_or_else(refusal)?) };
        let Descent { name, nulls: value_nulls, is_member_in_list, .. } = self;
        Ok(FeatureColumn { name, nulls, steps, ranges, value_nulls, values, value_type, is_member_in_list })
    }
}

impl FeatureColumn<'_> {
    /// Whether the cell is null, or this is a member that is null in every struct of the cell's list.
    pub(super) fn is_missing(&self, row: usize) -> bool {
        if is_null(&self.nulls, row) {
            return true;
        }
        match &self.ranges {
            Some(ranges) if self.is_member_in_list && self.steps.is_none() => {
                !ranges(row).is_empty() && ranges(row).all(|at| is_null(&self.value_nulls, at))
            }
            _ => false,
        }
    }

    pub(super) fn unit_of_time(&self) -> Option<String> {
        unit_of_time(self.value_type)
    }

    fn order(&self) -> (bool, &str) {
        (self.steps.is_some(), &self.name)
    }
}

pub(super) fn unsupported(name: &str, data_type: &DataType) -> Error {
    // A nested type can fill screens, so only its outermost name is given.
    let data_type = data_type.to_string();
    let outermost = if data_type.len() > 60 { data_type.split('(').next().unwrap_or_default() } else { &data_type };
    Error::unsupported(format!("no feature can hold the column {}, which is {outermost}", Quoted(name.as_bytes())))
        .with_advice(Advice::PickExampleColumns)
}

pub(super) fn is_null(nulls: &Option<NullBuffer>, at: usize) -> bool {
    nulls.as_ref().is_some_and(|nulls| nulls.is_null(at))
}

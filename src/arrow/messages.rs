//! Messages of any type as columns: a column a field.

use std::sync::Arc;

use arrow_schema::{DataType, Field as ArrowField, Fields};

use super::column::Column;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::schema::{Field, FieldDef, Kind, MessageDef, MessageType, Schema, Shape, TypeId};
use crate::view::{Raw, View};

/// A map takes three levels in Arrow and in Parquet, whose readers stop at about 64.
const MAX_DEPTH: usize = 16;
/// Types that refer to one another in many ways would unfold into millions.
const MAX_COLUMNS: usize = 4000;
/// The metadata that names the type in a column of wire bytes.
const MESSAGE_KEY: &str = "tfreflect.message";
/// The one column of a type with no fields.
const PRESENT: &str = "present";

/// A column for each field of `ty`.
pub(super) fn plan(ty: &MessageType, max_recursion: u32) -> Fields {
    if ty.def().fields.is_empty() {
        return [Arc::new(ArrowField::new(PRESENT, DataType::Boolean, false))].into();
    }
    let attempt = |max_depth| {
        let budget = if max_depth == 0 { usize::MAX } else { MAX_COLUMNS };
        let mut planner = Planner { schema: ty.schema(), max_recursion, max_depth, budget, path: vec![ty.def().id] };
        ty.def().fields.iter().map(|field| planner.field(field)).collect::<Option<Fields>>()
    };
    (0..=MAX_DEPTH).rev().find_map(attempt).unwrap_or_default()
}

/// Its methods give `None` once the budget of columns is spent.
struct Planner<'a> {
    schema: &'a Schema,
    max_recursion: u32,
    max_depth: usize,
    budget: usize,
    /// The types of the enclosing messages.
    path: Vec<TypeId>,
}

impl Planner<'_> {
    fn field(&mut self, field: &FieldDef) -> Option<ArrowField> {
        let data_type = match (field.shape, Field::new(self.schema, field).entry_fields()) {
            (_, Some((key, value))) => {
                let pair = vec![self.element("key", key.def)?, self.element("value", value.def)?];
                DataType::Map(Arc::new(ArrowField::new_struct("entries", pair, false)), false)
            }
            (Shape::List | Shape::Map, _) => DataType::List(Arc::new(self.element("item", field)?)),
            (shape, _) => return Some(self.element(&field.name, field)?.with_nullable(shape == Shape::Explicit)),
        };
        Some(ArrowField::new(&field.name, data_type, false))
    }

    fn element(&mut self, name: &str, field: &FieldDef) -> Option<ArrowField> {
        self.budget = self.budget.checked_sub(1)?;
        if let Some(id) = field.message {
            return self.message(name, self.schema.def(id));
        }
        let data_type = match field.kind {
            Kind::Double => DataType::Float64,
            Kind::Float => DataType::Float32,
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => DataType::Int32,
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => DataType::Int64,
            Kind::Uint32 | Kind::Fixed32 => DataType::UInt32,
            Kind::Uint64 | Kind::Fixed64 => DataType::UInt64,
            Kind::Bool => DataType::Boolean,
            Kind::String | Kind::Enum => DataType::Utf8,
            Kind::Bytes | Kind::Message | Kind::Group => DataType::Binary,
        };
        Some(ArrowField::new(name, data_type, false))
    }

    fn message(&mut self, name: &str, def: &MessageDef) -> Option<ArrowField> {
        if def.fields.is_empty() {
            return Some(ArrowField::new(name, DataType::Boolean, false));
        }
        let recursion = self.path.iter().filter(|&&id| id == def.id).count();
        if recursion > self.max_recursion as usize || self.path.len() > self.max_depth {
            let metadata = std::collections::HashMap::from([(MESSAGE_KEY.to_owned(), def.full_name.clone())]);
            return Some(ArrowField::new(name, DataType::Binary, false).with_metadata(metadata));
        }
        self.path.push(def.id);
        let fields = def.fields.iter().map(|field| self.field(field)).collect::<Option<Fields>>()?;
        self.path.pop();
        Some(ArrowField::new_struct(name, fields, false))
    }
}

/// Fills `row` of those of [`plan`]'s columns that are at `indexes`.
pub(super) fn fill_row(
    columns: &mut [Column],
    indexes: &[usize],
    view: View<'_>,
    row: usize,
    remarks: &mut Remarks,
) -> Result<()> {
    note_unknown_fields(view, remarks);
    if let ([], [present]) = (indexes, &mut *columns) {
        present.push_bits(1);
    }
    for (column, field) in columns.iter_mut().zip(indexes.iter().map(|&index| &view.def().fields[index])) {
        if let Some(raw) = view.raw(field).or_else(|| needs_its_default(field).then_some(Raw::Bits(0))) {
            fill_field(column, row, field, raw, remarks)?;
        }
    }
    Ok(())
}

/// Padding gives every other field its default, but an enum's is a name.
fn needs_its_default(field: &FieldDef) -> bool {
    field.kind == Kind::Enum && field.shape == Shape::Implicit
}

fn fill_struct(columns: &mut [Column], row: usize, view: View<'_>, remarks: &mut Remarks) -> Result<()> {
    for (field, raw) in view.raw_fields() {
        fill_field(&mut columns[field.index as usize], row, field, raw, remarks)?;
    }
    for (field, column) in view.def().fields.iter().zip(columns) {
        if needs_its_default(field) && column.len() <= row {
            fill_field(column, row, field, Raw::Bits(0), remarks)?;
        }
    }
    Ok(())
}

#[inline]
fn fill_field(column: &mut Column, row: usize, field: &FieldDef, raw: Raw<'_>, remarks: &mut Remarks) -> Result<()> {
    column.pad_to(row);
    within(remarks, || Location::default().field(&field.path_name()), |remarks| push(column, field, raw, remarks))
}

/// Gives the errors and remarks of `fill` their place in the enclosing message.
#[inline(always)]
fn within(
    remarks: &mut Remarks,
    place: impl Fn() -> Location,
    fill: impl FnOnce(&mut Remarks) -> Result<()>,
) -> Result<()> {
    let mark = remarks.mark();
    fill(remarks).map_err(|error| error.inside(place()))?;
    remarks.relocate(mark, |inner| place().join(inner));
    Ok(())
}

/// The whole value or one element of `field`.
fn push(column: &mut Column, field: &FieldDef, raw: Raw<'_>, remarks: &mut Remarks) -> Result<()> {
    match (raw, &field.enum_type) {
        (Raw::Bits(bits), Some(ty)) => {
            let mut digits = itoa::Buffer::new();
            column.push_bytes(ty.name_of(bits as i32).unwrap_or_else(|| digits.format(bits as i32)).as_bytes());
        }
        (Raw::Bits(bits), None) => column.push_bits(bits),
        (Raw::Bytes(bytes), _) if field.kind == Kind::String && !field.needs_utf8 && str::from_utf8(bytes).is_err() => {
            return Err(Error::unsupported("Arrow cannot carry a string that is not UTF-8"));
        }
        (Raw::Bytes(bytes), _) => column.push_bytes(bytes),
        (Raw::Message(view), _) if column.holds_bytes() => column.push_bytes(&view.try_encode()?),
        (Raw::Message(view), _) => {
            note_unknown_fields(view, remarks);
            if column.is_struct() {
                column.push_struct(|columns, row| fill_struct(columns, row, view, remarks))?;
            } else {
                column.push_bits(1);
            }
        }
        (Raw::List(list), None) if field.kind.is_numeric() => column.push_list(|items| {
            items.extend(list);
            Ok(())
        })?,
        (Raw::List(list), _) => column.push_list(|items| {
            list.raw_iter().enumerate().try_for_each(|(index, element)| {
                within(remarks, || Location::default().index(index), |remarks| push(items, field, element, remarks))
            })
        })?,
        (Raw::Map(map), _) => {
            column.push_list(|entries| map.entries().try_for_each(|entry| push_entry(entries, entry, remarks)))?
        }
    }
    Ok(())
}

fn push_entry(entries: &mut Column, entry: View<'_>, remarks: &mut Remarks) -> Result<()> {
    let place = || Location::default().subscript(entry.entry_key());
    within(remarks, place, |remarks| {
        note_unknown_fields(entry, remarks);
        entries.push_struct(|columns, _| {
            let mut pair =
                columns.iter_mut().zip(&entry.def().fields).zip([entry.entry_key().raw(), entry.entry_value()]);
            pair.try_for_each(|((column, field), raw)| push(column, field, raw, remarks))
        })
    })
}

#[inline(always)]
fn note_unknown_fields(view: View<'_>, remarks: &mut Remarks) {
    if view.has_unknown_fields() {
        let text = format!("Arrow has no column for the unknown fields of {}", view.def().full_name);
        remarks.note(RemarkKind::Lost, text, Location::default);
    }
}

//! Views to JSON.

use std::io;

use super::output::JsonOutput;
use super::well_known::{WellKnown, is_null_value};
use crate::error::Result;
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::schema::{EnumType, FieldDef, Kind, Shape};
use crate::view::{Key, List, Map, Raw, Value, View};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Style {
    pub(super) single_line: bool,
    pub(super) proto_names: bool,
    pub(super) defaults: bool,
    pub(super) enum_numbers: bool,
}

pub(super) fn write(value: Value<'_>, style: Style, sink: &mut dyn io::Write) -> Result<Remarks> {
    let binary_size = if let Value::Message(view) = value { view.source().len() } else { 0 };
    let out = JsonOutput::new(sink, !style.single_line, binary_size.min(4096) * 4);
    let mut printer = JsonPrinter { out, style, remarks: Remarks::new() };
    printer.value(value)?;
    printer.out.flush()?;
    Ok(printer.remarks)
}

/// In its methods, `depth` is that of the message being written, or of the one that holds the field.
pub(super) struct JsonPrinter<'w> {
    pub(super) out: JsonOutput<'w>,
    pub(super) style: Style,
    remarks: Remarks,
}

impl JsonPrinter<'_> {
    fn value(&mut self, value: Value<'_>) -> Result<()> {
        match value {
            Value::Bool(value) => self.number(Kind::Bool, value.into()),
            Value::I32(value) => self.out.integer(value),
            Value::U32(value) => self.out.integer(value),
            Value::I64(value) => self.out.quoted_integer(value),
            Value::U64(value) => self.out.quoted_integer(value),
            Value::F32(value) => self.number(Kind::Float, value.to_bits().into()),
            Value::F64(value) => self.number(Kind::Double, value.to_bits()),
            Value::String(text) => self.string(text.as_bytes()),
            Value::Bytes(bytes) => self.out.base64(bytes)?,
            Value::Enum(value) => self.enum_value(value.enum_type(), value.number()),
            Value::Message(view) => self.message(&view, 0)?,
            Value::List(list) => self.list(&list, 0)?,
            Value::Map(map) => self.map(&map, 0)?,
        }
        Ok(())
    }

    #[cold]
    pub(super) fn note(&mut self, kind: RemarkKind, text: impl Into<String>) {
        self.remarks.note(kind, text, Location::default);
    }

    /// Gives the errors and remarks of `write` their place in the enclosing message.
    #[inline(always)]
    fn within(
        &mut self,
        place: impl Fn(&Location) -> Location,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mark = self.remarks.mark();
        if let Err(error) = write(self) {
            let is_about_data = !matches!(error.kind(), crate::error::ErrorKind::Io(_));
            return Err(if is_about_data { error.inside(place(&Location::default())) } else { error });
        }
        if self.remarks.mark() > mark {
            self.remarks.relocate(mark, place);
        }
        self.out.flush_if_full()
    }

    pub(super) fn message(&mut self, view: &View<'_>, depth: u32) -> Result<()> {
        view.schema().limits().check_depth(depth)?;
        self.note_unknown_fields(view);
        if let Some(known) = WellKnown::of(view.schema(), view.def()) {
            return self.well_known(known, *view, depth);
        }
        self.out.open(b'{');
        let is_empty = self.members(view, depth, true)?;
        self.out.close(b'}', is_empty);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn note_unknown_fields(&mut self, view: &View<'_>) {
        if view.has_unknown_fields() {
            self.lose_unknown_fields(view);
        }
    }

    #[cold]
    fn lose_unknown_fields(&mut self, view: &View<'_>) {
        let ty = &view.def().full_name;
        for field in view.unknown_fields() {
            self.note(RemarkKind::Lost, format!("JSON cannot carry the unknown field {} of {ty}", field.number()));
        }
    }

    /// Writes the fields into an open object. Whether that is empty goes in, and comes out.
    #[inline(always)]
    pub(super) fn members(&mut self, view: &View<'_>, depth: u32, mut is_empty: bool) -> Result<bool> {
        if self.style.defaults || view.def().is_map_entry {
            return self.members_with_defaults(view, depth, is_empty);
        }
        view.try_each_field(
            #[inline(always)]
            |field, raw| self.member(field, raw, depth, std::mem::take(&mut is_empty)),
        )?;
        Ok(is_empty)
    }

    #[inline(never)]
    fn members_with_defaults(&mut self, view: &View<'_>, depth: u32, mut is_empty: bool) -> Result<bool> {
        for field in &view.def().fields {
            let is_always_there = view.def().is_map_entry || (field.shape != Shape::Explicit && !field.is_extension);
            if let Some(raw) = view.raw(field).or_else(|| is_always_there.then(|| view.default_of(field))) {
                self.member(field, raw, depth, std::mem::take(&mut is_empty))?;
            }
        }
        Ok(is_empty)
    }

    #[inline(always)]
    fn member(&mut self, field: &FieldDef, raw: Raw<'_>, depth: u32, is_first: bool) -> Result<()> {
        match field.short_json_name.get() {
            Some((padded, length)) if !self.style.proto_names => {
                self.out.item(is_first);
                self.out.byte(b'"');
                self.out.padded(padded, length);
                self.out.byte(b'"');
                self.out.colon();
            }
            _ if self.style.proto_names && !field.is_extension && !field.is_name_taken => {
                self.name(&field.name, is_first)
            }
            _ => self.name(&field.json_name, is_first),
        }
        self.within(
            |inner| Location::default().field(&field.path_name()).join(inner),
            #[inline(always)]
            |printer| printer.raw(field, raw, depth),
        )
    }

    #[inline(never)]
    pub(super) fn name(&mut self, name: &str, is_first: bool) {
        self.out.item(is_first);
        self.out.string(name.as_bytes());
        self.out.colon();
    }

    /// The whole value or one element of `field`.
    #[inline(always)]
    pub(super) fn raw(&mut self, field: &FieldDef, raw: Raw<'_>, depth: u32) -> Result<()> {
        match (raw, &field.enum_type) {
            (Raw::Message(view), _) => return self.message(&view, depth + 1),
            (Raw::List(list), _) => return self.list(&list, depth),
            (Raw::Map(map), _) => return self.map(&map, depth),
            (Raw::Bytes(bytes), _) if field.kind == Kind::Bytes => return self.out.base64(bytes),
            (Raw::Bytes(text), _) => self.string(text),
            (Raw::Bits(bits), Some(ty)) => self.enum_value(ty, bits as i32),
            (Raw::Bits(bits), None) => self.any_number(field.kind, bits),
        }
        Ok(())
    }

    #[inline(never)]
    fn list(&mut self, list: &List<'_>, depth: u32) -> Result<()> {
        let field = list.field().def;
        // The kinds that Examples hold get a loop of their own, with no test of the kind inside it.
        match field.kind {
            Kind::Float => return self.numbers(list, |printer, bits| printer.number(Kind::Float, bits)),
            Kind::Int64 => return self.numbers(list, |printer, bits| printer.number(Kind::Int64, bits)),
            kind if kind.is_numeric() && kind != Kind::Enum => {
                return self.numbers(list, |printer, bits| printer.number(kind, bits));
            }
            _ => {}
        }
        self.out.open(b'[');
        list.try_each(
            #[inline(always)]
            |index, element| {
                self.out.item(index == 0);
                self.within(
                    |inner| Location::default().index(index).join(inner),
                    #[inline(always)]
                    |printer| printer.raw(field, element, depth),
                )
            },
        )?;
        self.out.close(b']', list.is_empty());
        Ok(())
    }

    #[inline(always)]
    fn numbers(&mut self, list: &List<'_>, write: impl Fn(&mut Self, u64)) -> Result<()> {
        let mut is_first = true;
        let mut written = Ok(());
        self.out.byte(b'[');
        list.for_each_bits(|bits| {
            if written.is_ok() {
                if !std::mem::take(&mut is_first) {
                    self.out.comma();
                }
                write(self, bits);
                if let Err(error) = self.out.flush_if_full() {
                    written = Err(error);
                }
            }
        });
        self.out.byte(b']');
        written
    }

    #[inline(never)]
    fn map(&mut self, map: &Map<'_>, depth: u32) -> Result<()> {
        self.out.open(b'{');
        for (index, entry) in map.entries().enumerate() {
            let [key_field, value_field, ..] = &entry.def().fields[..] else { continue };
            self.out.item(index == 0);
            self.within(
                |inner| Location::default().subscript(entry.entry_key()).join(inner),
                #[inline(always)]
                |printer| {
                    printer.note_unknown_fields(&entry);
                    entry.with_entry(
                        #[inline(always)]
                        |key, value| {
                            printer.key(Key::new(key_field.kind, key));
                            printer.raw(value_field, value, depth + 1)
                        },
                    )
                },
            )?;
        }
        self.out.close(b'}', map.is_empty());
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, key: Key<'_>) {
        match key {
            Key::Text(text) => self.string(text),
            Key::Signed(key) => self.out.quoted_integer(key),
            Key::Unsigned(key) => self.out.quoted_integer(key),
            Key::Bool(key) => self.out.raw(if key { "\"true\"" } else { "\"false\"" }),
        }
        self.out.colon();
    }

    #[inline(never)]
    pub(super) fn string(&mut self, text: &[u8]) {
        if !self.out.string(text) {
            self.note(
                RemarkKind::Lost,
                "JSON cannot carry a string that is not UTF-8, so it has U+FFFD for the bad bytes",
            );
        }
    }

    fn enum_value(&mut self, ty: &EnumType, number: i32) {
        match ty.name_of(number) {
            _ if number == 0 && is_null_value(ty) => self.out.raw("null"),
            Some(name) if !self.style.enum_numbers => self.string(name.as_bytes()),
            _ => self.out.integer(number),
        }
    }

    #[inline(never)]
    fn any_number(&mut self, kind: Kind, bits: u64) {
        self.number(kind, bits);
    }

    #[inline(always)]
    fn number(&mut self, kind: Kind, bits: u64) {
        let mut is_exact = true;
        match kind {
            Kind::Float => is_exact = self.out.float(f32::from_bits(bits as u32)),
            Kind::Double => is_exact = self.out.double(f64::from_bits(bits)),
            Kind::Bool => self.out.raw(if bits != 0 { "true" } else { "false" }),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => self.out.quoted_integer(bits as i64),
            Kind::Uint64 | Kind::Fixed64 => self.out.quoted_integer(bits),
            _ => self.out.integer(bits as i64),
        }
        if !is_exact {
            self.note(RemarkKind::Lost, "JSON cannot carry the sign and payload of a NaN");
        }
    }
}

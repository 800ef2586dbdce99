//! What the binary parser does for each tag of a type.

use super::kind::Kind;
use super::tables::{FieldDef, MessageDef, Shape, TypeId};

/// How to read one wire record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    Message,
    Bytes,
    Utf8,
    PackedVarints,
    Packed32,
    Packed64,
    /// A number whose bits are as on the wire.
    Verbatim,
    /// A number whose low 32 bits are to be sign-extended.
    Signed32,
    /// The varints that need their field's kind to be decoded.
    OtherVarint,
    Group,
    ClosedEnum,
    PackedClosedEnum,
    /// An entry of a map whose values are a closed enum.
    ClosedEnumEntry,
    /// No field has this number and wire type.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dispatch {
    /// Twice the field's index, plus one for an unpacked element. Records are in order while each rank is at least
    /// the floor of the record before.
    pub(crate) rank: u32,
    pub(crate) floor: u32,
    /// One bit for the field's oneof. Oneofs may share a bit, which only costs time.
    pub(crate) oneof_bit: u16,
    pub(crate) action: Action,
    /// Whether a zero or empty value is the same as none.
    pub(crate) drops_zero: bool,
}

#[derive(Default)]
pub(crate) struct DispatchTable {
    by_tag: Box<[Dispatch]>,
    /// Each field's message type, apart from the fields so that descending stays in cache.
    pub(crate) children: Box<[Option<TypeId>]>,
}

impl DispatchTable {
    /// Larger field numbers are found by search. The tags of these have at most two bytes.
    const DENSE_NUMBERS: u32 = 128;

    pub(super) fn new(def: &MessageDef, all: &[MessageDef]) -> Self {
        let dense = || def.fields.iter().filter(|field| field.number < Self::DENSE_NUMBERS);
        let mut by_tag =
            vec![Dispatch::default(); dense().next_back().map_or(0, |field| (field.number as usize + 1) * 8)];
        for field in dense() {
            for wire_type in [field.kind.wire_type(), 2] {
                by_tag[(field.number << 3 | wire_type) as usize] = Dispatch::new(field, wire_type, all);
            }
        }
        DispatchTable { by_tag: by_tag.into(), children: def.fields.iter().map(|field| field.message).collect() }
    }

    #[inline]
    pub(crate) fn dense(&self) -> &[Dispatch] {
        &self.by_tag
    }
}

impl Dispatch {
    /// The field's index in its type.
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        (self.rank >> 1) as usize
    }

    /// For any tag, in the dense table or past it.
    pub(crate) fn of(def: &MessageDef, tag: u32, all: &[MessageDef]) -> Dispatch {
        let search = || Some(Dispatch::new(def.field_numbered(tag >> 3)?, tag & 7, all));
        def.dispatch.by_tag.get(tag as usize).copied().or_else(search).unwrap_or_default()
    }

    fn new(field: &FieldDef, wire_type: u32, all: &[MessageDef]) -> Dispatch {
        let is_closed = |field: &FieldDef| field.enum_type.as_ref().is_some_and(|ty| ty.is_closed());
        let is_run = wire_type == 2 && field.shape == Shape::List && field.kind.is_numeric();
        let entry_value =
            field.message.filter(|_| field.shape == Shape::Map).and_then(|id| all[id as usize].fields.last());
        let action = match field.kind {
            kind if is_run => match kind.fixed_width() {
                Some(4) => Action::Packed32,
                Some(_) => Action::Packed64,
                None if is_closed(field) => Action::PackedClosedEnum,
                None => Action::PackedVarints,
            },
            kind if kind.wire_type() != wire_type => return Dispatch::default(),
            Kind::Int64 | Kind::Uint64 => Action::Verbatim,
            Kind::Enum if is_closed(field) => Action::ClosedEnum,
            Kind::Int32 | Kind::Enum | Kind::Sfixed32 => Action::Signed32,
            Kind::Uint32 | Kind::Sint32 | Kind::Sint64 | Kind::Bool => Action::OtherVarint,
            Kind::Float | Kind::Fixed32 | Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => Action::Verbatim,
            Kind::String if field.needs_utf8 => Action::Utf8,
            Kind::String | Kind::Bytes => Action::Bytes,
            Kind::Message if entry_value.is_some_and(is_closed) => Action::ClosedEnumEntry,
            Kind::Message => Action::Message,
            Kind::Group => Action::Group,
        };
        let may_follow_itself = field.is_repeated() && !is_run;
        let rank = field.index * 2 + may_follow_itself as u32;
        Dispatch {
            rank,
            floor: if may_follow_itself { rank } else { rank + 2 },
            oneof_bit: field.oneof.map_or(0, |oneof| 1 << (oneof % 16)),
            action,
            drops_zero: field.shape == Shape::Implicit || is_run,
        }
    }
}

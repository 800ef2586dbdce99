//! What the binary parser does for each tag of a type.

use super::{FieldDef, MessageDef, Shape, TypeId};
use crate::schema::Kind;

/// How to read one wire record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Message,
    Bytes,
    /// Any string. In proto2 it may turn out not to be UTF-8, which the careful reader notes and allows.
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
    Unknown,
}

impl Action {
    /// Whether this is for a record with a length. It counts only for the actions that the scan takes.
    #[inline(always)]
    pub(crate) fn has_length(self) -> bool {
        use Action::{Bytes, Message, Packed32, Packed64, PackedVarints, Utf8};
        matches!(self, Message | Bytes | Utf8 | PackedVarints | Packed32 | Packed64)
    }
}

/// What the scan does for one tag.
///
/// Each tag has a *place*, one bit of a word. A record closes the places that may not follow it in a regular message:
/// those of earlier fields, its own unless it is an element, and those of its oneof.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dispatch {
    pub(crate) closes: u64,
    /// The type of a submessage, or `NO_CHILD`.
    pub(crate) child: TypeId,
    pub(crate) place: u8,
    /// The field's index in its type, above `NOTE_BITS` of notes for the encoder. It counts only if `place` can be open.
    pub(crate) key: u8,
    pub(crate) action: Action,
    /// Whether a zero or empty value is the same as none.
    pub(crate) drops_zero: bool,
}

impl Dispatch {
    pub(crate) const NO_CHILD: TypeId = TypeId::MAX;
    pub(crate) const NOTE_BITS: u32 = 2;
    /// The note of a record that can be copied if a check passes: a run of varints, or an entry whose key is a string.
    pub(crate) const CHECK: u8 = 1;
    /// The note of a record that must be encoded anew.
    pub(crate) const REWRITE: u8 = 2;
    /// That of every tag which the scan leaves to the careful reader.
    const NEVER_OPEN: u8 = 63;
    pub(crate) const CLOSED_AT_FIRST: u64 = 1 << Self::NEVER_OPEN;
    /// Larger field numbers are found by search. The tags of these have at most two bytes.
    const DENSE_NUMBERS: u32 = 256;

    const UNKNOWN: Dispatch = Dispatch {
        closes: 0,
        child: Self::NO_CHILD,
        place: Self::NEVER_OPEN,
        key: 0,
        action: Action::Unknown,
        drops_zero: false,
    };
}

/// All that the parser needs for a regular message. One load leads to it from a type's id, and the parser waits for
/// that at every submessage.
pub(crate) struct ScanTable {
    /// For each tag of one byte.
    pub(crate) short_tags: [Dispatch; 0x80],
    /// For each field, the type of its submessages or [`Dispatch::NO_CHILD`].
    pub(crate) children: Box<[TypeId]>,
}

impl ScanTable {
    pub(crate) fn new(def: &MessageDef, all: &[MessageDef]) -> Box<Self> {
        let by_tag = def.dispatch(all);
        Box::new(ScanTable {
            short_tags: std::array::from_fn(|tag| by_tag.get(tag).copied().unwrap_or(Dispatch::UNKNOWN)),
            children: def.fields.iter().map(|field| field.message.unwrap_or(Dispatch::NO_CHILD)).collect(),
        })
    }
}

impl MessageDef {
    /// The table by tag, which is built when first needed. `all` are the schema's types.
    #[inline(never)]
    pub(crate) fn dispatch(&self, all: &[MessageDef]) -> &[Dispatch] {
        self.by_tag.get_or_init(|| table(self, all))
    }

    /// For any tag, in the table or past it. `None` for an unknown field.
    pub(crate) fn action_for(&self, tag: u32, all: &[MessageDef]) -> Option<(&FieldDef, Action)> {
        let known = match self.dispatch(all).get(tag as usize) {
            Some(dense) if dense.place != Dispatch::NEVER_OPEN => {
                (self.fields.get(usize::from(dense.key >> Dispatch::NOTE_BITS))?, dense.action)
            }
            _ => self.field_numbered(tag >> 3).map(|field| (field, action(field, tag & 7, all)))?,
        };
        (known.1 != Action::Unknown).then_some(known)
    }
}

fn table(def: &MessageDef, all: &[MessageDef]) -> Box<[Dispatch]> {
    let dense = &def.fields[..def.fields.partition_point(|field| field.number < Dispatch::DENSE_NUMBERS)];
    // A list of numbers has two places: one for a packed run, then one for an element.
    let places = |field: &FieldDef| 1 + u32::from(has_runs(field));
    let firsts: Vec<u32> =
        dense.iter().scan(0, |next, field| Some(std::mem::replace(next, *next + places(field)))).collect();
    let below = |place: u32| (1_u64 << place.min(Dispatch::NEVER_OPEN.into())) - 1;
    let tags = dense.last().map_or(0, |field| (field.number as usize + 1) * 8);
    let mut by_tag = vec![Dispatch::UNKNOWN; tags];
    for (field, &first) in dense.iter().zip(&firsts) {
        let rivals = dense.iter().zip(&firsts).filter(|(other, _)| field.oneof.is_some() && other.oneof == field.oneof);
        let rivals: u64 = rivals.fold(0, |places, (_, &place)| places | below(place + 1) & !below(place));
        for wire_type in [field.kind.wire_type(), 2] {
            let action = action(field, wire_type, all);
            let is_run = wire_type == 2 && has_runs(field);
            let place = if is_run { first } else { first + places(field) - 1 };
            let is_scanned = place < Dispatch::NEVER_OPEN.into()
                && !matches!(
                    action,
                    Action::Group
                        | Action::ClosedEnum
                        | Action::PackedClosedEnum
                        | Action::ClosedEnumEntry
                        | Action::Unknown
                );
            by_tag[(field.number << 3 | wire_type) as usize] = Dispatch {
                closes: rivals | below(if field.is_repeated() && !is_run { place } else { first + places(field) }),
                child: field.message.unwrap_or(Dispatch::NO_CHILD),
                place: if is_scanned { place as u8 } else { Dispatch::NEVER_OPEN },
                key: (field.index as u8) << Dispatch::NOTE_BITS | note(field, is_run, all),
                action,
                drops_zero: field.shape == Shape::Implicit || is_run,
            };
        }
    }
    by_tag.into()
}

/// What the tag alone tells of whether a record is canonical.
fn note(field: &FieldDef, is_run: bool, all: &[MessageDef]) -> u8 {
    let entry = field.message.map(|id| &all[id as usize]).filter(|child| child.is_map_entry);
    match (field.shape, entry.map(|entry| &entry.fields[..])) {
        (Shape::Map, Some([key, _])) if key.kind == Kind::String => Dispatch::CHECK,
        (Shape::Map, _) | (_, Some(_)) => Dispatch::REWRITE,
        _ if is_run != field.is_packed || is_run && field.kind == Kind::Bool => Dispatch::REWRITE,
        _ if is_run && field.kind.fixed_width().is_none() => Dispatch::CHECK,
        _ => 0,
    }
}

fn has_runs(field: &FieldDef) -> bool {
    field.shape == Shape::List && field.kind.is_numeric()
}

fn action(field: &FieldDef, wire_type: u32, all: &[MessageDef]) -> Action {
    let is_closed = |field: &FieldDef| field.enum_type.as_ref().is_some_and(|ty| ty.is_closed());
    let entry_value = field.message.filter(|_| field.shape == Shape::Map).and_then(|id| all[id as usize].fields.last());
    match field.kind {
        kind if wire_type == 2 && has_runs(field) => match kind.fixed_width() {
            Some(4) => Action::Packed32,
            Some(_) => Action::Packed64,
            None if is_closed(field) => Action::PackedClosedEnum,
            None => Action::PackedVarints,
        },
        kind if kind.wire_type() != wire_type => Action::Unknown,
        Kind::Int64 | Kind::Uint64 => Action::Verbatim,
        Kind::Enum if is_closed(field) => Action::ClosedEnum,
        Kind::Int32 | Kind::Enum | Kind::Sfixed32 => Action::Signed32,
        Kind::Uint32 | Kind::Sint32 | Kind::Sint64 | Kind::Bool => Action::OtherVarint,
        Kind::Float | Kind::Fixed32 | Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => Action::Verbatim,
        Kind::String => Action::Utf8,
        Kind::Bytes => Action::Bytes,
        Kind::Message if entry_value.is_some_and(is_closed) => Action::ClosedEnumEntry,
        Kind::Message => Action::Message,
        Kind::Group => Action::Group,
    }
}

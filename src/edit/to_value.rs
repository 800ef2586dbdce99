//! Plain Rust values into fields, checked.

use std::collections::{BTreeMap, HashMap};

use crate::error::{Error, Result};
use crate::path::Target;
use crate::schema::{EnumValue, Field, Kind, MessageDef};
use crate::view::{Document, List, Map, Raw, Value, View, write_element};
use crate::wire::Writer;

/// A value in text format, as it would follow `field:`. A message may do without its braces.
///
/// `Text("DT_FLOAT")`, `Text("[1, 2]")`, `Text("dim { size: 3 }")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text<'a>(pub &'a str);

/// A Rust value that can be put into a field.
///
/// | Rust | Goes into |
/// | --- | --- |
/// | `bool` | a bool |
/// | `i32`, `i64`, `u32`, `u64`, `usize` | any number that holds it exactly, or an enum |
/// | `f32`, `f64` | a double, or a float, rounded to the nearest |
/// | `&str`, `String` | a string, bytes, or an enum by name |
/// | `&[u8]`, `Vec<u8>` | bytes, or a string if they are UTF-8 |
/// | [`EnumValue`] | an enum of its type |
/// | [`Message`](crate::Message), [`Document`], [`View`] | a message of its type |
/// | `Vec<T>`, `&[T]`, `[T; N]`, [`List`] | a whole list |
/// | `(K, V)` | a map's entry |
/// | `HashMap`, `BTreeMap`, [`Map`] | a whole map |
/// | [`Text`], [`Value`] | anything |
/// | `Option<T>` | as `T`; `None` clears |
/// | [`Result<T>`] | as `T`; an error ends the edit with nothing changed |
///
/// This trait is sealed.
pub trait ToValue {
    #[doc(hidden)]
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()>;

    #[doc(hidden)]
    fn is_absent(&self) -> bool {
        false
    }

    /// The kind of feature that a list of these is, even an empty one.
    #[doc(hidden)]
    fn feature_kind() -> Option<Kind>
    where
        Self: Sized,
    {
        None
    }
}

/// How much of its field a value stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// A singular field, or one element.
    One,
    /// A whole list or map.
    All,
    /// One element or several.
    Appended,
}

/// Takes the values of one field, and writes them as its records.
#[allow(unnameable_types, reason = "this is what seals the trait")]
pub struct Sink<'s> {
    field: Field<'s>,
    extent: Extent,
    /// The type of the messages that go here: the field's, or the one that its bytes are read as.
    message: Option<&'s MessageDef>,
    depth: u32,
    /// If so, each kind of feature is offered in turn, and only the value's own is to take it.
    is_new_feature: bool,
    out: &'s mut Writer,
}

impl Sink<'_> {
    /// Gives a message of the field's own type with just this value in it, which the parser has checked.
    pub(super) fn check(
        field: Field<'_>,
        extent: Extent,
        target: &Target<'_, '_>,
        value: &dyn ToValue,
    ) -> Result<Document> {
        let mut out = Writer::default();
        let message = target.raw.message().map(|view| view.def()).or(field.child());
        let Target { depth, is_new_feature, .. } = *target;
        value.write_to(&mut Sink { field, extent, message, depth, is_new_feature, out: &mut out })?;
        let checked = Document::parse_at(field.schema, field.owner(), out.finish().into(), depth)?;
        match (extent, checked.view().raw_or_default(field.def)) {
            (Extent::One, Raw::List(list)) if list.len() != 1 => {
                Err(Error::mismatch(format!("one element of {field} cannot be set to {} values", list.len())))
            }
            _ => Ok(checked),
        }
    }

    fn refuse(&self, what: &str) -> Error {
        let holds = match (self.extent, self.message) {
            (Extent::All, _) => self.field.type_name(),
            (_, Some(message)) => message.full_name.clone(),
            (_, None) => self.field.element_type_name(),
        };
        Error::mismatch(format!("{} holds {holds}, so it cannot take {what}", self.field))
    }

    pub(crate) fn value(&mut self, value: Value<'_>) -> Result<()> {
        let (field, kind) = (self.field.def, self.field.kind());
        self.check_feature_kind(match value {
            Value::List(list) => feature_kind_of(list.field().kind()),
            _ => value.integer().map(|_| Kind::Int64),
        })?;
        let raw = match (value, self.field.enum_type()) {
            (Value::List(list), _) => return self.sequence(list.iter()),
            (Value::Map(map), _) => return self.sequence(map.iter()),
            _ if self.extent == Extent::All => {
                return Err(self.refuse(&value.describe()).with_hint("give a whole list, or push one element"));
            }
            (Value::Message(view), _) if self.message.is_some_and(|def| def.full_name == view.def().full_name) => {
                Some(Raw::Message(view))
            }
            _ if self.message.is_some() => None,
            (Value::String(name), Some(ty)) => Some(Raw::Bits(ty.value_named(name)?.number() as u64)),
            (Value::Enum(value), ty) if ty != Some(value.enum_type()) => None,
            (Value::String(text), _) if !kind.is_numeric() => Some(Raw::Bytes(text.as_bytes())),
            (Value::Bytes(bytes), _) if field.needs_utf8 && std::str::from_utf8(bytes).is_err() => {
                return Err(self.refuse("bytes that are not UTF-8"));
            }
            (Value::Bytes(bytes), _) if !kind.is_numeric() => Some(Raw::Bytes(bytes)),
            (_, ty) => {
                number_bits(kind, value).filter(|&bits| ty.is_none_or(|ty| ty.admits(bits as i32))).map(Raw::Bits)
            }
        };
        write_element(field, raw.ok_or_else(|| self.refuse(&value.describe()))?, self.out);
        Ok(())
    }

    fn check_feature_kind(&self, kind: Option<Kind>) -> Result<()> {
        match kind {
            Some(kind) if self.is_new_feature && kind != self.field.kind() => {
                Err(self.refuse("values of another kind"))
            }
            _ => Ok(()),
        }
    }

    fn sequence<T: ToValue>(&mut self, elements: impl IntoIterator<Item = T>) -> Result<()> {
        self.check_feature_kind(T::feature_kind())?;
        if self.extent == Extent::One {
            return Err(self.refuse("a list"));
        }
        let mut one = Sink { extent: Extent::One, out: self.out, ..*self };
        elements.into_iter().try_for_each(|element| element.write_to(&mut one))
    }

    fn entry(&mut self, key: &dyn ToValue, value: &dyn ToValue) -> Result<()> {
        let fields = self.field.entry_fields().filter(|_| self.extent != Extent::All);
        let (key_field, value_field) = fields.ok_or_else(|| self.refuse("a key and a value"))?;
        let entry = self.out.open(self.field.def);
        for (field, part) in [(key_field, key), (value_field, value)] {
            let (extent, depth) = (Extent::One, self.depth + 1);
            part.write_to(&mut Sink { field, extent, message: field.child(), depth, out: self.out, ..*self })?;
        }
        self.out.close(entry);
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        // An integer beyond int64 would be rounded into a float.
        let is_integers = || text.bytes().all(|byte| byte.is_ascii_digit() || b"[,-] \t\r\n".contains(&byte));
        if self.is_new_feature && self.field.kind() != Kind::Int64 && is_integers() {
            return Err(Error::mismatch(format!("a new feature of integers holds int64, so it cannot take {text}")));
        }
        match self.message.filter(|_| self.field.kind() == Kind::Bytes) {
            Some(def) => {
                let fields = text.trim().strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text);
                self.value(Value::Message(
                    Document::parse_text(&self.field.schema.message_type(def.id), fields)?.view(),
                ))
            }
            None => crate::text::write_value(self.field, text, self.depth, self.out),
        }
    }
}

fn feature_kind_of(kind: Kind) -> Option<Kind> {
    match kind {
        Kind::Float | Kind::Double => Some(Kind::Float),
        Kind::String | Kind::Bytes => Some(Kind::Bytes),
        _ => kind.integer_range().map(|_| Kind::Int64),
    }
}

/// A number as the bits of a field of this kind, if it is one of that field's values.
fn number_bits(kind: Kind, value: Value<'_>) -> Option<u64> {
    let integer = value.integer();
    match (kind, value) {
        (Kind::Bool, Value::Bool(value)) => Some(value.into()),
        (Kind::Float, Value::F32(value)) => Some(value.to_bits().into()),
        (Kind::Float, Value::F64(value)) => {
            Some(value as f32).filter(|f| f.is_finite() == value.is_finite()).map(|f| f.to_bits().into())
        }
        (Kind::Float, _) => integer.filter(|&n| n as f32 as i128 == n).map(|n| (n as f32).to_bits().into()),
        (Kind::Double, Value::F32(value)) => Some(f64::from(value).to_bits()),
        (Kind::Double, Value::F64(value)) => Some(value.to_bits()),
        (Kind::Double, _) => integer.filter(|&n| n as f64 as i128 == n).map(|n| (n as f64).to_bits()),
        _ => integer.filter(|n| kind.integer_range().is_some_and(|range| range.contains(n))).map(|n| n as u64),
    }
}

macro_rules! to_value {
    ($([$($generics:tt)*] $ty:ty $(as $kind:ident)?: |$this:ident, $sink:ident| $write:expr;)*) => {$(
        impl<$($generics)*> ToValue for $ty {
            fn write_to(&self, $sink: &mut Sink<'_>) -> Result<()> {
                let $this = self;
                $write
            }

            $(fn feature_kind() -> Option<Kind> {
                Some(Kind::$kind)
            })?
        }
    )*};
    ($($ty:ty $(as $kind:ident)?),*) => { to_value!($([] $ty $(as $kind)?: |this, sink| sink.value((*this).into());)*); };
}

to_value!(i32 as Int64, i64 as Int64, u32 as Int64, u64 as Int64, f32 as Float, f64 as Float);
to_value!(bool, EnumValue<'_>, View<'_>, List<'_>, Map<'_>);
// Slices come by reference, since only a sized type can say its kind without a value.
to_value! {
    [] Value<'_>: |this, sink| sink.value(*this);
    [] usize as Int64: |this, sink| sink.value(Value::U64(*this as u64));
    [] &str as Bytes: |this, sink| sink.value(Value::String(this));
    [] String as Bytes: |this, sink| sink.value(Value::String(this));
    [] &[u8] as Bytes: |this, sink| sink.value(Value::Bytes(this));
    [] Vec<u8> as Bytes: |this, sink| sink.value(Value::Bytes(this));
    [const N: usize] [u8; N] as Bytes: |this, sink| sink.value(Value::Bytes(this));
    [] Document: |this, sink| sink.value(Value::Message(this.view()));
    [] Text<'_>: |this, sink| sink.text(this.0);
    [T: ToValue] &[T]: |this, sink| sink.sequence(*this);
    [T: ToValue] Vec<T>: |this, sink| sink.sequence(this);
    [T: ToValue, const N: usize] [T; N]: |this, sink| sink.sequence(this);
    [K: ToValue, V: ToValue] (K, V): |this, sink| sink.entry(&this.0, &this.1);
    [K: ToValue, V: ToValue, S] HashMap<K, V, S>: |this, sink| sink.sequence(this);
    [K: ToValue, V: ToValue] BTreeMap<K, V>: |this, sink| sink.sequence(this);
}

impl<T: ToValue> ToValue for &T {
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()> {
        (**self).write_to(sink)
    }

    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }

    fn feature_kind() -> Option<Kind> {
        T::feature_kind()
    }
}

impl ToValue for &dyn ToValue {
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()> {
        (**self).write_to(sink)
    }

    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()> {
        self.as_ref().ok_or_else(|| sink.refuse("`None` as an element"))?.write_to(sink)
    }

    fn is_absent(&self) -> bool {
        self.as_ref().is_none_or(T::is_absent)
    }

    fn feature_kind() -> Option<Kind> {
        T::feature_kind()
    }
}

impl<T: ToValue> ToValue for Result<T> {
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()> {
        self.as_ref().map_err(Error::clone)?.write_to(sink)
    }

    fn is_absent(&self) -> bool {
        self.as_ref().is_ok_and(T::is_absent)
    }

    fn feature_kind() -> Option<Kind> {
        T::feature_kind()
    }
}

//! A message into the caller's own types, through serde.

use std::fmt::Display;

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

use super::select::Mode;
use super::selector::Selector;
use crate::error::{Error, ErrorKind, Result};
use crate::location::Location;
use crate::schema::Field;
use crate::view::{FromValue, Value, View};

impl<'a> View<'a> {
    /// The value at `path` as a type of your own, through serde's `Deserialize`. `"."` is the whole message.
    ///
    /// Strings and bytes can be borrowed, 64-bit integers are numbers, and only the fields that a struct names are read.
    /// A path that can match several values gives them all to a sequence, as [`View::vec`] does. For any other type
    /// it must match one. An `Option` is `None` if nothing matches, or only one field that is unset.
    ///
    /// | Rust | Reads |
    /// | --- | --- |
    /// | a number, a bool, a string, bytes | as in [`FromValue`], exactly |
    /// | a struct | a message, by its fields' `.proto` or camelCase names; an unset field is its default |
    /// | `Option<T>` | `None` where the field is unset |
    /// | a sequence, a map | a list, a map; a message reads as a map of the fields that are set |
    /// | an enum of unit variants | an enum, by name |
    /// | an enum of newtype variants | the case that is set: of the oneof that the struct field is named after, or of a message |
    ///
    /// # Errors
    ///
    /// As [`View::get`]. A struct field or alias that the message lacks is an error with a suggestion, as soon as one
    /// such message is read; mark a field that is not to be read `#[serde(skip)]`. A struct with
    /// `#[serde(flatten)]` reads as a map, so its fields that may be unset need `#[serde(default)]`.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Node<'a> { name: &'a str, op: &'a str, input: Vec<&'a str> }
    ///
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let graph = tfreflect::Document::parse_text(&ty, r#"node { name: "y" op: "Neg" input: "x" }"#)?;
    /// let nodes: Vec<Node> = graph.view().deserialize("node")?;
    /// assert_eq!((nodes[0].name, nodes[0].op, nodes[0].input[0]), ("y", "Neg", "x"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn deserialize<T: Deserialize<'a>>(&self, path: impl Selector) -> Result<T> {
        let resolved = path.resolve(*self)?;
        if resolved.is_single() {
            return self.exactly_one(&resolved, |target| {
                let part = Part { value: target.value(), is_set: target.is_set, depth: 0 };
                T::deserialize(part).map_err(|error| error.inside(target.trail.location()))
            });
        }
        let mut found = Vec::new();
        resolved.visit(*self, Mode::Present, &mut |target| {
            found.push((target.trail.location(), Part { value: target.value(), is_set: target.is_set, depth: 0 }));
            Ok(true)
        })?;
        T::deserialize(Matches { found: &found, path: &|| resolved.text(*self) })
    }
}

/// What a path found that can match several values.
#[derive(Clone, Copy)]
struct Matches<'a, 'f> {
    found: &'f [(Location, Part<'a>)],
    path: &'f dyn Fn() -> String,
}

impl<'a> Matches<'a, '_> {
    fn read_only<T>(self, read: impl FnOnce(Part<'a>) -> Result<T>) -> Result<T> {
        match self.found {
            [(location, part)] => read(*part).map_err(|error| error.inside(location.clone())),
            [] => Err(Error::not_found(format!("`{}` matches nothing", (self.path)()))),
            _ => Err(Error::new(ErrorKind::Ambiguous, format!("`{}` matches more than one value", (self.path)()))
                .with_hint("read them all as a `Vec`")),
        }
    }
}

macro_rules! from_the_only_match {
    ($($method:ident($($name:ident: $ty:ty),*))*) => {$(
        fn $method<V: Visitor<'a>>(self, $($name: $ty,)* visitor: V) -> Result<V::Value> {
            self.read_only(|part| part.$method($($name,)* visitor))
        }
    )*};
}

impl<'a> de::Deserializer<'a> for Matches<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let parts = self.found.iter().flat_map(|&(ref location, part)| {
            let is_list = matches!(part.value, Value::List(_));
            let whole = (!is_list && !matches!(part.value, Value::Map(_))).then_some((Step::At(location, None), part));
            let elements = elements(part.value)
                .enumerate()
                .map(move |(index, element)| (Step::At(location, is_list.then_some(index)), part.child(element)));
            whole.into_iter().chain(elements)
        });
        Sequence(parts).visit(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.found {
            [] | [(_, Part { is_set: false, .. })] => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! { <W: Visitor<'a>> seq tuple tuple_struct ignored_any }

    from_the_only_match! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_map() deserialize_identifier()
        deserialize_unit_struct(name: &'static str)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl de::Error for Error {
    fn custom<T: Display>(reason: T) -> Self {
        Error::mismatch(reason.to_string())
    }
}

/// One value to deserialize.
#[derive(Clone, Copy)]
struct Part<'a> {
    value: Value<'a>,
    is_set: bool,
    /// Unset messages read as defaults, so a recursive struct could go on for ever.
    depth: u32,
}

/// Where a part is in what holds it. It becomes a location only in an error.
#[derive(Clone, Copy)]
enum Step<'a> {
    None,
    Field(Field<'a>),
    Element(usize),
    Key(Value<'a>),
    At(&'a Location, Option<usize>),
}

impl Step<'_> {
    #[cold]
    fn blame(self, error: Error) -> Error {
        error.inside(match self {
            Step::None => Location::default(),
            Step::Field(field) => Location::default().field(&field.def.path_name()),
            Step::Element(index) => Location::default().index(index),
            Step::Key(key) => Location::default().subscript(key),
            Step::At(location, Some(index)) => location.clone().index(index),
            Step::At(location, None) => location.clone(),
        })
    }
}

/// The elements of a list, the entries of a map, or nothing.
fn elements(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let list = crate::view::List::from_value(value).into_iter().flatten();
    list.chain(crate::view::Map::from_value(value).into_iter().flat_map(|map| map.entries().map(Value::Message)))
}

impl<'a> Part<'a> {
    fn child(self, value: Value<'a>) -> Part<'a> {
        Part { value, is_set: true, depth: self.depth }
    }

    /// What a struct's field `name` reads in `view`.
    fn member(self, view: View<'a>, name: &str) -> Result<(Step<'a>, Member<'a>)> {
        let depth = self.depth + 1;
        match (view.def().field_named(name), view.def().oneof_named(name)) {
            (Some(field), _) => {
                let raw = view.raw(field);
                let value = raw.unwrap_or_else(|| view.default_of(field)).into_value(field);
                Ok((Step::Field(view.field(field)), Member::Field(Part { value, is_set: raw.is_some(), depth })))
            }
            (None, Some(_)) => {
                let case =
                    view.oneof(name)?.map(|(field, value)| Case { field, part: Part { value, is_set: true, depth } });
                Ok((Step::None, Member::Oneof(case)))
            }
            (None, None) => Err(view.def().no_such_field(name)),
        }
    }

    fn visit_elements<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let step = |index, value| match value {
            Value::Message(entry) if entry.def().is_map_entry => Step::None,
            _ => Step::Element(index),
        };
        let parts = elements(self.value).enumerate().map(|(index, value)| (step(index, value), self.child(value)));
        Sequence(parts).visit(visitor)
    }
}

macro_rules! exact_scalars {
    ($($method:ident => $visit:ident($ty:ty),)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.value.to::<$ty>()?)
        }
    )*};
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            match self.value {
                Value::Enum(value) => visitor.visit_i32(value.number()),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> de::Deserializer<'a> for Part<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Bool(value) => visitor.visit_bool(value),
            Value::I32(value) => visitor.visit_i32(value),
            Value::I64(value) => visitor.visit_i64(value),
            Value::U32(value) => visitor.visit_u32(value),
            Value::U64(value) => visitor.visit_u64(value),
            Value::F32(value) => visitor.visit_f32(value),
            Value::F64(value) => visitor.visit_f64(value),
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Enum(value) => match value.name() {
                Some(name) => visitor.visit_borrowed_str(name),
                None => visitor.visit_i32(value.number()),
            },
            Value::List(_) => self.visit_elements(visitor),
            Value::Map(map) => {
                let entries = map.iter().map(|(key, value)| Ok((self.child(key), Step::Key(key), self.child(value))));
                visitor.visit_map(Entries { rest: entries, value: None })
            }
            Value::Message(view) => {
                let name = |field: Field<'a>| self.child(Value::String(field.name()));
                let fields =
                    view.fields().map(|(field, value)| Ok((name(field), Step::Field(field), self.child(value))));
                visitor.visit_map(Entries { rest: fields, value: None })
            }
        }
    }

    exact_scalars! {
        deserialize_f32 => visit_f32(f32),
        deserialize_f64 => visit_f64(f64),
        deserialize_str => visit_borrowed_str(&str),
        deserialize_string => visit_borrowed_str(&str),
        deserialize_bytes => visit_borrowed_bytes(&[u8]),
        deserialize_byte_buf => visit_borrowed_bytes(&[u8]),
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    serde::forward_to_deserialize_any! { <W: Visitor<'a>> bool char unit map identifier }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.is_set { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        self.value.to::<View<'a>>()?;
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            Value::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            Value::Map(_) => self.visit_elements(visitor),
            Value::Message(entry) if entry.def().is_map_entry => {
                let (key, value) = self.value.to::<(Value<'a>, Value<'a>)>()?;
                Sequence([(Step::None, self.child(key)), (Step::Key(key), self.child(value))].into_iter())
                    .visit(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &'static str, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let view: View<'a> = self.value.to()?;
        view.schema().limits().check_depth(self.depth)?;
        // serde lists a field's aliases beside it, and would take a second name for a second value.
        let mut last = None;
        let members = names.iter().filter_map(|&name| match self.member(view, name) {
            Ok((Step::Field(field), _)) if last.replace(field.number()) == Some(field.number()) => None,
            member => Some(member.map(|(step, member)| (BorrowedStrDeserializer::new(name), step, member))),
        });
        visitor.visit_map(Entries { rest: members, value: None })
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Value::Message(view) = self.value else {
            return visitor.visit_enum(StrDeserializer::new(self.value.to()?));
        };
        let mut cases = view.fields().filter(|(field, _)| field.def.oneof.is_some());
        match (cases.next(), cases.next()) {
            (Some((field, value)), None) => visitor.visit_enum(Case { field, part: self.child(value) }),
            _ => {
                Err(Error::mismatch(format!("an enum needs one case of a oneof to be set in {}", view.def().full_name)))
            }
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Sequence<I>(I);

impl<'a: 's, 's, I: Iterator<Item = (Step<'s>, Part<'a>)>> Sequence<I> {
    fn visit<V: Visitor<'a>>(mut self, visitor: V) -> Result<V::Value> {
        let value = visitor.visit_seq(&mut self)?;
        self.end().map(|()| value)
    }

    /// An array or a tuple stops at its own length.
    fn end(self) -> Result<()> {
        match self.0.count() {
            0 => Ok(()),
            left => Err(Error::mismatch(format!("the list has {left} more than the elements that were read"))),
        }
    }
}

impl<'a: 's, 's, I: Iterator<Item = (Step<'s>, Part<'a>)>> de::SeqAccess<'a> for Sequence<I> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.0.next().map(|(step, part)| seed.deserialize(part).map_err(|error| step.blame(error))).transpose()
    }
}

/// The entries of a map, or the fields of a message.
struct Entries<'a, I, D> {
    rest: I,
    value: Option<(Step<'a>, D)>,
}

impl<'a, I, K, D> de::MapAccess<'a> for Entries<'a, I, D>
where
    I: Iterator<Item = Result<(K, Step<'a>, D)>>,
    K: de::Deserializer<'a, Error = Error>,
    D: Into<Member<'a>>,
{
    type Error = Error;

    fn next_key_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some((key, step, value)) = self.rest.next().transpose()? else { return Ok(None) };
        self.value = Some((step, value));
        seed.deserialize(key).map(Some)
    }

    fn next_value_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<T::Value> {
        let (step, value) = self.value.take().ok_or_else(|| Error::mismatch("a value was asked for before its key"))?;
        match value.into() {
            Member::Field(part) => seed.deserialize(part).map_err(|error| step.blame(error)),
            Member::Oneof(case) => seed.deserialize(Oneof(case)),
        }
    }
}

enum Member<'a> {
    Field(Part<'a>),
    Oneof(Option<Case<'a>>),
}

impl<'a> From<Part<'a>> for Member<'a> {
    fn from(part: Part<'a>) -> Self {
        Member::Field(part)
    }
}

/// The case of a oneof that is set.
struct Case<'a> {
    field: Field<'a>,
    part: Part<'a>,
}

struct Oneof<'a>(Option<Case<'a>>);

impl<'a> de::Deserializer<'a> for Oneof<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let unset = || Error::not_found("no case of the oneof is set").with_hint("read it as an `Option`");
        visitor.visit_enum(self.0.ok_or_else(unset)?)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>> bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'a> de::EnumAccess<'a> for Case<'a> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<(T::Value, Self)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Error>::new(self.field.name()))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Case<'a> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'a>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.part).map_err(|error| Step::Field(self.field).blame(error))
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_seq(self.part, visitor).map_err(|error| Step::Field(self.field).blame(error))
    }

    fn struct_variant<V: Visitor<'a>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value> {
        let read = de::Deserializer::deserialize_struct(self.part, "", names, visitor);
        read.map_err(|error| Step::Field(self.field).blame(error))
    }
}

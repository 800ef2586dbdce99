//! serde's `Serialize`. It replays the printer's output, so that the mapping exists only once.

use std::cell::RefCell;

use serde::ser::{Error as _, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::lexer::{JsonLexer, JsonScalar};
use crate::view::{Value, View};

/// By the [canonical JSON mapping](crate::json). Like [`View::to_json`], it fails rather than lose anything.
///
/// Maps and sequences come without their lengths, which self-describing formats do not need.
impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::Message(*self).serialize(serializer)
    }
}

/// As it would stand in its message: see [`View`]'s implementation.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = super::lossless(*self).map_err(S::Error::custom)?;
        Next(RefCell::new(JsonLexer::new(json.as_bytes()).map_err(S::Error::custom)?)).serialize(serializer)
    }
}

/// Whichever value comes next in the text.
struct Next<'a>(RefCell<JsonLexer<'a>>);

impl<'a> Next<'a> {
    fn read<T, E: serde::ser::Error>(
        &self,
        step: impl FnOnce(&mut JsonLexer<'a>) -> crate::error::Result<T>,
    ) -> Result<T, E> {
        step(&mut self.0.borrow_mut()).map_err(E::custom)
    }
}

impl Serialize for Next<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.read(JsonLexer::scalar)? {
            Some(JsonScalar::Null) => serializer.serialize_unit(),
            Some(JsonScalar::Bool(value)) => serializer.serialize_bool(value),
            Some(JsonScalar::String(text)) => serializer.serialize_str(&text),
            // Floats always have a point or an exponent, and integers past 32 bits are strings.
            Some(JsonScalar::Number(text)) => match text.parse() {
                Ok(integer) => serializer.serialize_i64(integer),
                Err(_) => serializer.serialize_f64(text.parse().map_err(S::Error::custom)?),
            },
            None if self.read(|lexer| Ok(lexer.peek()))? == Some(b'{') => {
                let mut brackets = self.read(|lexer| lexer.open(b'{', String::new))?;
                let mut map = serializer.serialize_map(None)?;
                while let Some(name) = self.read(|lexer| lexer.next_name(&mut brackets))? {
                    map.serialize_entry(&*name.text, self)?;
                }
                map.end()
            }
            None => {
                let mut brackets = self.read(|lexer| lexer.open(b'[', || "a value".to_owned()))?;
                let mut sequence = serializer.serialize_seq(None)?;
                while self.read(|lexer| lexer.has_next(&mut brackets))? {
                    sequence.serialize_element(self)?;
                }
                sequence.end()
            }
        }
    }
}

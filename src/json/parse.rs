//! JSON to binary, led by the message's type.

use std::borrow::Cow;
use std::ops::Range;

use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, PAD_INDIFFERENT};
use base64::{Engine, alphabet};
use smallvec::{SmallVec, smallvec};

use super::lexer::{JsonLexer, JsonScalar, Name};
use super::number::{is_number, whole_number};
use super::well_known::{WellKnown, is_null_value};
use crate::error::{Error, Result};
use crate::location::{Location, Quoted};
use crate::remark::{RemarkKind, Remarks};
use crate::schema::{EnumType, Field, FieldDef, Kind, MessageDef, MessageType, Schema, Shape};
use crate::text::note_escaped_path;
use crate::wire::Writer;

/// The conformance suite requires unused bits to be ignored.
const TOLERANT: GeneralPurposeConfig = PAD_INDIFFERENT.with_decode_allow_trailing_bits(true);
static STANDARD: GeneralPurpose = GeneralPurpose::new(&alphabet::STANDARD, TOLERANT);
static URL_SAFE: GeneralPurpose = GeneralPurpose::new(&alphabet::URL_SAFE, TOLERANT);

pub(super) fn to_binary(ty: &MessageType, source: &[u8], lenient: bool) -> Result<(Vec<u8>, Remarks)> {
    let lexer = JsonLexer::new(source)?;
    let out = Writer::with_capacity(source.len().min(1 << 20) / 2);
    let is_rest_reply = ty.full_name() == "tensorflow.serving.GetModelMetadataResponse";
    let implied_url = is_rest_reply.then_some("type.googleapis.com/tensorflow.serving.SignatureDefMap");
    let mut parser = JsonParser { schema: ty.schema(), lexer, out, implied_url, lenient, remarks: Remarks::new() };
    parser.message(ty.def(), 0)?;
    parser.lexer.end()?;
    Ok((parser.out.finish(), parser.remarks))
}

/// In its methods, `depth` is that of the message being read, or of the one that holds the field.
pub(super) struct JsonParser<'a> {
    pub(super) schema: &'a Schema,
    pub(super) lexer: JsonLexer<'a>,
    pub(super) out: Writer,
    /// What an `Any` holds if it has a `signature_def` and no `@type`, as in TensorFlow Serving's REST reply.
    pub(super) implied_url: Option<&'static str>,
    lenient: bool,
    remarks: Remarks,
}

/// A map key: the bits of a number, or a string.
type Key<'a> = (u64, Cow<'a, str>);

impl<'a> JsonParser<'a> {
    pub(super) fn message(&mut self, def: &'a MessageDef, depth: u32) -> Result<()> {
        self.check_depth(depth)?;
        match WellKnown::of(self.schema, def) {
            Some(known) => self.well_known(known, depth),
            None => self.object(def, depth, &[]),
        }
    }

    pub(super) fn check_depth(&mut self, depth: u32) -> Result<()> {
        self.schema.limits().check_depth(depth).map_err(|error| {
            let start = self.lexer.start();
            self.lexer.point(error, start..start + 1)
        })
    }

    /// The members named in `handled` are the caller's business.
    pub(super) fn object(&mut self, def: &'a MessageDef, depth: u32, handled: &[&str]) -> Result<()> {
        let mut brackets = self.lexer.open(b'{', || format!("an object for {}", def.full_name))?;
        // A flag for each field, then one for each oneof.
        let mut given: SmallVec<[bool; 64]> = smallvec![false; def.fields.len() + def.oneofs.len()];
        let mut next = 0;
        while let Some(name) = self.lexer.next_name(&mut brackets)? {
            let is_handled = handled.contains(&&*name.text);
            let Some(field) = find_field(def, &name.text, next).filter(|_| !is_handled) else {
                if !is_handled {
                    self.unknown_field(def, name)?;
                }
                self.lexer.skip_value(self.schema.limits())?;
                continue;
            };
            next = field.index as usize + 1;
            if std::mem::replace(&mut given[field.index as usize], true) {
                return Err(self.given_twice(format!("the field `{}`", field.name), name.span));
            }
            if self.lexer.peek() == Some(b'n') && !self.takes_null(field) && self.lexer.eat_null() {
                continue;
            }
            if let Some(oneof) = field.oneof.map(|index| index as usize)
                && std::mem::replace(&mut given[def.fields.len() + oneof], true)
            {
                return Err(self.given_twice(format!("a case of the oneof `{}`", def.oneofs[oneof]), name.span));
            }
            self.within(|inner| Location::default().field(&field.path_name()).join(inner), |p| p.field(field, depth))?;
        }
        Ok(())
    }

    /// Gives the errors and remarks of `read` their place in the enclosing message.
    #[inline(always)]
    fn within(
        &mut self,
        place: impl Fn(&Location) -> Location,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mark = self.remarks.mark();
        read(self).map_err(|error| error.inside(place(&Location::default())))?;
        self.remarks.relocate(mark, place);
        Ok(())
    }

    /// Whether `null` is a value of the field, where for others it means unset.
    fn takes_null(&self, field: &FieldDef) -> bool {
        let is_value = |id| matches!(WellKnown::of(self.schema, self.schema.def(id)), Some(WellKnown::Value(_)));
        !field.is_repeated()
            && (field.message.is_some_and(is_value) || field.enum_type.as_ref().is_some_and(is_null_value))
    }

    #[cold]
    pub(super) fn given_twice(&self, what: String, span: Range<usize>) -> Error {
        self.lexer.point(Error::malformed(format!("{what} is given twice")).with_hint("keep one of them"), span)
    }

    #[cold]
    fn unknown_field(&mut self, def: &MessageDef, name: Name<'_>) -> Result<()> {
        if self.lenient {
            self.skipped(format!("skipped `{:.100}`, which is no field of {}", name.text, def.full_name));
            return Ok(());
        }
        let shown = format!("{:.100}", name.text);
        let error = def.no_such_field(&shown).suggesting(&shown, def.fields.iter().map(|field| &*field.json_name));
        Err(self.lexer.point(error, name.span))
    }

    /// A member of an `Any` that may have only those in `names`.
    #[cold]
    pub(super) fn stray_member(&mut self, name: &str, names: &[&str], span: Range<usize>) -> Result<()> {
        if !self.lenient {
            let error = Error::not_found(format!("this Any can have no member `{name:.100}`"));
            return Err(self.lexer.point(error.with_hint(format!("it has `{}`", names.join("` and `"))), span));
        }
        self.skipped(format!("skipped `{name:.100}`, which is no member of this Any"));
        self.lexer.skip_value(self.schema.limits())
    }

    fn skipped(&mut self, text: String) {
        self.remarks.note(RemarkKind::Skipped, text, Location::default);
    }

    pub(super) fn field(&mut self, field: &'a FieldDef, depth: u32) -> Result<()> {
        match field.shape {
            Shape::List => self.list(field, depth),
            Shape::Map => self.map(field, depth),
            _ => self.element(field, depth),
        }
    }

    fn list(&mut self, field: &'a FieldDef, depth: u32) -> Result<()> {
        let mut brackets = self.lexer.open(b'[', || format!("an array for the repeated field `{}`", field.name))?;
        let run = (field.is_packed && self.lexer.peek() != Some(b']')).then(|| self.out.open(field));
        let mut index = 0;
        while self.lexer.has_next(&mut brackets)? {
            self.within(
                |inner| Location::default().index(index).join(inner),
                |parser| {
                    if run.is_none() {
                        return parser.element(field, depth);
                    }
                    if let Some(bits) = parser.bits(field)? {
                        parser.out.bits(field.kind, bits);
                    }
                    Ok(())
                },
            )?;
            index += 1;
        }
        if let Some(run) = run {
            self.out.close(run);
        }
        Ok(())
    }

    fn map(&mut self, field: &'a FieldDef, depth: u32) -> Result<()> {
        let mut brackets = self.lexer.open(b'{', || format!("an object for the map `{}`", field.name))?;
        let Some((key_field, value_field)) = Field::new(self.schema, field).entry_fields() else {
            return Err(Error::mismatch(format!("the entries of `{}` are not pairs", field.name)));
        };
        let mut keys = SmallVec::<[(Key<'a>, Range<usize>); 4]>::new();
        while let Some(name) = self.lexer.next_name(&mut brackets)? {
            self.check_depth(depth + 1)?;
            let kind = key_field.kind();
            let key = parse_key(kind, name.text).map_err(|error| self.lexer.point(error, name.span.clone()))?;
            self.within(
                |inner| Location::default().subscript(key_literal(kind, &key)).join(inner),
                |parser| parser.entry(field, [key_field.def, value_field.def], &key, depth + 1),
            )?;
            keys.push((key, name.span));
        }
        // The sort is stable, so the second of a pair is the later one.
        keys.sort_by(|a, b| a.0.cmp(&b.0));
        match keys.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some([_, (key, span)]) => {
                Err(self.given_twice(format!("the key {:.100}", key_literal(key_field.kind(), key)), span.clone()))
            }
            _ => Ok(()),
        }
    }

    fn entry(
        &mut self,
        map: &FieldDef,
        [key_field, value]: [&'a FieldDef; 2],
        key: &Key<'_>,
        depth: u32,
    ) -> Result<()> {
        // A number is read first, since an enum value that is skipped takes its entry with it.
        let bits = match value.kind.is_numeric().then(|| self.bits(value)).transpose()? {
            Some(None) => return Ok(()),
            bits => bits.flatten(),
        };
        let entry = self.out.open(map);
        match key_field.kind {
            Kind::String => self.out.bytes_field(key_field, key.1.as_bytes()),
            _ => self.out.bits_field(key_field, key.0),
        }
        match bits {
            Some(bits) => self.out.bits_field(value, bits),
            None => self.element(value, depth)?,
        }
        self.out.close(entry);
        Ok(())
    }

    /// One record: a single value, or an element of a list.
    pub(super) fn element(&mut self, field: &'a FieldDef, depth: u32) -> Result<()> {
        match (field.message, field.kind) {
            (Some(id), _) => {
                let record = self.out.open(field);
                self.message(self.schema.def(id), depth + 1)?;
                self.out.close(record);
            }
            (_, Kind::String) => {
                let text = self.lexer.quoted("a string")?.text;
                if let Cow::Owned(unescaped) = &text {
                    note_escaped_path(&field.name, unescaped.as_bytes(), &mut self.remarks);
                }
                self.out.bytes_field(field, text.as_bytes());
            }
            (_, Kind::Bytes) => self.base64(field)?,
            _ => {
                if let Some(bits) = self.bits(field)? {
                    self.out.bits_field(field, bits);
                }
            }
        }
        Ok(())
    }

    pub(super) fn base64(&mut self, field: &FieldDef) -> Result<()> {
        let Name { text, span } = self.lexer.quoted("a string of base64")?;
        let is_url_safe = memchr::memchr2(b'-', b'_', text.as_bytes()).is_some();
        let engine = if is_url_safe { &URL_SAFE } else { &STANDARD };
        let record = self.out.open(field);
        engine.decode_vec(&*text, self.out.tail()).map_err(|_| {
            let error = Error::malformed("this string is not base64, which is how JSON holds bytes");
            let hint = match text.len() {
                ..=60 => format!("for these very characters, write \"{}\"", STANDARD.encode(&*text)),
                _ => "encode the bytes as base64, without line breaks".to_owned(),
            };
            self.lexer.point(error.with_hint(hint), span)
        })?;
        self.out.close(record);
        Ok(())
    }

    /// A number, bool or enum value. `None` for an enum value that is skipped.
    fn bits(&mut self, field: &FieldDef) -> Result<Option<u64>> {
        let start = self.lexer.start();
        let scalar = self.lexer.scalar()?;
        let bits = match (&scalar, field.kind, &field.enum_type) {
            (Some(JsonScalar::Bool(value)), Kind::Bool, _) => Ok(Some(u64::from(*value))),
            (_, Kind::Bool, _) => return Err(self.lexer.unexpected_at(start, "`true` or `false`")),
            (Some(JsonScalar::Null), _, Some(ty)) if is_null_value(ty) => Ok(Some(0)),
            (Some(JsonScalar::Number(text)), _, Some(ty)) => self.enum_bits(ty, text),
            (Some(JsonScalar::String(text)), _, Some(ty)) => self.enum_bits(ty, text),
            (Some(JsonScalar::Number(text)), kind, _) => number_bits(kind, text).map(Some),
            (Some(JsonScalar::String(text)), kind, _) => quoted_number_bits(kind, text).map(Some),
            _ => {
                let wanted = format!("a value of type {}", Field::new(self.schema, field).element_type_name());
                return Err(self.lexer.unexpected_at(start, &wanted));
            }
        };
        bits.map_err(|error| self.lexer.since(start, error))
    }

    fn enum_bits(&mut self, ty: &EnumType, text: &str) -> Result<Option<u64>> {
        let number = match ty.number_of(text.as_bytes()) {
            None if is_number(text) => Some(number_bits(Kind::Enum, text)? as i32).filter(|&number| ty.admits(number)),
            named => named,
        };
        match number {
            Some(number) => Ok(Some(number as u64)),
            None if self.lenient => {
                self.skipped(format!("skipped `{text:.100}`, which is no value of {}", ty.full_name()));
                Ok(None)
            }
            None => Err(Error::not_found(format!("{} has no value `{text:.100}`", ty.full_name()))
                .suggesting(text, ty.values().map(|(name, _)| name))),
        }
    }
}

/// Fields mostly come in order, so the search starts at `next`.
#[inline]
fn find_field<'a>(def: &'a MessageDef, name: &str, next: usize) -> Option<&'a FieldDef> {
    let (earlier, later) = def.fields.split_at(next);
    let fields = || later.iter().chain(earlier);
    fields()
        .find(|field| field.json_name == name)
        .or_else(|| fields().find(|field| field.name == name && !field.is_extension))
}

fn parse_key(kind: Kind, text: Cow<'_, str>) -> Result<Key<'_>> {
    let bits = match (kind, &*text) {
        (Kind::String, _) => return Ok((0, text)),
        (Kind::Bool, "true") => 1,
        (Kind::Bool, "false") => 0,
        (Kind::Bool, _) => return Err(Error::mismatch("the keys of this map are \"true\" and \"false\"")),
        _ => quoted_number_bits(kind, &text)?,
    };
    Ok((bits, Cow::Borrowed("")))
}

fn key_literal(kind: Kind, (bits, text): &Key<'_>) -> String {
    if kind == Kind::String { Quoted(text.as_bytes()).to_string() } else { kind.key_literal(*bits) }
}

fn quoted_number_bits(kind: Kind, text: &str) -> Result<u64> {
    let special = |float: f32, double: f64| if kind == Kind::Float { float.to_bits().into() } else { double.to_bits() };
    match (kind, text) {
        _ if is_number(text) => number_bits(kind, text),
        (Kind::Float | Kind::Double, "NaN") => Ok(special(f32::NAN, f64::NAN)),
        (Kind::Float | Kind::Double, "Infinity") => Ok(special(f32::INFINITY, f64::INFINITY)),
        (Kind::Float | Kind::Double, "-Infinity") => Ok(special(f32::NEG_INFINITY, f64::NEG_INFINITY)),
        (Kind::Float | Kind::Double, _) => Err(Error::mismatch(format!("this string is no {kind}"))
            .with_hint("write a number, \"NaN\", \"Infinity\" or \"-Infinity\"")),
        _ => Err(Error::mismatch(format!("this string is no {kind}")).with_hint("write a whole number")),
    }
}

/// `text` is a valid number.
fn number_bits(kind: Kind, text: &str) -> Result<u64> {
    let out_of_range = || Error::mismatch(format!("{text:.40} is out of range for {kind}"));
    let Some(range) = kind.integer_range() else {
        let bits = match kind {
            Kind::Float => {
                text.parse::<f32>().ok().filter(|value| value.is_finite()).map(|value| value.to_bits().into())
            }
            _ => text.parse::<f64>().ok().filter(|value| value.is_finite()).map(f64::to_bits),
        };
        return bits.ok_or_else(|| out_of_range().with_hint("write \"Infinity\" or \"-Infinity\" if that is meant"));
    };
    match whole_number(text) {
        Some(value) if range.contains(&value) => Ok(value as u64),
        Some(_) => Err(out_of_range().with_hint(format!("it runs from {} to {}", range.start(), range.end()))),
        None => Err(Error::mismatch(format!("{text:.40} is not a whole number, as {kind} requires"))),
    }
}

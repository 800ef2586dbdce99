//! Reads the types that have a JSON form of their own.

use super::lexer::Name;
use super::parse::JsonParser;
use super::time::{parse_duration, parse_timestamp};
use super::well_known::{WellKnown, path_from_camel_case};
use crate::error::{Error, Result};
use crate::schema::FieldDef;
use crate::view::Document;

impl<'a> JsonParser<'a> {
    #[inline(never)]
    pub(super) fn well_known(&mut self, known: WellKnown<'a>, depth: u32) -> Result<()> {
        match known {
            WellKnown::Any { url, value } => self.any(url, value, depth),
            WellKnown::Timestamp { seconds, nanos } => {
                let wanted = "a timestamp of the years 1 to 9999, such as \"2024-05-17T09:30:00.250Z\"";
                self.time(seconds, nanos, parse_timestamp, wanted)
            }
            WellKnown::Duration { seconds, nanos } => {
                self.time(seconds, nanos, parse_duration, "a duration of at most 10,000 years, such as \"1.5s\"")
            }
            WellKnown::FieldMask(paths) => self.field_mask(paths),
            WellKnown::Transparent(field) => self.field(field, depth),
            WellKnown::Value([null, number, string, boolean, object, list]) => {
                let case = match self.lexer.peek() {
                    Some(b'n') => null,
                    Some(b'-' | b'0'..=b'9') => number,
                    Some(b'"') => string,
                    Some(b't' | b'f') => boolean,
                    Some(b'{') => object,
                    Some(b'[') => list,
                    _ => return Err(self.lexer.unexpected("a value")),
                };
                self.element(case, depth)
            }
        }
    }

    fn time(
        &mut self,
        seconds: &FieldDef,
        nanos: &FieldDef,
        parse: fn(&str) -> Option<(i64, i32)>,
        wanted: &str,
    ) -> Result<()> {
        let Name { text, span } = self.lexer.quoted(wanted)?;
        let time =
            parse(&text).ok_or_else(|| self.lexer.point(Error::malformed(format!("expected {wanted}")), span))?;
        for (field, value) in [(seconds, time.0), (nanos, time.1.into())] {
            if value != 0 {
                self.out.bits_field(field, value as u64);
            }
        }
        Ok(())
    }

    fn field_mask(&mut self, paths: &FieldDef) -> Result<()> {
        const WANTED: &str = "camelCase paths between commas, such as \"name,tensorShape.dim\"";
        let Name { text, span } = self.lexer.quoted(WANTED)?;
        for path in text.split(',').filter(|path| !path.is_empty()) {
            let Some(path) = path_from_camel_case(path) else {
                return Err(self.lexer.point(Error::malformed(format!("expected {WANTED}")), span));
            };
            self.out.bytes_field(paths, path.as_bytes());
        }
        Ok(())
    }

    fn any(&mut self, url_field: &FieldDef, value_field: &FieldDef, depth: u32) -> Result<()> {
        let (url, is_opaque) = self.look_into_any()?;
        let Some(url) = url else { return self.members(&[], |_| Ok(())) };
        self.out.bytes_field(url_field, url.text.as_bytes());
        if is_opaque {
            return self.members(&["@type", "@value"], |parser| parser.base64(value_field));
        }
        let Some(def) = self.schema.def_at_url(&url.text) else {
            let error = Error::not_found(format!("the schema has no type for the URL `{:.200}`", url.text));
            let hint = "use a schema that has it, or give the message's binary in base64 as \"@value\"";
            return Err(self.lexer.point(error.with_hint(hint), url.span));
        };
        self.check_depth(depth + 1)?;
        let outer = std::mem::take(&mut self.out);
        match WellKnown::of(self.schema, def) {
            Some(known) => self.members(&["@type", "value"], |parser| parser.well_known(known, depth + 1))?,
            // Go's runtime counts `Empty` among the well-known types, and C++'s does not.
            None if def.full_name == "google.protobuf.Empty" => {
                self.members(&["@type", "value"], |parser| parser.object(def, depth + 1, &[]))?
            }
            None => self.object(def, depth + 1, &["@type"])?,
        }
        // To the enclosing message the contents are only bytes, so equal contents must give equal ones.
        let contents = std::mem::replace(&mut self.out, outer).finish();
        let contents = Document::parse_at(self.schema, def, contents.into(), depth + 1)?;
        self.out.bytes_field(value_field, &contents.view().encode());
        Ok(())
    }

    /// The `@type` of the object that comes next, and whether it has a `@value`. They may stand anywhere in it.
    fn look_into_any(&self) -> Result<(Option<Name<'a>>, bool)> {
        let mut ahead = self.lexer;
        let mut url = None;
        let mut implied = None;
        let mut is_opaque = false;
        let mut brackets = ahead.open(b'{', || "an object for google.protobuf.Any".to_owned())?;
        while let Some(name) = ahead.next_name(&mut brackets)? {
            is_opaque |= name.text == "@value";
            if matches!(&*name.text, "signature_def" | "signatureDef") {
                implied = self.implied_url.map(|url| Name { text: url.into(), span: name.span.clone() });
            }
            if name.text != "@type" {
                ahead.skip_value(self.schema.limits())?;
            } else if url.replace(ahead.quoted("a type's URL")?).is_some() {
                return Err(self.given_twice("`@type`".to_owned(), name.span));
            }
        }
        Ok((url.or(implied), is_opaque))
    }

    /// An `Any` that may have only the members in `names`. `read` takes the one that is not `@type`.
    fn members(&mut self, names: &[&str], read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut brackets = self.lexer.open(b'{', String::new)?;
        let mut read = Some(read);
        while let Some(Name { text, span }) = self.lexer.next_name(&mut brackets)? {
            match (names, &*text) {
                ([], _) => {
                    let error = Error::malformed("this Any does not say what type it holds");
                    let hint = "add a member such as \"@type\": \"type.googleapis.com/tensorflow.AssetFileDef\"";
                    return Err(self.lexer.point(error.with_hint(hint), span));
                }
                (_, "@type") => self.lexer.skip_value(self.schema.limits())?,
                (_, name) if names.contains(&name) => {
                    read.take().ok_or_else(|| self.given_twice(format!("`{name}`"), span))?(self)?
                }
                (_, name) => self.stray_member(name, names, span)?,
            }
        }
        Ok(())
    }
}

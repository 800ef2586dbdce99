//! Writes the types that have a JSON form of their own.

use super::print::JsonPrinter;
use super::time::{format_duration, format_timestamp};
use super::well_known::{WellKnown, path_to_camel_case};
use crate::error::{Error, ErrorKind, Result};
use crate::location::Quoted;
use crate::remark::RemarkKind;
use crate::schema::{FieldDef, Kind};
use crate::view::{Raw, View};

impl JsonPrinter<'_> {
    #[inline(never)]
    pub(super) fn well_known(&mut self, known: WellKnown<'_>, view: View<'_>, depth: u32) -> Result<()> {
        let text = match known {
            WellKnown::Any { url, value } => {
                return self.any(view, view.raw_or_default(url).bytes(), view.raw_or_default(value).bytes(), depth);
            }
            WellKnown::Transparent(field) => return self.raw(field, view.raw_or_default(field), depth),
            WellKnown::Value(_) => return self.dynamic_value(view, depth),
            WellKnown::Timestamp { seconds, nanos } => time(view, seconds, nanos, format_timestamp)?,
            WellKnown::Duration { seconds, nanos } => time(view, seconds, nanos, format_duration)?,
            WellKnown::FieldMask(paths) => field_mask(view.raw_or_default(paths))?,
        };
        self.string(text.as_bytes());
        Ok(())
    }

    fn dynamic_value(&mut self, view: View<'_>, depth: u32) -> Result<()> {
        match view.raw_fields().next() {
            Some((case, raw)) if case.kind == Kind::Double && !f64::from_bits(raw.bits()).is_finite() => {
                return Err(no_form(format!("a google.protobuf.Value of {}", f64::from_bits(raw.bits()))));
            }
            Some((case, raw)) if case.kind != Kind::Enum || raw.bits() == 0 => return self.raw(case, raw, depth),
            _ => self
                .note(RemarkKind::Lost, "JSON cannot carry a google.protobuf.Value of no known kind, so it has null"),
        }
        self.out.raw("null");
        Ok(())
    }

    fn any(&mut self, any: View<'_>, url: &[u8], bytes: &[u8], depth: u32) -> Result<()> {
        if url.is_empty() && bytes.is_empty() {
            self.out.raw("{}");
            return Ok(());
        }
        self.out.open(b'{');
        self.name("@type", true);
        self.string(url);
        let def = std::str::from_utf8(url).ok().and_then(|url| any.schema().def_at_url(url));
        let has_our_name = |field: &FieldDef| matches!(&*field.json_name, "@type" | "@value");
        match def.map(|def| any.parse_embedded(def, bytes, depth + 1)) {
            Some(Ok(contents)) if WellKnown::of(any.schema(), contents.view().def()).is_some() => {
                self.name("value", false);
                self.message(&contents.view(), depth + 1)?;
            }
            Some(Ok(contents)) if contents.view().def().fields.iter().any(|f| has_our_name(f) && f.is_name_taken) => {
                self.opaque(url, bytes, "has a field with no name of its own in JSON, in")?;
            }
            Some(Ok(contents)) => {
                self.note_unknown_fields(&contents.view());
                // Parsers take a field's `.proto` name too, and that cannot be mistaken for the Any's own members.
                let outer = self.style.proto_names;
                self.style.proto_names |= contents.view().def().fields.iter().any(has_our_name);
                self.members(&contents.view(), depth + 1, false)?;
                self.style.proto_names = outer;
            }
            Some(Err(error)) if matches!(error.kind(), ErrorKind::Limit(_)) => return Err(error),
            Some(Err(_)) => self.opaque(url, bytes, "does not hold a valid")?,
            None => self.opaque(url, bytes, "has a type that the schema lacks,")?,
        }
        self.out.close(b'}', false);
        Ok(())
    }

    /// The specification has no form for these. Refusing would shut out whole models for the sake of one old field.
    #[cold]
    fn opaque(&mut self, url: &[u8], bytes: &[u8], problem: &str) -> Result<()> {
        let url = Quoted(&url[..url.len().min(200)]);
        let text = format!("an Any {problem} {url}, so its bytes are in \"@value\", which only tfreflect reads");
        self.note(RemarkKind::Doubt, text);
        self.name("@value", false);
        self.out.base64(bytes)
    }
}

fn time(
    view: View<'_>,
    seconds: &FieldDef,
    nanos: &FieldDef,
    format: fn(i64, i32) -> Option<String>,
) -> Result<String> {
    let seconds = view.raw_or_default(seconds).bits() as i64;
    let nanos = view.raw_or_default(nanos).bits() as i32;
    format(seconds, nanos)
        .ok_or_else(|| no_form(format!("a {} of {seconds} seconds and {nanos} nanos", view.def().full_name)))
}

fn field_mask(paths: Raw<'_>) -> Result<String> {
    let Raw::List(paths) = paths else { return Ok(String::new()) };
    let in_camel_case = |path: Raw<'_>| {
        let camel = std::str::from_utf8(path.bytes()).ok().and_then(path_to_camel_case);
        camel.ok_or_else(|| no_form(format!("the FieldMask path {}", Quoted(path.bytes()))))
    };
    Ok(paths.raw_iter().map(in_camel_case).collect::<Result<Vec<_>>>()?.join(","))
}

#[cold]
fn no_form(what: String) -> Error {
    Error::unsupported(format!("JSON has no form for {what}")).with_hint("text format and binary can hold it")
}

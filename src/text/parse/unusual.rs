//! Names that are not plain fields: extensions, the contents of an `Any`, and what the schema lacks.

use super::{Frame, TextParser};
use crate::error::{Advice, Error, Result};
use crate::location::Location;
use crate::remark::RemarkKind;
use crate::schema::{FieldDef, MessageDef};
use crate::text::cursor::{TextCursor, is_word};
use crate::view::Document;
use crate::wire::Writer;

impl<'a> TextParser<'a> {
    /// Deals with a name at `start` that is not a field's usual one. Gives the field if its value is still to be read.
    #[cold]
    #[inline(never)]
    pub(super) fn unusual_field(
        &mut self,
        frame: &Frame<'a>,
        start: usize,
        closer: Option<u8>,
        out: &mut Writer,
    ) -> Result<Option<&'a FieldDef>> {
        let def = frame.def;
        let name = match self.cursor.byte(start) {
            b'[' => format!("[{}]", self.cursor.bracketed_name()?),
            byte if is_word(byte) => self.taken_since(start),
            _ => return Err(not_a_name(self.cursor, closer)),
        };
        let is_named = |field: &&FieldDef| field.text_name() == name || !field.is_extension && field.name == name;
        if let Some(field) = def.fields.iter().find(is_named) {
            return Ok(Some(field));
        }
        let missing = format!("{} has no field `{name}`", def.full_name);
        if let Some((_, type_name)) = name.trim_end_matches(']').rsplit_once('/').filter(|_| def.is_any()) {
            if let Some(contents) = self.schema.def_named(type_name) {
                return self.any(frame, &name[1..name.len() - 1], contents, start, out).map(|()| None);
            }
            let reason = format!("the schema has no message type `{type_name}`");
            self.skip_if_lenient(start, reason, |error| error.with_advice(Advice::ExtendSchema))?;
        } else if def.reserved_names.contains(&name) {
            self.remarks.note(RemarkKind::Skipped, format!("skipped: {missing} any more"), Location::default);
        } else {
            self.stray_name = (!self.options.lenient).then(|| name.clone());
            self.skip_if_lenient(start, missing, |error| {
                if name.bytes().all(|byte| byte.is_ascii_digit()) {
                    error.with_advice(Advice::SkipNumberedFields)
                } else {
                    def.no_such_field(&name)
                }
            })?;
        }
        self.cursor.skip_field(frame.depth, self.schema.limits()).map(|()| None)
    }

    /// The contents of an `Any`, after their URL.
    fn any(&mut self, frame: &Frame<'a>, url: &str, def: &'a MessageDef, start: usize, out: &mut Writer) -> Result<()> {
        if self.counts[frame.counts..][..2] != [0, 0] {
            return Err(self.cursor.since(start, Error::malformed("an Any holds only one message")));
        }
        self.cursor.eat(b':');
        let depth = frame.depth + 1;
        let mark = self.remarks.mark();
        let mut contents = Writer::default();
        let here = || Location::default().cast(&def.full_name);
        let closer = self.open_brace(depth)?;
        self.fields(def, Some(closer), depth, &mut contents).map_err(|error| error.inside(here()))?;
        self.remarks.relocate(mark, |inner| here().join(inner));
        // They stay bytes from here on, so they are put in order now.
        let contents = Document::parse_at(self.schema, def, contents.finish().into(), depth)?.view().encode();
        out.bytes_field(&frame.def.fields[0], url.as_bytes());
        out.bytes_field(&frame.def.fields[1], &contents);
        self.counts[frame.counts..][..2].copy_from_slice(&[1, (!contents.is_empty()).into()]);
        self.cursor.eat_separator();
        Ok(())
    }

    /// For a name since `start` that the schema lacks: a remark, or else the error that `explain` completes.
    #[cold]
    pub(super) fn skip_if_lenient(
        &mut self,
        start: usize,
        reason: String,
        explain: impl FnOnce(Error) -> Error,
    ) -> Result<()> {
        if !self.options.lenient {
            return Err(self.cursor.since(start, explain(Error::not_found(reason))));
        }
        self.remarks.note(RemarkKind::Skipped, format!("skipped: {reason}"), Location::default);
        Ok(())
    }

    /// Cut to a length that suits a message.
    pub(super) fn taken_since(&self, start: usize) -> String {
        String::from_utf8_lossy(&self.cursor.source[start..self.cursor.at.min(start + 500)]).into_owned()
    }
}

#[cold]
fn not_a_name(cursor: TextCursor<'_>, closer: Option<u8>) -> Error {
    let error = match closer {
        Some(closer) => cursor.expected(&format!("the name of a field or `{}`", char::from(closer))),
        None => cursor.expected("the name of a field"),
    };
    match (cursor.byte(cursor.at), closer) {
        (b'}' | b'>', None) => error.with_hint("nothing is open here: remove it, or add the missing `{` before it"),
        (b'{', None) => error.with_hint("the outermost message has no braces; this may be JSON"),
        (b'"' | b'\'', _) => error.with_hint("names go without quotes"),
        (b'`', _) => error.with_hint("remove the Markdown fence around the message"),
        _ => error,
    }
}

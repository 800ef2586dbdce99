//! Parses text format into wire bytes.

mod locate;
mod run;
mod unusual;

use self::locate::place;
use super::cursor::{TextCursor, is_word};
use super::encoding::to_utf8;
use super::windows_path::note_escaped_path;
use crate::error::{Error, Result};
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::schema::{Field, FieldDef, Kind, MessageDef, MessageType, Schema, Shape};
use crate::view::Document;
use crate::wire::{Open, Writer};

/// How to read text format.
///
/// The syntax is that of `protoc --encode`. A byte order mark, UTF-16 and TensorFlow's `<<END` strings are read too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParseOptions {
    lenient: bool,
    /// Whether the last of two values for a singular field counts, where the default is an error.
    merges: bool,
}

impl ParseOptions {
    /// The defaults.
    pub fn new() -> Self {
        ParseOptions::default()
    }

    /// For a file of `ty`. TensorFlow merges a checkpoint's state file, so people add a line to go back to an older one.
    pub(crate) fn as_tensorflow_reads(ty: &MessageType) -> Self {
        ParseOptions { merges: ty.full_name() == "tensorflow.CheckpointState", ..ParseOptions::new() }
    }

    /// Skips the fields, enum values and `Any` types that the schema lacks, where the default is an error.
    #[must_use]
    pub fn with_lenient(mut self, lenient: bool) -> Self {
        self.lenient = lenient;
        self
    }

    /// Reads one message. The remarks list what was skipped, which includes fields whose names are reserved.
    ///
    /// The text becomes binary in one pass, which is then indexed. The document keeps none of the text.
    ///
    /// ```
    /// use tfreflect::text::ParseOptions;
    ///
    /// let ty = tfreflect::Schema::tensorflow().message("NodeDef")?;
    /// let (node, skipped) = ParseOptions::new().with_lenient(true).parse(&ty, "op: 'Add' colour: 3")?;
    /// assert_eq!(node.view().get::<&str>("op")?, "Add");
    /// assert_eq!(skipped.iter().len(), 1);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Malformed`](crate::ErrorKind::Malformed) for bad syntax or encoding, a singular field that is given twice,
    ///   or two cases of one oneof.
    /// - [`NotFound`](crate::ErrorKind::NotFound) for a field, an enum value or an `Any` type that the schema lacks,
    ///   unless parsing is lenient.
    /// - [`Mismatch`](crate::ErrorKind::Mismatch) for a number that is out of its field's range.
    /// - [`Limit`](crate::ErrorKind::Limit) if the message is deeper or larger than the schema's limits allow.
    ///
    /// An error about a place in the text has its line and column.
    pub fn parse(&self, ty: &MessageType, text: impl AsRef<[u8]>) -> Result<(Document, Remarks)> {
        let source = to_utf8(text.as_ref())?;
        let mut out = Writer::with_capacity(source.len() / 4);
        let mut parser = TextParser::new(*self, ty.schema(), &source);
        parser.fields(ty.def(), None, 0, &mut out)?;
        Ok((Document::parse(ty, out.finish())?, parser.remarks))
    }
}

impl Document {
    /// Reads text format. [`ParseOptions`] has the choices.
    ///
    /// ```
    /// use tfreflect::{Document, Schema};
    ///
    /// let ty = Schema::tensorflow().message("TensorShapeProto")?;
    /// let shape = Document::parse_text(&ty, "dim { size: 2 } dim { size: 3 }")?;
    /// assert_eq!(shape.view().vec::<i64>("dim[*].size")?, [2, 3]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`ParseOptions::parse`]: bad syntax, a name that the schema lacks, a value that does not suit its
    /// field, or a limit.
    pub fn parse_text(ty: &MessageType, text: impl AsRef<[u8]>) -> Result<Self> {
        Ok(ParseOptions::new().parse(ty, text)?.0)
    }
}

/// Writes the records for what would follow `field:` in a message at `depth`. A message may go without its braces.
pub(crate) fn write_value(field: Field<'_>, source: &str, depth: u32, out: &mut Writer) -> Result<()> {
    let mut parser = TextParser::new(ParseOptions::new(), field.schema, source.as_bytes());
    let mut ahead = parser.cursor;
    let is_list = field.def.is_repeated() && ahead.eat(b'[');
    let is_bare = !(matches!(ahead.peek(), b'{' | b'<') || is_list && ahead.peek() == b']');
    match field.child() {
        Some(child) if is_bare => {
            field.schema.limits().check_depth(depth + 1)?;
            let record = out.open(field.def);
            parser.fields(child, None, depth + 1, out)?;
            out.close(record);
        }
        _ => {
            let mut frame = parser.enter(field.owner(), depth);
            parser.values(&mut frame, field.def, out).map_err(|error| error.below(&field.def.path_name(), is_list))?;
            frame.end_run(out);
        }
    }
    parser.cursor.peek();
    if parser.cursor.is_at_end() { Ok(()) } else { Err(parser.cursor.expected("the end of the value")) }
}

struct TextParser<'a> {
    options: ParseOptions,
    schema: &'a Schema,
    cursor: TextCursor<'a>,
    remarks: Remarks,
    /// For each open message: how many values each field has, then for each oneof 1 + the index of its case.
    counts: Vec<u32>,
    /// The unknown name that the error on its way out is about.
    stray_name: Option<String>,
}

/// A message that is being read.
struct Frame<'a> {
    def: &'a MessageDef,
    depth: u32,
    /// Where its part of [`TextParser::counts`] starts.
    counts: usize,
    /// The packed run that the last field left open.
    run: Option<Open>,
}

impl Frame<'_> {
    #[inline(always)]
    fn end_run(&mut self, out: &mut Writer) {
        if let Some(run) = self.run.take() {
            out.close(run);
        }
    }
}

impl<'a> TextParser<'a> {
    fn new(options: ParseOptions, schema: &'a Schema, source: &'a [u8]) -> Self {
        let cursor = TextCursor::new(source);
        TextParser {
            options,
            schema,
            cursor,
            remarks: Remarks::new(),
            counts: Vec::with_capacity(128),
            stray_name: None,
        }
    }

    #[inline(always)]
    fn enter(&mut self, def: &'a MessageDef, depth: u32) -> Frame<'a> {
        let counts = self.counts.len();
        self.counts.resize(counts + def.fields.len() + def.oneofs.len(), 0);
        Frame { def, depth, counts, run: None }
    }

    /// Reads fields up to and including `closer`, whose opener was just taken, or else to the end of the text.
    fn fields(&mut self, def: &'a MessageDef, closer: Option<u8>, depth: u32, out: &mut Writer) -> Result<()> {
        let mut frame = self.enter(def, depth);
        let inside = self.cursor.at;
        let mut last: Option<&FieldDef> = None;
        loop {
            let next = self.cursor.peek();
            if Some(next) == closer {
                self.cursor.at += 1;
                break;
            }
            let start = self.cursor.at;
            let field = match last {
                Some(field) if frame.run.is_some() && self.cursor.eat_word(field.text_name().as_bytes()) => field,
                _ if self.cursor.is_at_end() => match closer {
                    Some(_) => return Err(self.cursor.never_closed(inside - 1)),
                    None => break,
                },
                _ => {
                    frame.end_run(out);
                    let name = self.cursor.word();
                    let (earlier, later) = def.fields.split_at(last.map_or(0, |field| field.index as usize));
                    let is_named = |field: &&FieldDef| field.text_name().as_bytes() == name;
                    match later.iter().find(is_named).or_else(|| earlier.iter().find(is_named)) {
                        Some(field) => field,
                        None => match self.unusual_field(&frame, start, closer, out)? {
                            Some(field) => field,
                            None => continue,
                        },
                    }
                }
            };
            last = Some(field);
            if !field.is_repeated() {
                self.claim(&frame, field, start)?;
            }
            if !self.cursor.eat(b':') && field.message.is_none() {
                return Err(self.cursor.expected("`:`").inside(place(field)));
            }
            self.values(&mut frame, field, out)?;
            if frame.run.is_some() {
                let more = self.rest_of_run(field, out);
                let slot = frame.counts + field.index as usize;
                self.counts[slot] = self.counts[slot].saturating_add(more);
            }
            self.cursor.eat_separator();
        }
        frame.end_run(out);
        self.counts.truncate(frame.counts);
        Ok(())
    }

    /// Refuses a second value for a singular field or a oneof. The field's name starts at `start`.
    #[inline(always)]
    fn claim(&mut self, frame: &Frame<'a>, field: &FieldDef, start: usize) -> Result<()> {
        let mut rival = if self.counts[frame.counts + field.index as usize] > 0 { field.index + 1 } else { 0 };
        if let Some(oneof) = field.oneof {
            let case = &mut self.counts[frame.counts + frame.def.fields.len() + oneof as usize];
            rival = std::mem::replace(case, field.index + 1);
        }
        if rival == 0 { Ok(()) } else { self.given_again(frame.def, field, rival - 1, start) }
    }

    #[cold]
    fn given_again(&mut self, def: &MessageDef, field: &FieldDef, rival: u32, start: usize) -> Result<()> {
        if !self.options.merges {
            return Err(self.cursor.since(start, given_twice(def, field, rival)));
        }
        let text = format!("`{}` is given more than once; as in TensorFlow, the last counts", field.text_name());
        self.remarks.push(Remark::new(RemarkKind::Skipped, text));
        Ok(())
    }

    /// One value, or a list of them.
    #[inline(always)]
    fn values(&mut self, frame: &mut Frame<'a>, field: &'a FieldDef, out: &mut Writer) -> Result<()> {
        let is_list = field.is_repeated() && self.cursor.eat(b'[');
        if is_list && self.cursor.eat(b']') {
            return Ok(());
        }
        let slot = frame.counts + field.index as usize;
        loop {
            let start = self.cursor.at;
            let mark = self.remarks.mark();
            let index = self.counts[slot];
            let is_set = match field.message {
                Some(id) => self.message(field, self.schema.def(id), frame.depth + 1, out).map(|()| true),
                None => self.scalar(frame, field, out),
            };
            match is_set {
                Ok(is_set) => self.counts[slot] = index.saturating_add(is_set.into()),
                Err(error) => return Err(self.locate_error(error, frame.def, field, index, start)),
            }
            if self.remarks.mark() > mark {
                self.locate_remarks(mark, field, index, start);
            }
            if !is_list || !self.cursor.list_goes_on()? {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn message(&mut self, field: &FieldDef, def: &'a MessageDef, depth: u32, out: &mut Writer) -> Result<()> {
        let closer = self.open_brace(depth)?;
        let record = out.open(field);
        self.fields(def, Some(closer), depth, out)?;
        out.close(record);
        Ok(())
    }

    #[inline(always)]
    fn open_brace(&mut self, depth: u32) -> Result<u8> {
        let closer = self.cursor.open_brace().ok_or_else(|| self.cursor.expected("`{`"))?;
        self.schema.limits().check_depth(depth).map_err(|error| self.cursor.since(self.cursor.at - 1, error))?;
        Ok(closer)
    }

    /// Says whether the value counts as one. As in protoc, the default of a field without presence does not.
    #[inline(always)]
    fn scalar(&mut self, frame: &mut Frame<'a>, field: &FieldDef, out: &mut Writer) -> Result<bool> {
        let bits = match field.kind {
            Kind::String | Kind::Bytes => return self.string(field, out),
            Kind::Float => self.cursor.float()?.into(),
            Kind::Double => self.cursor.double()?.to_bits(),
            Kind::Bool => self.cursor.boolean()?,
            Kind::Enum => match self.enum_value(frame, field)? {
                Some(number) => number as u64,
                None => return Ok(false),
            },
            kind => self.cursor.integer(kind)?,
        };
        if field.is_packed {
            frame.run.get_or_insert_with(|| out.open(field));
            out.bits(field.kind, bits);
        } else if bits != 0 || field.shape != Shape::Implicit || frame.def.is_map_entry || self.options.merges {
            out.bits_field(field, bits);
        }
        Ok(bits != 0 || field.shape != Shape::Implicit)
    }

    #[inline]
    fn string(&mut self, field: &FieldDef, out: &mut Writer) -> Result<bool> {
        self.cursor.peek();
        let start = self.cursor.at;
        let record = out.open(field);
        let first = out.tail().len();
        self.cursor.string(out.tail())?;
        let bytes = &out.tail()[first..];
        if field.needs_utf8 && !bytes.is_ascii() && simdutf8::basic::from_utf8(bytes).is_err() {
            let error = Error::malformed("the string is not UTF-8");
            return Err(self.cursor.since(start, error.with_hint("check its escapes, and save the file as UTF-8")));
        }
        if self.cursor.last_escape > start && field.kind == Kind::String {
            note_escaped_path(&field.name, bytes, &mut self.remarks);
        }
        let is_set = !bytes.is_empty() || field.shape != Shape::Implicit;
        out.close(record);
        Ok(is_set)
    }

    /// `None` for a value that was skipped.
    fn enum_value(&mut self, frame: &Frame<'a>, field: &FieldDef) -> Result<Option<i32>> {
        let Some(ty) = &field.enum_type else { return Ok(None) };
        let first = self.cursor.peek();
        let start = self.cursor.at;
        let found = match first {
            b'-' | b'0'..=b'9' => Some(self.cursor.integer(Kind::Enum)? as i32).filter(|&number| ty.admits(number)),
            _ if is_word(first) => ty.number_of(self.cursor.word()),
            _ => return Err(self.cursor.not_a_number(&format!("a value of {}", ty.full_name()))),
        };
        if found.is_none() {
            let name = self.taken_since(start);
            let reason = format!("{} has no value `{name}`", ty.full_name());
            self.skip_if_lenient(start, reason, |error| error.suggesting(&name, ty.values().map(|value| value.0)))?;
            if let Some(oneof) = field.oneof {
                self.counts[frame.counts + frame.def.fields.len() + oneof as usize] = 0;
            }
        }
        Ok(found)
    }
}

#[cold]
fn given_twice(def: &MessageDef, field: &FieldDef, rival: u32) -> Error {
    let name = field.text_name();
    let other = def.fields[rival as usize].text_name();
    match field.oneof.filter(|_| rival != field.index) {
        Some(oneof) => {
            let oneof = &def.oneofs[oneof as usize];
            Error::malformed(format!("`{name}` and `{other}` are both cases of the oneof `{oneof}`"))
                .with_hint("keep one of them")
        }
        None => Error::malformed(format!("`{name}` is given twice, but is not repeated")).with_hint("keep one of them"),
    }
}

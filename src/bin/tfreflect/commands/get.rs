//! `tfreflect get`.

use std::io::Write;
use std::path::{Path, PathBuf};

use tfreflect::input::{self, Format, Input, Item, OutputOptions};
use tfreflect::records::{Compression, WriteOptions};
use tfreflect::{BoundPath, Error, ErrorKind, FieldPath, Remarks, Result, Value, json, text};

use crate::context::{Context, Outcome};
use crate::flags::{InputFlags, OutputFlags, is_stdin};
use crate::term::{Out, inert};

#[derive(clap::Args)]
pub struct Args {
    /// Where to look, such as 'node[op == "Const"].name' or '@label'
    path: String,
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Put each value's location before it, as a path
    #[arg(long, short = 'l')]
    locations: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    if Path::new(&args.path).file_name().is_some()
        && Path::new(&args.path).exists()
        && !is_stdin(&args.inputs[0])
        && !input::expand(&args.inputs[..1]).is_ok_and(|found| found[0].exists())
    {
        let error = Error::new(ErrorKind::Mismatch, "the path comes first, and then the input");
        return Err(error.with_hint("write `tfreflect get PATH INPUT...`"));
    }
    let path = FieldPath::parse(&args.path)?;
    let mut input = args.input.open(&args.inputs, context)?;
    let options = args.output.options(OutputOptions::new(Format::Text))?;
    let mut out = args.output.create(&options, input.paths(), context)?;
    let mut tally = Tally::default();
    if let Some(ty) = input.message_type_if_any()? {
        let path = path.bind(&ty)?;
        tally = match (options.format().framing(), options.format(), options.compression()) {
            (Some(framing), _, compression) => {
                let records = WriteOptions::new().with_framing(framing).with_compression(compression);
                let mut writer = records.with_limits(*context.schema.limits()).writer(&mut out);
                let tally =
                    extract(&path, &mut input, |values| values.iter().try_for_each(|bytes| writer.write(bytes)))?;
                writer.finish().map(|_| tally)?
            }
            (_, Format::Binary, Compression::None) => extract_one(&path, &mut input, &mut out)?,
            (_, Format::Hex, Compression::None) => extract_hex(&path, &mut input, &mut out)?,
            (_, format, Compression::None) => print(&args, format, &path, &mut input, &mut out, context)?,
            _ => {
                return Err(
                    Error::new(ErrorKind::Unsupported, "`get` compresses only records").with_hint("pipe it to gzip")
                );
            }
        };
    } else if options.compression() != Compression::None {
        // No records are still a whole compressed stream.
        context.remarks(&options.copy(&mut input, &mut out)?);
    }
    out.finish()?;
    context.remarks(&input.take_remarks());
    let Tally { values, messages, lacking } = tally;
    if values == 0 {
        context.remark(format_args!("nothing is set at `{}`", inert(&args.path)));
    } else if lacking > 0 {
        context.remark(format_args!("nothing is set at `{}` in {lacking} of {messages} records", inert(&args.path)));
    }
    Ok(Outcome::Done)
}

/// How many values were found, in how many messages, and how many of those had none.
#[derive(Clone, Copy, Default)]
struct Tally {
    values: usize,
    messages: u64,
    lacking: u64,
}

impl Tally {
    fn add_message(&mut self, values: usize) {
        self.add(Tally { values, messages: 1, lacking: u64::from(values == 0) });
    }

    fn add(&mut self, more: Tally) {
        self.values += more.values;
        self.messages += more.messages;
        self.lacking += more.lacking;
    }
}

/// Starts each of several messages in a file of text or hex, which would otherwise read back merged.
fn write_marker(number: usize, mut out: impl Write) -> Result<()> {
    Ok(writeln!(out, "# record {number}")?)
}

/// What a batch of messages came to.
#[derive(Default)]
struct Printed {
    bytes: Vec<u8>,
    /// Where each message of text format starts in `bytes`.
    starts: Vec<usize>,
    tally: Tally,
    remarks: Remarks,
}

struct Printer<'a> {
    path: &'a BoundPath,
    json: Option<json::PrintOptions>,
    text: text::PrintOptions,
    locations: bool,
    is_stream: bool,
    names_files: bool,
}

fn print(
    args: &Args,
    format: Format,
    path: &BoundPath,
    input: &mut Input,
    out: &mut Out,
    context: &Context,
) -> Result<Tally> {
    let single_line = args.output.print.single_line || args.locations;
    let printer = Printer {
        path,
        json: (format != Format::Text).then(|| args.output.print.json().with_single_line(true)),
        text: args.output.print.text().with_single_line(single_line),
        locations: args.locations,
        is_stream: input.is_stream(),
        names_files: input.paths().len() > 1,
    };
    let (mut all, may_mark) = (Printed::default(), out.is_file() && !args.locations);
    input.process(
        |item, batch: &mut Printed| printer.message(item, batch),
        |batch| {
            let mut written = 0;
            if may_mark && (printer.is_stream || batch.starts.len() > 1) {
                for (number, &start) in (all.tally.values..).zip(&batch.starts) {
                    out.write_all(&batch.bytes[std::mem::replace(&mut written, start)..start])?;
                    write_marker(number, &mut *out)?;
                }
            }
            all.tally.add(batch.tally);
            all.remarks.append(batch.remarks);
            Ok(out.write_all(&batch.bytes[written..])?)
        },
    )?;
    context.remarks(&all.remarks);
    Ok(all.tally)
}

impl Printer<'_> {
    fn message(&self, item: Item<'_>, batch: &mut Printed) -> Result<()> {
        let (view, mut values) = (item.view()?, 0);
        if self.locations || self.json.is_some() {
            for hit in self.path.select(view)? {
                if let (None, Value::List(list)) = (&self.json, hit.value()) {
                    for (index, value) in list.iter().enumerate() {
                        self.located(item, &format!("{}[{index}]", hit.location()), value, batch)?;
                        values += 1;
                    }
                } else {
                    self.located(item, hit.location().as_str(), hit.value(), batch)?;
                    values += 1;
                }
            }
        } else {
            let all: Vec<Value<'_>> = view.vec(self.path)?;
            values = all.len();
            all.into_iter().try_for_each(|value| self.line(value, batch))?;
        }
        // One place in one message has a value even while unset. It is not counted, so a remark follows.
        if values == 0 && self.path.is_single() && !self.is_stream {
            match view.get(self.path) {
                Ok(Value::Message(_) | Value::List(_) | Value::Map(_)) => {}
                default => self.located(item, &self.path.to_string(), default?, batch)?,
            }
        }
        batch.tally.add_message(values);
        Ok(())
    }

    fn located(&self, item: Item<'_>, location: &str, value: Value<'_>, batch: &mut Printed) -> Result<()> {
        if !self.locations {
            return self.line(value, batch);
        }
        let (file, record) = (item.path().to_string_lossy(), self.is_stream.then(|| item.number()));
        if self.json.is_none() {
            let place = [self.names_files.then(|| inert(&file).to_string()), record.map(|record| record.to_string())];
            place.iter().flatten().try_for_each(|part| write!(batch.bytes, "{part}\t"))?;
            write!(batch.bytes, "{location}\t")?;
            return self.line(value, batch);
        }
        let [file, record, path]: [serde_json::Value; 3] = [file.into(), record.into(), location.into()];
        write!(batch.bytes, r#"{{"file":{file},"record":{record},"path":{path},"value":"#)?;
        self.line(value, batch)?;
        batch.bytes.insert(batch.bytes.len() - 1, b'}');
        Ok(())
    }

    fn line(&self, value: Value<'_>, Printed { bytes: out, starts, remarks, .. }: &mut Printed) -> Result<()> {
        match (&self.json, value, bare(value)) {
            (Some(json), ..) => remarks.append(json.write_value(value, &mut *out)?),
            // Over several lines, the line end below leaves a blank line after each message.
            (_, Value::Message(view), _) => {
                starts.push(out.len());
                remarks.append(self.text.write(view, &mut *out)?);
            }
            (_, _, Some(text)) => out.extend_from_slice(text.as_bytes()),
            _ => write!(out, "{value}")?,
        }
        out.push(b'\n');
        Ok(())
    }
}

/// A string or bytes go without quotes if they are text that stays on its line.
fn bare(value: Value<'_>) -> Option<&str> {
    let text = match value {
        Value::String(text) => text,
        Value::Bytes(bytes) => std::str::from_utf8(bytes).ok()?,
        _ => return None,
    };
    (!text.contains(char::is_control)).then_some(text)
}

/// Gives `sink` the messages, strings and bytes at `path`, as binary, a batch at a time.
fn extract(path: &BoundPath, input: &mut Input, mut sink: impl FnMut(Vec<Vec<u8>>) -> Result<()>) -> Result<Tally> {
    let mut all = Tally::default();
    input.process(
        |item, (batch, tally): &mut (Vec<Vec<u8>>, Tally)| {
            let values: Vec<Value<'_>> = item.view()?.vec(path)?;
            tally.add_message(values.len());
            for value in values {
                batch.push(match value {
                    Value::Message(view) => view.encode(),
                    _ => value
                        .to()
                        .map_err(|error| error.with_hint("only a message, a string or bytes has a binary form"))?,
                });
            }
            Ok(())
        },
        |(batch, tally)| {
            all.add(tally);
            sink(batch)
        },
    )?;
    Ok(all)
}

fn extract_hex(path: &BoundPath, input: &mut Input, out: &mut Out) -> Result<Tally> {
    let (is_stream, mut numbers) = (input.is_stream(), 0..);
    extract(path, input, |values| {
        for (bytes, number) in values.iter().zip(&mut numbers) {
            if out.is_file() && (is_stream || values.len() > 1) {
                write_marker(number, &mut *out)?;
            }
            bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            writeln!(out)?;
        }
        Ok(())
    })
}

fn extract_one(path: &BoundPath, input: &mut Input, out: &mut Out) -> Result<Tally> {
    let not_one =
        |found| Error::new(ErrorKind::Unsupported, format!("binary holds one value, and the path matches {found}"));
    let mut found = Vec::new();
    let tally = extract(path, input, |values| {
        found.extend(values);
        if found.len() > 1 {
            Err(not_one("more").with_hint("pick one, or write tfrecord or delimited"))
        } else {
            Ok(())
        }
    })?;
    out.write_all(found.first().ok_or_else(|| not_one("nothing"))?)?;
    Ok(tally)
}

//! `tfreflect get`.

use std::io::Write;
use std::path::PathBuf;

use tfreflect::input::{Format, Input, Item, OutputOptions};
use tfreflect::records::{Compression, WriteOptions};
use tfreflect::{BoundPath, Error, ErrorKind, FieldPath, Remarks, Result, Value, json, text};

use crate::common::{InputFlags, Out, OutputFlags, inert};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Where to look, such as 'node[op == "Const"].name' or '@label'
    path: String,
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Put each value's place before it
    #[arg(long, short = 'l')]
    locations: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let path = FieldPath::parse(&args.path)?;
    let mut input = args.input.open(&args.inputs, context)?;
    let options = args.output.options(OutputOptions::new(Format::Text))?;
    let mut out = args.output.create(&options, input.paths(), context)?;
    let mut count = 0;
    if let Some(ty) = input.message_type_if_any()? {
        let path = path.bind(&ty)?;
        count = match (options.format().framing(), options.format(), options.compression()) {
            (Some(framing), _, compression) => {
                let records = WriteOptions::new().with_framing(framing).with_compression(compression);
                let mut writer = records.with_limits(*context.schema.limits()).writer(&mut out);
                let count = extract(&path, &mut input, |bytes| writer.write(bytes))?;
                writer.finish().map(|_| count)?
            }
            (_, Format::Binary, Compression::None) => extract_one(&path, &mut input, &mut out)?,
            (_, Format::Hex, Compression::None) => extract(&path, &mut input, |bytes| {
                bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
                Ok(writeln!(out)?)
            })?,
            (_, format, Compression::None) => print(&args, format, &path, &mut input, &mut out, context)?,
            _ => {
                return Err(
                    Error::new(ErrorKind::Unsupported, "`get` compresses only records").with_hint("pipe it to gzip")
                );
            }
        };
    }
    out.finish()?;
    context.remarks(&input.take_remarks());
    if count == 0 {
        context.remark(format_args!("nothing is set at `{}`", inert(&args.path)));
    }
    Ok(Outcome::Done)
}

/// What a batch of messages came to.
#[derive(Default)]
struct Printed {
    bytes: Vec<u8>,
    count: usize,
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

/// Gives the number of values.
fn print(
    args: &Args,
    format: Format,
    path: &BoundPath,
    input: &mut Input,
    out: &mut Out,
    context: &Context,
) -> Result<usize> {
    let single_line = args.output.print.single_line || args.locations;
    let printer = Printer {
        path,
        json: (format != Format::Text).then(|| args.output.print.json().with_single_line(true)),
        text: args.output.print.text().with_single_line(single_line),
        locations: args.locations,
        is_stream: input.is_stream(),
        names_files: input.paths().len() > 1,
    };
    let mut all = Printed::default();
    input.process(
        |item, batch: &mut Printed| printer.message(item, batch),
        |batch| {
            all.count += batch.count;
            all.remarks.append(batch.remarks);
            Ok(out.write_all(&batch.bytes)?)
        },
    )?;
    context.remarks(&all.remarks);
    Ok(all.count)
}

impl Printer<'_> {
    fn message(&self, item: Item<'_>, batch: &mut Printed) -> Result<()> {
        let (view, before) = (item.view()?, batch.count);
        if self.locations || self.json.is_some() {
            for hit in self.path.select(view)? {
                match (&self.json, hit.value()) {
                    (None, Value::List(list)) => list.iter().enumerate().try_for_each(|(index, value)| {
                        self.located(item, &format!("{}[{index}]", hit.location()), value, batch)
                    })?,
                    (_, value) => self.located(item, hit.location().as_str(), value, batch)?,
                }
            }
        } else {
            view.vec(self.path)?.into_iter().try_for_each(|value| self.line(value, batch))?;
        }
        // One place in one message has a value even while unset. It is not counted, so a remark follows.
        if batch.count == before && self.path.is_single() && !self.is_stream {
            match view.get(self.path) {
                Ok(Value::Message(_) | Value::List(_) | Value::Map(_)) => {}
                default => self.located(item, &self.path.to_string(), default?, batch)?,
            }
            batch.count = before;
        }
        Ok(())
    }

    fn located(&self, item: Item<'_>, location: &str, value: Value<'_>, batch: &mut Printed) -> Result<()> {
        if !self.locations {
            return self.line(value, batch);
        }
        let (file, record) =
            (self.names_files.then(|| item.path().to_string_lossy()), self.is_stream.then(|| item.number()));
        if self.json.is_none() {
            let place = [file.map(|file| inert(&file).to_string()), record.map(|record| record.to_string())];
            place.iter().flatten().try_for_each(|part| write!(batch.bytes, "{part}\t"))?;
            write!(batch.bytes, "{location}\t")?;
            return self.line(value, batch);
        }
        let place =
            [("file", file.map(Into::into)), ("record", record.map(Into::into)), ("location", Some(location.into()))];
        batch.bytes.push(b'{');
        for (name, part) in place {
            part.map_or(Ok(()), |part: serde_json::Value| write!(batch.bytes, "\"{name}\":{part},"))?;
        }
        batch.bytes.extend_from_slice(b"\"value\":");
        self.line(value, batch)?;
        batch.bytes.insert(batch.bytes.len() - 1, b'}');
        Ok(())
    }

    fn line(&self, value: Value<'_>, Printed { bytes: out, count, remarks }: &mut Printed) -> Result<()> {
        *count += 1;
        match (&self.json, value, bare(value)) {
            (Some(json), ..) => remarks.append(json.write_value(value, &mut *out)?),
            // Over several lines, the line end below leaves a blank line after each message.
            (_, Value::Message(view), _) => remarks.append(self.text.write(view, &mut *out)?),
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

/// Gives `sink` the messages, strings and bytes at `path`, as binary, and returns their number.
fn extract(path: &BoundPath, input: &mut Input, mut sink: impl FnMut(Vec<u8>) -> Result<()>) -> Result<usize> {
    let mut count = 0;
    input.process(
        |item, batch: &mut Vec<Vec<u8>>| {
            for value in item.view()?.vec(path)? {
                batch.push(match value {
                    Value::Message(view) => view.encode(),
                    _ => value
                        .to()
                        .map_err(|error| error.with_hint("only a message, a string or bytes has a binary form"))?,
                });
            }
            Ok(())
        },
        |batch| {
            count += batch.len();
            batch.into_iter().try_for_each(&mut sink)
        },
    )?;
    Ok(count)
}

fn extract_one(path: &BoundPath, input: &mut Input, out: &mut Out) -> Result<usize> {
    let not_one =
        |found| Error::new(ErrorKind::Unsupported, format!("binary holds one value, and the path matches {found}"));
    let mut only = None;
    extract(path, input, |bytes| match only.replace(bytes) {
        Some(_) => Err(not_one("more").with_hint("pick one, or write tfrecord or delimited")),
        None => Ok(()),
    })?;
    out.write_all(&only.ok_or_else(|| not_one("nothing"))?)?;
    Ok(1)
}

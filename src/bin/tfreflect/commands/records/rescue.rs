//! `tfreflect records rescue`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use tfreflect::records::{Compression, ReadOptions, Salvage, WriteOptions};
use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::flags::{Destination, counted, is_stdin};
use crate::term::Out;

#[derive(clap::Args)]
pub struct Args {
    /// A TFRecord file, or - for standard input
    input: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    args.destination.check_compression(true)?;
    args.destination.format_among(&["tfrecord"], "write a TFRecord file, and convert that with `cat`")?;
    let (path, limits) = (&args.input, *context.schema.limits());
    let source: Box<dyn Read> = match is_stdin(path) {
        true => Box::new(io::stdin()),
        false if path.is_dir() => {
            return Err(Error::new(ErrorKind::Unsupported, "this is a folder")
                .in_file(path)
                .with_hint("give one file"));
        }
        false => Box::new(File::open(path).map_err(|error| Error::from(error).in_file(path))?),
    };
    let out = args.destination.create(&[path], context)?.for_binary()?;
    let compression = args.destination.path().map(Compression::for_path).unwrap_or_default();
    let mut writer = WriteOptions::new().with_compression(compression).with_limits(limits).writer(out);
    let (mut saved, mut lost, mut outcome) = (0, 0, Outcome::Done);
    for salvage in ReadOptions::new().with_limits(limits).rescue(source) {
        match salvage.map_err(|error| error.in_file(path)) {
            Ok(Salvage::Record(record)) => {
                if let Err(error) = writer.write(record.bytes()) {
                    return outcome.after(Err(error));
                }
                saved += 1;
                if saved % 256 == 0 {
                    context.progress.show(record.offset(), None);
                }
                continue;
            }
            Ok(Salvage::Lost(range)) => {
                let (size, before) = (counted(range.end - range.start, "byte"), counted(saved, "sound record"));
                context.remark(format_args!("lost bytes {}..{} ({size}), after {before}", range.start, range.end));
                lost += range.end - range.start;
            }
            Ok(_) => continue,
            Err(error) if matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Truncated) => {
                context.remark(error.with_hint("all that follows is lost"));
            }
            Err(error) => return Err(error),
        }
        outcome = Outcome::Found;
    }
    if saved == 0 && outcome == Outcome::Found {
        let error = Error::new(ErrorKind::Malformed, "there is no sound record in it").in_file(path);
        return Err(error.with_hint("`tfreflect identify` says what it is"));
    }
    if let Err(error) = writer.finish().and_then(Out::finish) {
        return outcome.after(Err(error));
    }
    context.remark(format_args!("saved {}, lost {}", counted(saved, "record"), counted(lost, "byte")));
    Ok(outcome)
}

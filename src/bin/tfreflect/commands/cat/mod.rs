//! `tfreflect cat`.

mod tables;

use std::path::PathBuf;

use tfreflect::Result;
use tfreflect::input::{Format, Input, OutputOptions};

use crate::context::{Context, Outcome};
use crate::flags::{FormatName, InputFlags, OutputFlags};
use tables::{ArrowFlags, Sources};

#[derive(clap::Args)]
#[command(mut_args(FormatName::with_tables))]
pub struct Args {
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    arrow: ArrowFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let sources = Sources::new(&args.inputs, &args.input, &args.arrow)?;
    if let Some(format) = args.output.table_format()? {
        return tables::write(sources, format, &args.arrow, &args.output.destination, context).map(|()| Outcome::Done);
    }
    args.arrow.refuse_unused(sources.are_tables())?;
    // A table's rows come as one input, which knows only the first of its files.
    if sources.are_tables() {
        args.output.destination.refuse_inputs(&sources.paths)?;
    }
    let outcome = copy(sources.open(context)?, &args, context);
    context.remarks(&sources.take_remarks());
    outcome
}

/// Writes `input` as the flags say, in text format by default.
fn copy(input: Input, args: &Args, context: &Context) -> Result<Outcome> {
    let options = args.output.options(OutputOptions::new(Format::Text))?;
    // Records that are only copied need no type, but one that is given is held to.
    let keeps_binary = options.format().is_binary() || options.format() == Format::Hex;
    let mut input = input.with_parsing(!keeps_binary || args.input.source.ty.is_some());
    let mut out = args.output.create(&options, input.paths(), context)?;
    let written = options.copy(&mut input, &mut out).and_then(|remarks| out.finish().map(|()| remarks));
    context.remarks(&input.take_remarks());
    context.remarks(&written?);
    if args.output.format()?.is_none() && args.output.destination.path().is_some_and(|path| path.is_file()) {
        context.remark("the output's name suggests no format, so it is text format; --to picks another");
    }
    Ok(Outcome::Done)
}

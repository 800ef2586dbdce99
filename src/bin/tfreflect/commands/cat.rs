//! `tfreflect cat`.

use std::path::PathBuf;

use tfreflect::tasks::Conversion;
use tfreflect::{FieldPath, Result};

use crate::context::{Context, Outcome};
use crate::flags::{BriefFlags, FormatName, InputFlags, OutputFlags};

#[derive(clap::Args)]
#[command(mut_args(FormatName::with_tables))]
pub struct Args {
    /// Files, globs, NAME@SHARDS, a SavedModel folder, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Keep only what this path matches, and the messages on the way there; repeat it for more
    #[arg(long, value_name = "PATH")]
    keep: Vec<String>,
    /// Only these top-level fields, features or columns
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// The character between the cells of CSV, or `tab` [default: detected; a comma in the output]
    #[arg(long, value_name = "CHARACTER", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// Read quotes in CSV as plain text, as much tab-separated data has them
    #[arg(long)]
    no_quotes: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    brief: BriefFlags,
    #[command(flatten)]
    arrow: ArrowFlags,
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        _ => text.parse().map_err(|_| "expected one character, or `tab`"),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Parquet and Arrow")]
struct ArrowFlags {
    /// Make features that always have one value plain columns, not lists
    #[arg(long, conflicts_with = "arrow_schema")]
    flatten: bool,
    /// Take the columns from this Parquet or Arrow file, instead of reading the input twice
    #[arg(long, value_name = "FILE")]
    arrow_schema: Option<PathBuf>,
    /// Write the columns with no rows, for --arrow-schema
    #[arg(long)]
    schema_only: bool,
    /// How often a recursive type unfolds inside itself, before the rest stays wire bytes [default: 1]
    #[arg(long, value_name = "TIMES")]
    max_recursion: Option<u32>,
}

impl ArrowFlags {
    fn conversion(self) -> Conversion {
        let mut conversion = Conversion::new().with_flatten(self.flatten).with_schema_only(self.schema_only);
        if let Some(table) = self.arrow_schema {
            conversion = conversion.with_columns_from(table);
        }
        if let Some(times) = self.max_recursion {
            conversion = conversion.with_max_recursion(times);
        }
        conversion
    }
}

pub fn run(mut args: Args, context: &Context) -> Result<Outcome> {
    let kept_paths = args.keep.iter().map(|path| FieldPath::parse(path)).collect::<Result<Vec<_>>>()?;
    let mut conversion = args.arrow.conversion().with_columns(args.columns).with_kept_paths(kept_paths);
    if let Some(table) = args.input.source.from.take_if(|name| name.format().is_err()) {
        conversion = conversion.with_input_format(table.file_type());
    }
    conversion = conversion.with_quoting(!args.no_quotes);
    if let Some(delimiter) = args.delimiter {
        conversion = conversion.with_delimiter(delimiter);
    }
    let destination = args.output.shorten(args.output.destination_or_table(context), &args.brief);
    conversion.run(&args.inputs, &args.input.query(context)?, destination)?;
    Ok(Outcome::Done)
}

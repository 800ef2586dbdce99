//! The flags that say how to read an input, and which of its messages are wanted.

use std::ops::Range;

use tfreflect::Result;
use tfreflect::input::Query;

use super::{FormatName, parse_size};
use crate::context::Context;

/// `--type`, `--from` and `--lenient`.
#[derive(clap::Args, Clone, Default)]
pub struct SourceFlags {
    /// The message type, by full name or any unambiguous suffix [default: detected]
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    pub ty: Option<String>,
    /// The input's format [default: detected, except hex and delimited]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<FormatName>,
    /// Skip names in text and JSON that the schema lacks, and list them
    #[arg(long)]
    pub lenient: bool,
}

/// [`SourceFlags`], with `--where`, `--skip`, `--limit` and `--range`.
#[derive(clap::Args, Clone, Default)]
pub struct InputFlags {
    #[command(flatten)]
    pub source: SourceFlags,
    /// Only the records that match, such as '@label == 3' or 'step > 100'
    #[arg(long = "where", value_name = "PREDICATE")]
    pub filter: Option<String>,
    /// Pass over the first N records that match
    #[arg(long, value_name = "N")]
    pub skip: Option<u64>,
    /// Stop after N records
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<u64>,
    /// Only the records that start in these bytes of an uncompressed TFRecord file
    #[arg(long, value_name = "START:END", value_parser = parse_range)]
    pub range: Option<Range<u64>>,
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once(':').ok_or("expected START:END in bytes, such as 0:64M")?;
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { parse_size(text) };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    if range.start <= range.end { Ok(range) } else { Err("the range ends before it starts".to_owned()) }
}

impl SourceFlags {
    pub fn query(&self, context: &Context) -> Result<Query> {
        let mut options = context.query.options().clone().with_lenient(self.lenient);
        if let Some(name) = &self.ty {
            options = options.with_type(&context.schema.message(name)?);
        }
        if let Some(name) = self.from {
            options = options.with_format(name.format()?);
        }
        Ok(context.query.clone().with_options(options))
    }
}

impl InputFlags {
    pub fn query(&self, context: &Context) -> Result<Query> {
        let mut query = self.source.query(context)?;
        if let Some(range) = &self.range {
            let options = query.options().clone().with_range(range.clone());
            query = query.with_options(options);
        }
        if let Some(text) = &self.filter {
            query = query.with_predicate(text).with_predicate_label("--where");
        }
        if let Some(count) = self.skip {
            query = query.with_skip(count);
        }
        if let Some(count) = self.limit {
            query = query.with_limit(count);
        }
        Ok(query)
    }
}

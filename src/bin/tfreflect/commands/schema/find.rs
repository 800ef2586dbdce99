//! `schema list` and `schema search`.

use tfreflect::Result;
use tfreflect::report::SymbolReport;
use tfreflect::schema::{Symbol, SymbolKind};

use super::{described, print_json, print_lines, shows_descriptions};
use crate::context::Context;

#[derive(clap::Args)]
pub struct ListArgs {
    /// A part of the name, or a glob such as '*Proto'; case does not matter
    pattern: Option<String>,
    /// What to list
    #[arg(long, value_enum, default_value = "message")]
    kind: SymbolKindName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SymbolKindName {
    Message,
    Enum,
    Service,
    File,
}

#[derive(clap::Args)]
pub struct SearchArgs {
    /// A name, or some words of a name or a description
    #[arg(required_unless_present = "field", conflicts_with = "field")]
    text: Vec<String>,
    /// List every message that has a field of this name instead
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Print at most this many [default: 25, or all with --field]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// End each row with what it means [default on a terminal]
    #[arg(long)]
    describe: bool,
}

pub fn list(ListArgs { pattern, kind }: ListArgs, json: bool, context: &Context) -> Result<()> {
    let kind = match kind {
        SymbolKindName::Message => SymbolKind::Message,
        SymbolKindName::Enum => SymbolKind::Enum,
        SymbolKindName::Service => SymbolKind::Service,
        SymbolKindName::File => SymbolKind::File,
    };
    let symbols = context.schema.list(kind, pattern.as_deref().unwrap_or_default())?;
    if symbols.is_empty() {
        context.remark(format_args!("no {kind} matches; `schema search` forgives spelling"));
    }
    if json { print_json(context, symbols) } else { print_lines(context, symbols) }
}

pub fn search(SearchArgs { text, field, limit, describe }: SearchArgs, json: bool, context: &Context) -> Result<()> {
    let describes = shows_descriptions(describe);
    if let Some(name) = field {
        let fields = context.schema.fields_named(&name).inspect_err(|none| context.remark(none)).unwrap_or_default();
        let fields = first(fields, limit.unwrap_or(usize::MAX), context).into_iter();
        return if json {
            print_json(context, fields.map(SymbolReport::of_field))
        } else {
            print_lines(
                context,
                fields.map(|field| {
                    described(field.containing_type().to_string(), field.description().filter(|_| describes))
                }),
            )
        };
    }
    let found = context.schema.search_with_descriptions(&text.join(" "));
    if found.is_empty() {
        context.remark("nothing has a name like that, or those words in its description");
    }
    let found = first(found, limit.unwrap_or(25), context);
    if json {
        return print_json(context, found);
    }
    print_lines(context, found.iter().map(|symbol| described(row(symbol), symbol.description().filter(|_| describes))))
}

fn row(symbol: &Symbol) -> String {
    let detail = symbol.field().map(|field| field.type_name()).or(symbol.number().map(|number| number.to_string()));
    format!("{:7}  {symbol}{}", symbol.kind(), detail.map_or(String::new(), |detail| format!("  ({detail})")))
}

fn first<T>(mut found: Vec<T>, limit: usize, context: &Context) -> Vec<T> {
    if found.len() > limit {
        context.remark(format_args!("these are the first {limit} of {}; --limit shows more", found.len()));
    }
    found.truncate(limit);
    found
}

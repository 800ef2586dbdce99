//! Writes a Markdown reference for any schema: its files, messages, enums, extensions and services.

mod tool;

use std::fmt::Display;
use std::io::Write;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use tfreflect::schema::{Declaration, ProtoFile, Service};
use tfreflect::{EnumType, Field, MessageType, Result, Schema};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [choice, file_names @ ..] = args else { return tool::usage("markdown_reference RELEASE|PATH [FILE.proto...]") };
    let schema = Schema::from_release_or_path(choice)?;
    let mut files = file_names.iter().map(|name| schema.file(name)).collect::<Result<Vec<_>>>()?;
    if files.is_empty() {
        files.extend(schema.files());
    }
    files.iter().try_for_each(|each| file(each, out))
}

fn file(file: &ProtoFile, out: &mut dyn Write) -> Result<()> {
    heading("# File", &file.declaration(), out)?;
    writeln!(out, "- Syntax: {}", file.syntax())?;
    for import in file.imports() {
        writeln!(out, "- Imports {}{}", text(import.name()), if import.is_public() { ", publicly" } else { "" })?;
    }
    writeln!(out)?;
    file.services().try_for_each(|each| service(&each, out))?;
    file.messages().try_for_each(|ty| message(&ty, out))?;
    file.enums().try_for_each(|ty| enumeration(&ty, out))?;
    fields("Extension", file.extensions(), out)
}

fn message(ty: &MessageType, out: &mut dyn Write) -> Result<()> {
    heading("## Message", &ty.declaration(), out)?;
    fields("Field", ty.declared_fields(), out)?;
    fields("Extension", ty.nested_extensions(), out)?;
    sentence("Reserved", ty.reserved_ranges().map(numbers).chain(ty.reserved_names().map(text)), out)?;
    sentence("Open to extensions", ty.extension_ranges().map(|range| numbers(range.numbers())), out)?;
    ty.nested_messages().filter(|nested| !nested.is_map_entry()).try_for_each(|nested| message(&nested, out))?;
    ty.nested_enums().try_for_each(|nested| enumeration(&nested, out))
}

fn fields<'a>(title: &str, fields: impl Iterator<Item = Field<'a>>, out: &mut dyn Write) -> Result<()> {
    let mut rows = Vec::new();
    for field in fields {
        let ty = match field.map_key().zip(field.map_value()) {
            Some((key, value)) => format!("map of {} to {}", element_type(key), element_type(value)),
            None if field.is_list() => format!("list of {}", element_type(field)),
            None if field.is_required() => format!("required {}", element_type(field)),
            None => element_type(field),
        };
        let mut facts = Vec::new();
        facts.extend(field.oneof().map(|oneof| format!("A case of {}.", text(oneof.name()))));
        facts.extend(field.is_extension().then(|| format!("Extends {}.", link(field.containing_type()))));
        facts.extend(field.has_custom_json_name().then(|| format!("In JSON: {}.", text(field.json_name()))));
        facts.extend(notes(&field.declaration())?);
        let default = field.default_value().map(text).unwrap_or_default();
        rows.push(vec![text(field.name()), field.number().to_string(), ty, default, facts.join(" ")]);
    }
    table(&[title, "Number", "Type", "Default", "Notes"], rows, out)
}

fn element_type(field: Field<'_>) -> String {
    match (field.message_type(), field.enum_type()) {
        (Some(ty), _) => link(ty),
        (_, Some(ty)) => link(ty.full_name()),
        _ => field.kind().to_string(),
    }
}

fn enumeration(ty: &EnumType, out: &mut dyn Write) -> Result<()> {
    heading(if ty.is_closed() { "## Closed enum" } else { "## Enum" }, &ty.declaration(), out)?;
    let mut rows = Vec::new();
    for constant in ty.constants() {
        rows.push(vec![
            text(constant.name()),
            constant.number().to_string(),
            notes(&constant.declaration())?.join(" "),
        ]);
    }
    table(&["Value", "Number", "Notes"], rows, out)?;
    let ranges = ty.reserved_ranges().into_iter().map(numbers);
    sentence("Reserved", ranges.chain(ty.reserved_names().into_iter().map(text)), out)
}

fn service(service: &Service, out: &mut dyn Write) -> Result<()> {
    heading("## Service", &service.declaration(), out)?;
    let side = |is_stream: bool, ty: MessageType| format!("{}{}", if is_stream { "stream of " } else { "" }, link(ty));
    let mut rows = Vec::new();
    for method in service.methods() {
        let input = side(method.is_client_streaming(), method.input());
        let output = side(method.is_server_streaming(), method.output());
        rows.push(vec![text(method.name()), input, output, notes(&method.declaration())?.join(" ")]);
    }
    table(&["Method", "Takes", "Returns", "Notes"], rows, out)
}

fn heading(kind: &str, declaration: &Declaration, out: &mut dyn Write) -> Result<()> {
    // A file's name may be any text, and nothing links to it.
    if declaration.parent().is_some() {
        writeln!(out, "<a id=\"{declaration}\"></a>\n")?;
    }
    writeln!(out, "{kind} {}\n", text(declaration))?;
    for note in notes(declaration)? {
        writeln!(out, "{note}\n")?;
    }
    Ok(())
}

/// Its description, which for a user's type is its comments, and its options.
fn notes(declaration: &Declaration) -> Result<Vec<String>> {
    let options = text(declaration.options()?);
    let mut notes = Vec::new();
    notes.extend(declaration.is_deprecated().then(|| "**Deprecated.**".to_owned()));
    notes.extend(declaration.description().map(text));
    notes.extend((!options.is_empty()).then(|| format!("Options: {options}")));
    Ok(notes)
}

fn table(header: &[&str], rows: Vec<Vec<String>>, out: &mut dyn Write) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "| {} |\n|{}", header.join(" | "), " --- |".repeat(header.len()))?;
    for row in rows {
        writeln!(out, "| {} |", row.join(" | "))?;
    }
    Ok(writeln!(out)?)
}

fn sentence(start: &str, items: impl Iterator<Item = String>, out: &mut dyn Write) -> Result<()> {
    let items: Vec<String> = items.collect();
    if !items.is_empty() {
        writeln!(out, "{start}: {}.\n", items.join(", "))?;
    }
    Ok(())
}

fn numbers<T: Display + PartialEq>(range: RangeInclusive<T>) -> String {
    if range.start() == range.end() {
        range.start().to_string()
    } else {
        format!("{} to {}", range.start(), range.end())
    }
}

fn link(full_name: impl Display) -> String {
    format!("[{}](#{full_name})", text(&full_name))
}

/// On one line, and with no meaning to Markdown.
fn text(raw: impl Display) -> String {
    let line = raw.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut escaped = String::new();
    for c in tfreflect::output::inert_line(&line).chars() {
        if "\\`*_[]<>|#&~".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

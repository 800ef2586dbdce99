//! Descriptors as `.proto` source that protoc compiles back to the same descriptors.

mod message;
mod names;
mod options;
mod page;

use prost_reflect::{DescriptorPool, FileDescriptor};
use prost_types::{EnumDescriptorProto, FileDescriptorProto, MethodDescriptorProto, ServiceDescriptorProto};

use crate::location::Quoted;
use crate::remark::Remarks;
use crate::schema::load::encoded::tag;
use crate::schema::tables::outline::FileOutline;
use crate::schema::tables::{qualified, scope_of};
use crate::schema::{Schema, Syntax};
pub(in crate::schema) use names::DeclaredNames;
use options::Options;
pub(in crate::schema) use page::Notes;
use page::{Page, SourcePlace};

/// Prints one file, or one declaration in it.
pub(in crate::schema) struct ProtoPrinter<'a> {
    pool: &'a DescriptorPool,
    file: &'a FileDescriptorProto,
    /// Of a file that is printed with its edition.
    edition: Option<&'a FileOutline>,
    names: &'a DeclaredNames,
    options: Options<'a>,
    page: Page<'a>,
}

impl<'a> ProtoPrinter<'a> {
    pub(in crate::schema) fn new(schema: &'a Schema, file: &'a FileDescriptor, names: &'a DeclaredNames) -> Self {
        let tables = schema.tables();
        let index = tables.file_index(file.name()).expect("a schema has every file of its pool");
        let forms = &tables.forms()[index as usize];
        let declared = (!forms.is_exact).then(|| tables.outline(index));
        let proto = declared.map_or(file.file_descriptor_proto(), FileOutline::proto);
        let edition = declared.filter(|_| proto.syntax() == "editions");
        ProtoPrinter {
            pool: file.parent_pool(),
            file: proto,
            edition,
            names,
            options: Options::of(file, forms.exported(), edition.is_some(), names),
            page: Page::new(proto),
        }
    }

    pub(in crate::schema) fn with_notes(mut self, notes: Notes) -> Self {
        self.page.notes = notes;
        self
    }

    /// The source of what has the source path `path`: the file itself if that is empty.
    pub(in crate::schema) fn print(mut self, path: &[i32]) -> (String, Remarks) {
        let file = self.file;
        let root = SourcePlace::root(file.package());
        match *path {
            [] => self.whole_file(&root),
            [list, index, ref rest @ ..] => {
                let list = list as u32;
                let index = index as usize;
                match list {
                    tag::FILE_MESSAGE => {
                        let message = &file.message_type[index];
                        self.inside_message(message, &root.child(list, index, message.name()), rest);
                    }
                    tag::FILE_ENUM => self.inside_enum(&file.enum_type[index], &root, list, index, rest),
                    tag::FILE_SERVICE => {
                        let service = &file.service[index];
                        let place = root.child(list, index, service.name());
                        match *rest {
                            [_, method] => self.method(&service.method[method as usize], &place, method as usize),
                            _ => self.service(service, &place),
                        }
                    }
                    _ => self.extend(&self.file_scope(&root), index..index + 1),
                }
            }
            [_] => {}
        }
        (self.page.finish(), self.options.remarks)
    }

    fn whole_file(&mut self, root: &SourcePlace) {
        let file = self.file;
        let syntax = file.syntax.as_deref().unwrap_or("proto2");
        let edition = self.edition.map(|outline| outline.nodes[0].raw());
        if let Some(syntax) = edition.and_then(Syntax::of_edition) {
            let name = syntax.to_string().replace("edition ", "");
            self.page.statement(&[tag::FILE_SYNTAX as i32], format_args!("edition = \"{name}\";"));
        } else {
            self.page.statement(&[tag::FILE_SYNTAX as i32], format_args!("syntax = \"{syntax}\";"));
        }
        self.page.gap();
        if !file.package().is_empty() {
            self.page.statement(&[tag::FILE_PACKAGE as i32], format_args!("package {};", file.package()));
        }
        self.page.gap();
        for (import, index) in file.dependency.iter().zip(0..) {
            let manner = match (file.public_dependency.contains(&index), file.weak_dependency.contains(&index)) {
                (true, _) => "public ",
                (_, true) => "weak ",
                _ => "",
            };
            let path = [tag::FILE_IMPORT as i32, index];
            self.page.statement(&path, format_args!("import {manner}{};", Quoted(import.as_bytes())));
        }
        for (import, index) in edition.into_iter().flat_map(|raw| raw.list(tag::FILE_OPTION_IMPORT)).zip(0..) {
            let path = [tag::FILE_OPTION_IMPORT as i32, index];
            self.page.statement(&path, format_args!("import option {};", Quoted(import.0)));
        }
        self.page.gap();
        self.option_statements(root);
        self.declarations(&self.file_scope(root));
        for (index, service) in file.service.iter().enumerate() {
            self.service(service, &root.child(tag::FILE_SERVICE, index, service.name()));
        }
    }

    fn option_statements(&mut self, place: &SourcePlace) {
        let options = self.options.at(place);
        options.iter().for_each(|option| self.page.line(format_args!("option {option};")));
        if !options.is_empty() {
            self.page.gap();
        }
    }

    /// Edition 2024's word before `message` or `enum`, which the descriptor has in its field `number`.
    fn visibility(&self, place: &SourcePlace, number: u32) -> &'static str {
        let node = self.edition.and_then(|outline| Some(&outline.nodes[outline.named(&place.name)?]));
        match node.map(|node| node.raw().integer(number)) {
            Some(1) => "local ",
            Some(2) => "export ",
            _ => "",
        }
    }

    /// A type's name as it is written at `place`.
    fn type_name(&self, full_name: &str, place: &SourcePlace) -> String {
        self.names.relative(full_name.trim_start_matches('.'), &place.name, Some(self.file.package()))
    }

    fn inside_enum(&mut self, ty: &EnumDescriptorProto, parent: &SourcePlace, list: u32, index: usize, path: &[i32]) {
        let place = parent.child(list, index, ty.name());
        if let [_, value] = *path {
            return self.enum_value(ty, &place, value as usize);
        }
        let visibility = self.visibility(&place, tag::ENUM_VISIBILITY);
        self.page.open(&place.path, format_args!("{visibility}enum {}", ty.name()));
        self.option_statements(&place);
        (0..ty.value.len()).for_each(|value| self.enum_value(ty, &place, value));
        let ranges = ty.reserved_range.iter().map(|range| number_range(range.start(), range.end(), i32::MAX));
        self.reserved(ranges.collect(), &ty.reserved_name);
        self.page.close();
    }

    fn enum_value(&mut self, ty: &EnumDescriptorProto, parent: &SourcePlace, index: usize) {
        let value = &ty.value[index];
        let mut place = parent.child(tag::ENUM_VALUE, index, value.name());
        place.name = qualified(scope_of(&parent.name), value.name());
        let options = bracketed(self.options.at(&place));
        self.page.statement(&place.path, format_args!("{} = {}{options};", value.name(), value.number()));
    }

    fn reserved(&mut self, ranges: Vec<String>, names: &[String]) {
        // Editions write them bare. A name that is no identifier can only be quoted.
        let is_bare =
            |name: &str| self.edition.is_some() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let written = |name: &String| if is_bare(name) { name.clone() } else { Quoted(name.as_bytes()).to_string() };
        let names: Vec<String> = names.iter().map(written).collect();
        if !(ranges.is_empty() && names.is_empty()) {
            self.page.gap();
        }
        for list in [ranges, names] {
            self.page.wrapped("reserved", &list);
        }
    }

    fn service(&mut self, service: &ServiceDescriptorProto, place: &SourcePlace) {
        self.page.open(&place.path, format_args!("service {}", service.name()));
        self.option_statements(place);
        service.method.iter().enumerate().for_each(|(index, method)| self.method(method, place, index));
        self.page.close();
    }

    fn method(&mut self, method: &MethodDescriptorProto, service: &SourcePlace, index: usize) {
        let place = service.child(tag::SERVICE_METHOD, index, method.name());
        let side = |is_stream, ty| format!("{}{}", if is_stream { "stream " } else { "" }, self.type_name(ty, service));
        let input = side(method.client_streaming(), method.input_type());
        let output = side(method.server_streaming(), method.output_type());
        let head = format!("rpc {}({input}) returns ({output})", method.name());
        match (&method.options, self.options.at(&place)) {
            (None, _) => self.page.statement(&place.path, format_args!("{head};")),
            (_, options) if options.is_empty() => self.page.statement(&place.path, format_args!("{head} {{}}")),
            (_, options) => {
                self.page.open(&place.path, head);
                options.iter().for_each(|option| self.page.line(format_args!("option {option};")));
                self.page.close();
            }
        }
    }
}

/// Both ends are included.
fn number_range(first: i32, last: i32, max: i32) -> String {
    match last {
        _ if last == first => first.to_string(),
        _ if last == max => format!("{first} to max"),
        _ => format!("{first} to {last}"),
    }
}

fn bracketed(options: Vec<String>) -> String {
    if options.is_empty() { String::new() } else { format!(" [{}]", options.join(", ")) }
}

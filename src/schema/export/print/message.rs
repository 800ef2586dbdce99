//! Messages, fields and extensions.

use std::ops::Range;

use prost_reflect::Value;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, EnumDescriptorProto, FieldDescriptorProto};

use super::page::SourcePlace;
use super::{ProtoPrinter, bracketed, number_range};
use crate::location::Quoted;
use crate::schema::Kind;
use crate::schema::load::encoded::tag;
use crate::schema::tables::{camel_case, last_part, scope_of};

/// What a file or a message declares. Each list comes with its number in `descriptor.proto`.
pub(super) struct DeclarationScope<'s> {
    place: &'s SourcePlace,
    messages: (u32, &'s [DescriptorProto]),
    enums: (u32, &'s [EnumDescriptorProto]),
    extensions: (u32, &'s [FieldDescriptorProto]),
    message: Option<&'s DescriptorProto>,
}

enum Statement {
    Message(usize),
    Field(usize),
    Oneof(usize, Range<usize>),
    Extend(Range<usize>),
}

impl<'s> DeclarationScope<'s> {
    fn of(message: &'s DescriptorProto, place: &'s SourcePlace) -> Self {
        DeclarationScope {
            place,
            messages: (tag::MESSAGE_NESTED, &message.nested_type),
            enums: (tag::MESSAGE_ENUM, &message.enum_type),
            extensions: (tag::MESSAGE_EXTENSION, &message.extension),
            message: Some(message),
        }
    }

    fn fields(&self) -> &'s [FieldDescriptorProto] {
        self.message.map_or(&[], |message| &message.field)
    }

    /// The index of the message that a map or a group declares along with itself.
    fn implied_type(&self, field: &FieldDescriptorProto) -> Option<usize> {
        let name = field.type_name().strip_prefix('.').filter(|name| scope_of(name) == self.place.name)?;
        let index = self.messages.1.iter().position(|message| message.name() == last_part(name))?;
        let is_map = self.messages.1[index].options.as_ref().is_some_and(|options| options.map_entry());
        (is_map || field.r#type() == Type::Group).then_some(index)
    }

    /// In an order that gives the nested types their places again: maps and groups add to those where they stand.
    fn statements(&self) -> Vec<Statement> {
        let real_oneof = |field: &FieldDescriptorProto| field.oneof_index.filter(|_| !field.proto3_optional());
        let fields = runs(self.fields(), |a, b| real_oneof(a).is_some() && real_oneof(a) == real_oneof(b));
        let fields = fields.map(|run| match real_oneof(&self.fields()[run.start]) {
            Some(oneof) => (&self.fields()[run.clone()], Statement::Oneof(oneof as usize, run)),
            None => (&self.fields()[run.clone()], Statement::Field(run.start)),
        });
        let extensions = self.extensions.1;
        // A message may be declared between two groups, so each ends its block.
        let extends = runs(extensions, |a, b| a.extendee == b.extendee && a.r#type() != Type::Group);
        let extends = extends.map(|run| (&extensions[run.clone()], Statement::Extend(run)));

        let mut is_implied = vec![false; self.messages.1.len()];
        let mut placed = Vec::new();
        for sequence in [extends.collect::<Vec<_>>(), fields.collect()] {
            let mut before = usize::MAX;
            for (fields, statement) in sequence.into_iter().rev() {
                for index in fields.iter().filter_map(|field| self.implied_type(field)) {
                    is_implied[index] = true;
                    before = before.min(index);
                }
                placed.push((before, statement));
            }
        }
        placed.reverse();
        placed.extend((0..is_implied.len()).filter(|&index| !is_implied[index]).map(|i| (i, Statement::Message(i))));
        placed.sort_by_key(|&(before, _)| before);
        placed.into_iter().map(|(_, statement)| statement).collect()
    }
}

fn runs<T>(items: &[T], go_together: impl FnMut(&T, &T) -> bool) -> impl Iterator<Item = Range<usize>> {
    items.chunk_by(go_together).scan(0, |start, run| Some(std::mem::replace(start, *start + run.len())..*start))
}

impl<'a> ProtoPrinter<'a> {
    pub(super) fn file_scope<'s>(&self, place: &'s SourcePlace) -> DeclarationScope<'s>
    where
        'a: 's,
    {
        DeclarationScope {
            place,
            messages: (tag::FILE_MESSAGE, &self.file.message_type),
            enums: (tag::FILE_ENUM, &self.file.enum_type),
            extensions: (tag::FILE_EXTENSION, &self.file.extension),
            message: None,
        }
    }

    /// What `path` leads to from this message.
    pub(super) fn inside_message(&mut self, message: &DescriptorProto, place: &SourcePlace, path: &[i32]) {
        let [list, index, ref rest @ ..] = *path else {
            let visibility = self.visibility(place, tag::MESSAGE_VISIBILITY);
            self.page.open(&place.path, format_args!("{visibility}message {}", message.name()));
            return self.message_body(message, place);
        };
        let scope = DeclarationScope::of(message, place);
        let list = list as u32;
        let index = index as usize;
        match list {
            tag::MESSAGE_FIELD => self.field(&scope, list, index),
            tag::MESSAGE_ONEOF => {
                let is_member = |&at: &usize| message.field[at].oneof_index == Some(index as i32);
                self.oneof(&scope, index, (0..message.field.len()).filter(is_member));
            }
            tag::MESSAGE_EXTENSION => self.extend(&scope, index..index + 1),
            tag::MESSAGE_ENUM => self.inside_enum(&message.enum_type[index], place, list, index, rest),
            _ => {
                let nested = &message.nested_type[index];
                self.inside_message(nested, &place.child(list, index, nested.name()), rest);
            }
        }
    }

    fn message_body(&mut self, message: &DescriptorProto, place: &SourcePlace) {
        self.option_statements(place);
        self.declarations(&DeclarationScope::of(message, place));
        let is_set = message.options.as_ref().is_some_and(|options| options.message_set_wire_format());
        let max = if is_set { i32::MAX - 1 } else { (1 << 29) - 1 };
        if !message.extension_range.is_empty() {
            self.page.gap();
        }
        for (index, range) in message.extension_range.iter().enumerate() {
            let options = bracketed(self.options.at(&place.child(tag::MESSAGE_EXTENSION_RANGE, index, "")));
            self.page.line(format_args!("extensions {}{options};", number_range(range.start(), range.end() - 1, max)));
        }
        let ranges = message.reserved_range.iter().map(|range| number_range(range.start(), range.end() - 1, max));
        self.reserved(ranges.collect(), &message.reserved_name);
        self.page.close();
    }

    pub(super) fn declarations(&mut self, scope: &DeclarationScope) {
        for (index, ty) in scope.enums.1.iter().enumerate() {
            self.inside_enum(ty, scope.place, scope.enums.0, index, &[]);
        }
        for statement in scope.statements() {
            match statement {
                Statement::Message(index) => {
                    let message = &scope.messages.1[index];
                    self.inside_message(message, &scope.place.child(scope.messages.0, index, message.name()), &[]);
                }
                Statement::Field(index) => self.field(scope, tag::MESSAGE_FIELD, index),
                Statement::Oneof(index, fields) => self.oneof(scope, index, fields),
                Statement::Extend(extensions) => self.extend(scope, extensions),
            }
        }
    }

    fn oneof(&mut self, scope: &DeclarationScope, index: usize, fields: impl Iterator<Item = usize>) {
        let name = scope.message.map_or("", |message| message.oneof_decl[index].name());
        let place = scope.place.child(tag::MESSAGE_ONEOF, index, name);
        self.page.open(&place.path, format_args!("oneof {name}"));
        self.option_statements(&place);
        fields.for_each(|index| self.field(scope, tag::MESSAGE_FIELD, index));
        self.page.close();
    }

    pub(super) fn extend(&mut self, scope: &DeclarationScope, extensions: Range<usize>) {
        let extendee = self.type_name(scope.extensions.1[extensions.start].extendee(), scope.place);
        self.page.open(&[], format_args!("extend {extendee}"));
        extensions.for_each(|index| self.field(scope, scope.extensions.0, index));
        self.page.close();
    }

    fn field(&mut self, scope: &DeclarationScope, list: u32, index: usize) {
        let field = if list == scope.extensions.0 { &scope.extensions.1[index] } else { &scope.fields()[index] };
        let place = scope.place.child(list, index, field.name());
        let label = match field.label() {
            Label::Repeated => "repeated ",
            Label::Required => "required ",
            _ if self.edition.is_some() => "",
            _ if field.proto3_optional() || self.file.syntax() != "proto3" && field.oneof_index.is_none() => {
                "optional "
            }
            _ => "",
        };
        let name = field.name();
        let tail = format!("= {}{}", field.number(), self.field_options(field, &place));
        match scope.implied_type(field).map(|index| (index, &scope.messages.1[index])) {
            Some((index, group)) if field.r#type() == Type::Group => {
                let place = scope.place.child(scope.messages.0, index, group.name());
                self.page.open(&place.path, format_args!("{label}group {} {tail}", group.name()));
                self.message_body(group, &place);
            }
            Some((_, entry)) => {
                let [key, value] = [0, 1].map(|at| self.field_type(&entry.field[at], scope.place));
                self.page.statement(&place.path, format_args!("map<{key}, {value}> {name} {tail};"));
            }
            None => {
                let ty = self.field_type(field, scope.place);
                self.page.statement(&place.path, format_args!("{label}{ty} {name} {tail};"));
            }
        }
    }

    fn field_type(&self, field: &FieldDescriptorProto, place: &SourcePlace) -> String {
        match field.type_name() {
            "" => Kind::from_descriptor(field.r#type()).to_string(),
            name => self.type_name(name, place),
        }
    }

    fn field_options(&mut self, field: &FieldDescriptorProto, place: &SourcePlace) -> String {
        let mut options = Vec::new();
        if let Some(default) = &field.default_value {
            let literal = match field.r#type() {
                Type::String => Quoted(default.as_bytes()).to_string(),
                Type::Bytes => Quoted(self.default_of(&place.name).as_bytes().map_or(&[], |bytes| bytes)).to_string(),
                Type::Enum => default.clone(),
                _ => default.trim_start_matches('+').to_lowercase().replace("infinity", "inf"),
            };
            options.push(format!("default = {literal}"));
        }
        if let Some(json_name) = &field.json_name
            && field.extendee.is_none()
            && !camel_case(field.name()).eq(json_name.chars())
        {
            options.push(format!("json_name = {}", Quoted(json_name.as_bytes())));
        }
        options.extend(self.options.at(place));
        bracketed(options)
    }

    fn default_of(&self, full_name: &str) -> Value {
        let field = || self.pool.get_message_by_name(scope_of(full_name))?.get_field_by_name(last_part(full_name));
        let extension = self.pool.get_extension_by_name(full_name).map(|extension| extension.default_value());
        extension.or_else(|| Some(field()?.default_value())).expect("the field is in the pool")
    }
}

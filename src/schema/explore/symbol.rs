//! Anything in a schema that has a name.

use std::fmt;

use prost_reflect::{FileDescriptor, ServiceDescriptor};

use crate::error::{Error, ErrorKind, Result};
use crate::schema::export::print::{DeclaredNames, Notes, ProtoPrinter};
use crate::schema::model::field::Field;
use crate::schema::model::lookup;
use crate::schema::model::message_type::MessageType;
use crate::schema::tables::{TypeId, last_part, qualified, scope_of};
use crate::schema::{Declaration, Schema};

/// How many fields a name may lead through. Each try looks at every type.
const MOST_HOPS: usize = 32;

/// What a [`Symbol`] is. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is what .proto source calls by that name")]
pub enum SymbolKind {
    Message,
    Enum,
    Service,
    /// A field or an extension.
    Field,
    EnumValue,
    Method,
    File,
    /// It is found by its name, but is in no list or search.
    Oneof,
}

impl fmt::Display for SymbolKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            SymbolKind::Message => "message",
            SymbolKind::Enum => "enum",
            SymbolKind::Service => "service",
            SymbolKind::Field => "field",
            SymbolKind::EnumValue => "value",
            SymbolKind::Method => "method",
            SymbolKind::File => "file",
            SymbolKind::Oneof => "oneof",
        })
    }
}

/// A message, enum, service, field, oneof, enum value, method or file of a [`Schema`]. It displays as its full name.
///
/// ```
/// let symbol = tfreflect::Schema::tensorflow().symbol("NodeDef.attr")?;
/// assert_eq!(symbol.source(), "map<string, AttrValue> attr = 5;\n");
/// assert_eq!(symbol.file_name(), "tensorflow/core/framework/node_def.proto");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Symbol<'a> {
    pub(crate) schema: &'a Schema,
    kind: SymbolKind,
    full_name: String,
    file: FileDescriptor,
    /// Its source path in the file.
    path: Vec<i32>,
}

impl Schema {
    /// The symbol with this full name, or with this unambiguous suffix of one. A type goes before a member.
    ///
    /// An enum value goes by its enum's name and its own, and a file by its path or the end of that. A field
    /// may be named through others, as in `ConfigProto.gpu_options.allow_growth`.
    ///
    /// Each call lists every symbol of the [pool](Schema::pool). [`Schema::message`] is far cheaper for a message type.
    /// [`Symbol`] has an example.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if nothing's name ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do and none lies directly in the `tensorflow` package.
    pub fn symbol(&self, name: &str) -> Result<Symbol<'_>> {
        self.find_symbol(name)
            .map_err(|error| self.naming_releases(error, name, |schema, name| schema.find_symbol(name).err()))
    }

    fn find_symbol(&self, name: &str) -> Result<Symbol<'_>> {
        let all = self.symbols();
        lookup::primary_first(&self.tables, |counts| {
            let candidates: Vec<&Symbol> =
                all.iter().filter(|symbol| self.tables.file_index(symbol.file_name()).is_some_and(counts)).collect();
            self.find_symbol_among(name, &candidates)
        })
    }

    fn find_symbol_among<'a>(&'a self, name: &str, all: &[&Symbol<'a>]) -> Result<Symbol<'a>> {
        if let Some(&file) = all.iter().find(|symbol| symbol.kind == SymbolKind::File && symbol.full_name == name) {
            return Ok(file.clone());
        }
        let among = |what, kinds: &[SymbolKind]| {
            let candidates = all.iter().filter(|symbol| kinds.contains(&symbol.kind));
            lookup::resolve(what, name, candidates.map(|&symbol| (symbol.full_name(), symbol))).cloned()
        };
        let is_absent = |found: &Result<Symbol>| found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let ty = among("type, field or file", &[SymbolKind::Message, SymbolKind::Enum, SymbolKind::Service]);
        if !is_absent(&ty) {
            return ty;
        }
        let member = among("type, field or file", &[SymbolKind::Field, SymbolKind::EnumValue, SymbolKind::Method]);
        if !is_absent(&member) {
            return member;
        }
        if name.ends_with(".proto") {
            let file = lookup::file(&self.tables, name)?;
            return all.iter().find(|symbol| symbol.full_name == file).map_or(member, |&file| Ok(file.clone()));
        }
        match (self.owner_named(scope_of(name)), lookup::enum_type(&self.tables, scope_of(name))) {
            (Ok(id), _) => self.member_named(id, last_part(name)),
            (_, Ok(owner)) => owner.value_named(last_part(name)).and(member),
            _ if ty.as_ref().is_err_and(|error| error.hint().is_some()) => ty,
            _ => member,
        }
    }

    /// A field or a oneof.
    fn member_named(&self, owner: TypeId, name: &str) -> Result<Symbol<'_>> {
        let def = self.def(owner);
        match def.reflected(self).message.oneofs().find(|oneof| oneof.name() == name && !oneof.is_synthetic()) {
            Some(oneof) => {
                Ok(Symbol::new(self, SymbolKind::Oneof, oneof.full_name(), oneof.parent_file(), oneof.path()))
            }
            None => Ok(Symbol::of_field(Field::new(self, def.field(name)?))),
        }
    }

    /// A message type by its name, or by a way to it through fields: `ConfigProto.gpu_options`.
    fn owner_named(&self, name: &str) -> Result<TypeId> {
        let ends = name.match_indices('.').map(|(at, _)| at).rev();
        lookup::message(&self.tables, name).or_else(|error| {
            let follow = |end: usize| {
                let start = lookup::message(&self.tables, &name[..end]).ok()?;
                name[end + 1..].split('.').try_fold(start, |id, field| self.def(id).field(field).ok()?.message)
            };
            ends.take(MOST_HOPS).find_map(follow).ok_or(error)
        })
    }

    /// The symbols of a kind whose full names match, in order of name. Map entries and their fields are left out.
    ///
    /// A pattern with `*`, `?` or `[` is a glob for the full name or a suffix of it; any other is looked for anywhere
    /// in the name. Case does not matter, and the empty pattern matches all.
    ///
    /// ```
    /// use tfreflect::schema::SymbolKind;
    ///
    /// let found = tfreflect::Schema::tensorflow().list(SymbolKind::Message, "tensorflow.feature*s")?;
    /// assert!(found.iter().any(|symbol| symbol.full_name() == "tensorflow.FeatureLists"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) if `pattern` is a glob with bad syntax, such as a `[` that is not
    /// closed. No match gives an empty list.
    pub fn list(&self, kind: SymbolKind, pattern: &str) -> Result<Vec<Symbol<'_>>> {
        let lower = pattern.to_lowercase();
        let glob = pattern.contains(['*', '?', '[']).then(|| glob::Pattern::new(&lower)).transpose();
        let glob = glob.map_err(|error| Error::malformed(format!("`{pattern}` is not a pattern: {}", error.msg)))?;
        let separator = if kind == SymbolKind::File { '/' } else { '.' };
        let matches = |name: String| match &glob {
            Some(glob) => {
                glob.matches(&name) || name.match_indices(separator).any(|(at, _)| glob.matches(&name[at + 1..]))
            }
            None => name.contains(&lower),
        };
        let mut symbols = self.symbols();
        symbols
            .retain(|symbol| symbol.kind == kind && !symbol.is_implied() && matches(symbol.full_name.to_lowercase()));
        symbols.sort_by(|a, b| a.full_name.cmp(&b.full_name));
        Ok(symbols)
    }

    /// Everything, map entries too.
    pub(in crate::schema) fn symbols(&self) -> Vec<Symbol<'_>> {
        let mut symbols = Vec::new();
        let mut add =
            |kind, full_name: &str, file, path: &[i32]| symbols.push(Symbol::new(self, kind, full_name, file, path));
        let pool = self.pool();
        for ty in pool.all_messages() {
            add(SymbolKind::Message, ty.full_name(), ty.parent_file(), ty.path());
            ty.fields().for_each(|field| add(SymbolKind::Field, field.full_name(), ty.parent_file(), field.path()));
        }
        pool.all_extensions()
            .for_each(|field| add(SymbolKind::Field, field.full_name(), field.parent_file(), field.path()));
        for ty in pool.all_enums() {
            add(SymbolKind::Enum, ty.full_name(), ty.parent_file(), ty.path());
            for value in ty.enum_descriptor_proto().value.iter().filter_map(|value| ty.get_value_by_name(value.name()))
            {
                add(SymbolKind::EnumValue, &qualified(ty.full_name(), value.name()), ty.parent_file(), value.path());
            }
        }
        for service in pool.services() {
            add(SymbolKind::Service, service.full_name(), service.parent_file(), service.path());
            service.methods().for_each(|rpc| add(SymbolKind::Method, rpc.full_name(), rpc.parent_file(), rpc.path()));
        }
        pool.files().for_each(|file| add(SymbolKind::File, file.name(), file.clone(), &[]));
        symbols
    }
}

impl<'a> Symbol<'a> {
    pub(in crate::schema) fn new(
        schema: &'a Schema,
        kind: SymbolKind,
        name: &str,
        file: FileDescriptor,
        path: &[i32],
    ) -> Self {
        Symbol { schema, kind, full_name: name.to_owned(), file, path: path.to_vec() }
    }

    pub(in crate::schema) fn of_field(field: Field<'a>) -> Self {
        let owner = &field.owner().reflected(field.schema).message;
        let symbol = |name: &str, file, path: &[i32]| Symbol::new(field.schema, SymbolKind::Field, name, file, path);
        let own = owner.get_field(field.number()).map(|own| symbol(own.full_name(), own.parent_file(), own.path()));
        own.or_else(|| owner.get_extension(field.number()).map(|e| symbol(e.full_name(), e.parent_file(), e.path())))
            .expect("the tables and the pool come from the same descriptors")
    }

    /// What it is.
    pub fn kind(&self) -> SymbolKind {
        self.kind
    }

    /// The name with its package and all around it; for a file, its path.
    pub fn full_name(&self) -> &str {
        &self.full_name
    }

    /// The path of the `.proto` file that declares it.
    pub fn file_name(&self) -> &str {
        self.file.name()
    }

    /// Its declaration as `.proto` source, with its options and any comments that the descriptors have.
    ///
    /// Each call gathers all names of the schema, to print those of types as briefly as is safe.
    pub fn source(&self) -> String {
        ProtoPrinter::new(self.schema, &self.file, &DeclaredNames::of(self.schema.pool())).print(&self.path).0
    }

    /// Its [source](Symbol::source), in which each line that has no comment ends with its
    /// [description](Declaration::description) as one, if there is any.
    ///
    /// Each call also lists every symbol of the schema.
    ///
    /// ```
    /// let symbol = tfreflect::Schema::tensorflow().symbol("Summary.Image.width")?;
    /// assert_eq!(symbol.described_source(), "int32 width = 2;  // Its number of pixel columns.\n");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn described_source(&self) -> String {
        let mut notes = Notes::default();
        // A oneof's fields are declared beside it.
        let around = if self.kind == SymbolKind::Oneof { &self.path[..self.path.len() - 2] } else { &self.path };
        for inner in self.schema.symbols() {
            if inner.file == self.file
                && inner.path.starts_with(around)
                && let Some(description) = inner.declaration().description_beyond_comments()
            {
                notes.insert(inner.path, description);
            }
        }
        let names = DeclaredNames::of(self.schema.pool());
        ProtoPrinter::new(self.schema, &self.file, &names).with_notes(notes).print(&self.path).0
    }

    /// What it means, as from [`Declaration::description`].
    pub fn description(&self) -> Option<String> {
        self.declaration().description()
    }

    /// Its comments, its options and its place among the other declarations.
    pub fn declaration(&self) -> Declaration {
        let file = self.schema.file_at(self.file_name()).expect("a schema has every file of its pool").declaration();
        if self.kind == SymbolKind::File { file } else { Declaration::named(self.schema, file.file, &self.full_name) }
    }

    /// The field that it is, if it is one.
    pub fn field(&self) -> Option<Field<'a>> {
        if self.kind != SymbolKind::Field {
            return None;
        }
        let def = match self.schema.pool().get_extension_by_name(&self.full_name) {
            Some(field) => {
                self.schema.def_named(field.containing_message().full_name())?.field_numbered(field.number())
            }
            None => self.schema.def_named(scope_of(&self.full_name))?.field_named(last_part(&self.full_name)),
        };
        def.map(|def| Field::new(self.schema, def))
    }

    /// The number of a field or an enum value.
    pub fn number(&self) -> Option<i64> {
        if self.kind != SymbolKind::EnumValue {
            return self.field().map(|field| field.number().into());
        }
        let ty = self.schema.pool().get_enum_by_name(scope_of(&self.full_name))?;
        Some(ty.get_value_by_name(last_part(&self.full_name))?.number().into())
    }

    /// The message types that it stands for: a message itself, what a field or its map's values hold, the requests and
    /// responses of a service or a method, or those at the top of a file.
    pub fn message_types(&self) -> Vec<MessageType> {
        let mut names: Vec<String> = match self.kind {
            SymbolKind::Message => vec![self.full_name.clone()],
            SymbolKind::Field => {
                self.field().and_then(|f| f.held().child()).map(|def| def.full_name.clone()).into_iter().collect()
            }
            SymbolKind::File => self.file.messages().map(|ty| ty.full_name().to_owned()).collect(),
            SymbolKind::Enum | SymbolKind::EnumValue | SymbolKind::Oneof => Vec::new(),
            SymbolKind::Service | SymbolKind::Method => {
                let methods = self.service().into_iter().flat_map(|service| service.methods().collect::<Vec<_>>());
                let methods = methods.filter(|method| method.path().starts_with(&self.path));
                methods.flat_map(|rpc| [rpc.input(), rpc.output()]).map(|ty| ty.full_name().to_owned()).collect()
            }
        };
        let mut seen = foldhash::HashSet::default();
        names.retain(|name| seen.insert(name.clone()));
        names.iter().filter_map(|name| Some(self.schema.message_type(self.schema.def_named(name)?.id))).collect()
    }

    fn service(&self) -> Option<ServiceDescriptor> {
        self.file.services().find(|service| self.path.starts_with(service.path()))
    }

    /// Whether it is a map's entry type or a field of one, which source does not spell out.
    pub(in crate::schema) fn is_implied(&self) -> bool {
        let name = if self.kind == SymbolKind::Field { scope_of(&self.full_name) } else { &self.full_name };
        self.schema.def_named(name).is_some_and(|def| def.is_map_entry)
    }
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.full_name)
    }
}

impl fmt::Debug for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.kind)
    }
}

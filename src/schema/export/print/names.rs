//! The shortest way to write a name that protoc still resolves to it.

use foldhash::HashSet;
use prost_reflect::DescriptorPool;

use crate::schema::tables::{qualified, scope_of};

/// A type that starts with one of these would be read as something else.
const KEYWORDS: &str = "bool bytes double enum export extend extensions local fixed32 fixed64 float group int32 int64 map message \
    oneof option optional repeated required reserved sfixed32 sfixed64 sint32 sint64 stream string uint32 uint64";

/// Every full name in a pool that could hide another.
pub(in crate::schema) struct DeclaredNames {
    /// Packages, messages, enums and services: what can stand before a dot.
    scopes: HashSet<String>,
    /// Fields, enum values and methods. protoc passes over these when it wants a field's type, but not a method's.
    members: HashSet<String>,
}

impl DeclaredNames {
    pub(in crate::schema) fn of(pool: &DescriptorPool) -> DeclaredNames {
        let mut scopes = HashSet::default();
        let mut members = HashSet::default();
        for file in pool.files() {
            scopes.extend(enclosing(file.package_name()).map(str::to_owned));
        }
        for message in pool.all_messages() {
            scopes.insert(message.full_name().to_owned());
            members.extend(message.fields().map(|field| field.full_name().to_owned()));
            members.extend(message.oneofs().map(|oneof| oneof.full_name().to_owned()));
        }
        for ty in pool.all_enums() {
            scopes.insert(ty.full_name().to_owned());
            members.extend(ty.values().map(|value| value.full_name().to_owned()));
        }
        for service in pool.services() {
            scopes.insert(service.full_name().to_owned());
            members.extend(service.methods().map(|method| method.full_name().to_owned()));
        }
        members.extend(pool.all_extensions().map(|extension| extension.full_name().to_owned()));
        DeclaredNames { scopes, members }
    }

    /// `full_name` as written in `scope`. A name from outside `package` keeps its own package.
    pub(super) fn relative(&self, full_name: &str, scope: &str, package: Option<&str>) -> String {
        let is_local = |home: &&str| {
            package.is_some_and(|package| package.is_empty() || enclosing(home).any(|scope| scope == package))
        };
        let homes = enclosing(scope_of(full_name)).filter(is_local);
        let written = homes.chain([""]).find_map(|home| {
            let short = full_name[home.len()..].trim_start_matches('.');
            let first = short.split('.').next().unwrap_or(short);
            let has_first = |scope: &&str| {
                let name = qualified(scope, first);
                self.scopes.contains(&name) || (first == short && self.members.contains(&name))
            };
            let found = enclosing(scope).chain([""]).find(has_first)?;
            (found == home && !KEYWORDS.split(' ').any(|keyword| keyword == first)).then_some(short)
        });
        written.map_or_else(|| format!(".{full_name}"), str::to_owned)
    }
}

/// `a.b.c`, `a.b`, `a`.
fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(scope_of(name))).take_while(|name| !name.is_empty())
}

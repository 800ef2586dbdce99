//! A user's files and those of a base schema, put in order and into one pool.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use prost_reflect::{DescriptorPool, FileDescriptor};

use super::check::check;
use super::encoded::{Encoded, tag};
use super::file::{Contents, File, invalid};
use super::{editions, references};
use crate::error::Result;
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::schema::Schema;
use crate::schema::tables::forms::FileForms;
use crate::schema::tables::{Tables, qualified, scope_of};

/// What a user's files are given beside themselves.
#[derive(Clone, Copy)]
pub(super) enum Base<'a> {
    None,
    /// The files of this schema that they import.
    Imported(&'a Schema),
    /// Every file of this schema that can stand beside them.
    Joined(&'a Schema),
}

pub(super) fn link(users: Vec<File>, base: Base) -> Result<(Schema, Remarks)> {
    let mut files = Files::new(users, base)?;
    let roots = if matches!(base, Base::Joined(_)) { files.all.len() } else { files.users };
    // The base's order goes first, so that joining moves nothing.
    let order = files.ordered((files.users..roots).chain(0..files.users))?;
    files.lower_editions(&order)?;
    let claims = Claims::of(&files.all[..files.users]);

    let mut pool = DescriptorPool::new();
    let mut left_out = HashMap::<&str, String>::default();
    let mut remarks = Remarks::new();
    for at in order {
        let file = &files.all[at];
        let lost = file.proto.dependency.iter().find_map(|import| left_out.get_key_value(import.as_str()));
        if at < files.users {
            if let Some((import, why)) = lost {
                return Err(file
                    .error(format!("it imports {import}, which is left out because {why}"))
                    .with_hint("give the file that declares that name the path of the one that it replaces"));
            }
            add_checked(&mut pool, file)?;
            continue;
        }
        let why = match lost {
            Some((_, why)) => Some(why.clone()),
            None => claims.clash_with(file).or_else(|| add_if_fitting(&mut pool, file).err()),
        };
        if let Some(why) = why {
            let text = format!("left out a built-in file because {why}");
            remarks.note(RemarkKind::Skipped, text, Location::default);
            left_out.insert(file.name(), why);
        }
    }
    let forms = pool.files().map(|file| FileForms::plain(file.encode_to_vec().into())).collect();
    Ok((Schema::new(Tables::from_files(forms, Some(pool))), remarks))
}

fn add_checked(pool: &mut DescriptorPool, file: &File) -> Result<()> {
    check(&file.proto).map_err(|reason| file.error(reason))?;
    let encoded = with_distant_imports(pool, file);
    // The checks forestall the panics that we know of. prost-reflect was not written for hostile files.
    catch_unwind(AssertUnwindSafe(|| pool.decode_file_descriptor_proto(encoded)))
        .map_err(|_| file.error("prost-reflect cannot load it"))?
        .map_err(|error| {
            // A clash of names is reported at either of its places.
            let place = error.line().zip(error.column()).filter(|_| error.file() == Some(file.name()));
            file.error_at(&error, place)
        })?;
    let added = pool.get_file_by_name(file.name()).expect("the file has just been added");
    let resolved = added.file_descriptor_proto();
    check(resolved).and_then(|()| references::check(resolved, pool)).map_err(|reason| file.error(reason))
}

/// prost-reflect follows `import public` for one step only. A file that names a type from further on imports it itself.
fn with_distant_imports(pool: &DescriptorPool, file: &File) -> Bytes {
    let passed_on = |files: &[FileDescriptor]| files.iter().flat_map(|f| f.public_dependencies()).collect::<Vec<_>>();
    let direct: Vec<_> = file.proto.dependency.iter().filter_map(|name| pool.get_file_by_name(name)).collect();
    let near = passed_on(&direct);
    let mut seen: HashSet<String> = direct.iter().chain(&near).map(|file| file.name().to_owned()).collect();
    let mut pending = passed_on(&near);
    let mut encoded = None;
    while let Some(distant) = pending.pop() {
        if seen.insert(distant.name().to_owned()) {
            pending.extend(distant.public_dependencies());
            if references::mentions(&file.proto, &distant) {
                let records = encoded.get_or_insert_with(|| Encoded::new(file.encoded.clone()));
                records.push(tag::FILE_IMPORT, distant.name().to_owned());
            }
        }
    }
    encoded.map_or_else(|| file.encoded.clone(), |records| records.to_bytes())
}

/// `Err` says why a file of the base stays out.
fn add_if_fitting(pool: &mut DescriptorPool, file: &File) -> Result<(), String> {
    let why = || format!("{} does not fit your version of what it imports", file.name());
    if !references::fits(&file.proto, pool) {
        return Err(why());
    }
    pool.decode_file_descriptor_proto(file.encoded.clone()).map_err(|_| {
        // prost-reflect's own rollback mislays extensions.
        *pool = DescriptorPool::decode(&pool.encode_to_vec()[..]).expect("these files made a pool before");
        why()
    })
}

struct Files {
    /// The user's, then the base's, then well-known ones that were asked for.
    all: Vec<File>,
    users: usize,
    by_name: HashMap<String, usize>,
}

impl Files {
    fn new(users: Vec<File>, base: Base) -> Result<Files> {
        let mut files = Files { all: Vec::new(), users: 0, by_name: HashMap::default() };
        for file in users {
            // Sets that were built apart each hold their own copy of what both import, the well-known types in
            // the version of their protoc.
            if let Some(&first) = files.by_name.get(file.name())
                && !file.name().starts_with("google/protobuf/")
                && !is_same_file(&files.all[first], &file)
            {
                return Err(file.error(format!("another, different file is also named {}", file.name())));
            }
            files.offer(file);
        }
        files.users = files.all.len();
        let (Base::Imported(schema) | Base::Joined(schema)) = base else { return Ok(files) };
        let names = &schema.tables().files;
        let encoded: Vec<Bytes> = schema.tables().forms().iter().map(|forms| forms.declared.clone()).collect();
        if matches!(base, Base::Joined(_)) {
            encoded.iter().try_for_each(|file| File::decode(file.clone()).map(|file| files.offer(file)))?;
        }
        let mut wanted: Vec<String> = files.all.iter().flat_map(|file| &file.proto.dependency).cloned().collect();
        while let Some(name) = wanted.pop() {
            if files.by_name.contains_key(&name) {
                continue;
            }
            let of_base = names.iter().position(|known| *known == name).map(|at| encoded[at].clone());
            if let Some(found) = of_base.or_else(|| well_known(&name)) {
                let file = File::decode(found)?;
                wanted.extend(file.proto.dependency.iter().cloned());
                files.offer(file);
            }
        }
        Ok(files)
    }

    /// Adds it unless its name is taken.
    fn offer(&mut self, file: File) {
        if !self.by_name.contains_key(file.name()) {
            self.by_name.insert(file.name().to_owned(), self.all.len());
            self.all.push(file);
        }
    }

    /// `roots` and all that they import, each after its imports.
    fn ordered(&self, roots: impl Iterator<Item = usize>) -> Result<Vec<usize>> {
        /// prost-reflect walks every chain of `import public`, recursively.
        const MAX_PUBLIC_CHAINS: u32 = 2000;
        let mut order = Vec::new();
        let mut is_open = vec![false; self.all.len()];
        // Zero until the file is in the order.
        let mut public_chains = vec![0u32; self.all.len()];
        for root in roots {
            let mut stack = vec![(root, 0)];
            while let Some((at, next)) = stack.pop() {
                let file = &self.all[at];
                if public_chains[at] > 0 {
                    continue;
                }
                let Some(import) = file.proto.dependency.get(next) else {
                    let public =
                        file.proto.public_dependency.iter().filter_map(|&i| file.proto.dependency.get(i as usize));
                    public_chains[at] =
                        public.map(|name| public_chains[self.by_name[name]]).fold(1, u32::saturating_add);
                    if public_chains[at] > MAX_PUBLIC_CHAINS {
                        return Err(
                            file.error(format!("it has more than {MAX_PUBLIC_CHAINS} chains of public imports"))
                        );
                    }
                    is_open[at] = false;
                    order.push(at);
                    continue;
                };
                is_open[at] = true;
                let &imported = self.by_name.get(import).ok_or_else(|| {
                    let hint = match file.source {
                        Some(_) => "give the folder that holds that path as well",
                        None => "write the set with protoc's --include_imports",
                    };
                    file.error(format!("it imports {import}, which is missing")).with_hint(hint)
                })?;
                if is_open[imported] {
                    return Err(file.error(format!("it imports {import}, which leads back to it")));
                }
                stack.extend([(at, next + 1), (imported, 0)]);
            }
        }
        Ok(order)
    }

    fn lower_editions(&mut self, order: &[usize]) -> Result<()> {
        let mut closed_enums = HashSet::default();
        for &at in order {
            let file = &mut self.all[at];
            if file.proto.syntax() == "editions" {
                // An import that only options need must be in the pool by then, to become an ordinary one.
                let is_earlier = |name: &str| {
                    self.by_name
                        .get(name)
                        .is_some_and(|found| order.iter().take_while(|&&i| i != at).any(|i| i == found))
                };
                let lowered = editions::lower(Encoded::new(file.encoded.clone()), is_earlier, &closed_enums);
                let File { proto, encoded, .. } =
                    File::decode(lowered.map_err(|reason| file.error(reason))?.to_bytes())?;
                (file.proto, file.encoded) = (proto, encoded);
            }
            if file.proto.syntax() != "proto3" {
                closed_enums.extend(Contents::of(&file.proto).enums.into_iter().map(|(name, _)| name));
            }
        }
        if order.is_empty() { Err(invalid("a schema needs at least one file")) } else { Ok(()) }
    }
}

fn well_known(name: &str) -> Option<Bytes> {
    let file = name.starts_with("google/protobuf/").then(|| DescriptorPool::global().get_file_by_name(name))??;
    Some(file.encode_to_vec().into())
}

fn is_same_file(a: &File, b: &File) -> bool {
    let without_comments = |file: &File| {
        let mut records = Encoded::new(file.encoded.clone());
        records.remove(tag::FILE_SOURCE_INFO);
        records.to_bytes()
    };
    without_comments(a) == without_comments(b)
}

/// The names that a user's files take, each with its file.
struct Claims<'a> {
    names: HashMap<String, &'a str>,
    packages: HashMap<&'a str, &'a str>,
}

impl<'a> Claims<'a> {
    fn of(files: &'a [File]) -> Self {
        let names = files.iter().flat_map(|file| declared_names(file).map(|name| (name, file.name())));
        let packages = files.iter().flat_map(|file| packages(file).map(|name| (name, file.name())));
        Claims { names: names.collect(), packages: packages.collect() }
    }

    fn clash_with(&self, file: &File) -> Option<String> {
        let clash = |name: &str, theirs: &str| format!("{theirs} and {} both declare `{name}`", file.name());
        declared_names(file)
            .find_map(|name| Some(clash(&name, self.names.get(&name).or(self.packages.get(name.as_str()))?)))
            .or_else(|| packages(file).find_map(|name| Some(clash(name, self.names.get(name)?))))
    }
}

/// Those directly in its package: a clash anywhere deeper implies one of these. An enum's values stand beside it.
fn declared_names(file: &File) -> impl Iterator<Item = String> {
    let proto = &file.proto;
    (proto.message_type.iter().map(|message| message.name()))
        .chain(proto.enum_type.iter().map(|ty| ty.name()))
        .chain(proto.enum_type.iter().flat_map(|ty| &ty.value).map(|value| value.name()))
        .chain(proto.service.iter().map(|service| service.name()))
        .chain(proto.extension.iter().map(|field| field.name()))
        .map(|name| qualified(proto.package(), name))
}

/// Its package and those around that.
fn packages(file: &File) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(file.proto.package()), |name| Some(scope_of(name))).take_while(|name| !name.is_empty())
}

//! A user's files and those of a base schema, put in order and into one pool.

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use prost_reflect::DescriptorPool;

use super::encoded::{Encoded, tag};
use super::file::{File, invalid};
use super::pool::GrowingPool;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::schema::tables::forms::FileForms;
use crate::schema::tables::raw::RawDescriptor;
use crate::schema::tables::{qualified, scope_of};
use crate::schema::{Schema, Syntax};

/// Each costs a new pool.
const MAX_BROKEN_FILES: usize = 200;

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
    let is_joined = matches!(base, Base::Joined(_));
    let mut files = Files::new(users, base)?;
    let roots = if is_joined { files.all.len() } else { files.users };
    // The base's order goes first, so that joining moves nothing.
    let order = files.ordered((files.users..roots).chain(0..files.users))?;
    let asked_for: HashSet<usize> = files.ordered(0..files.users)?.into_iter().collect();
    let claims = Claims::of(&files.all[..files.users]);

    let mut pool = GrowingPool::default();
    let mut left_out = HashMap::<&str, String>::default();
    let mut remarks = Remarks::new();
    // Of the files of Python packages. Only a join has remarks to put them in.
    let mut failures = std::mem::take(&mut files.rivals);
    let mut broken = 0;
    for at in order {
        let file = &files.all[at];
        let lost = file.proto.dependency.iter().find_map(|import| left_out.get_key_value(import.as_str()));
        if let Some(forms) = &file.in_base {
            let forms = FileForms { is_secondary: forms.is_secondary && !asked_for.contains(&at), ..forms.clone() };
            let misfit = || format!("{} does not fit your version of what it imports", file.name());
            let why = lost.map(|(_, why)| why.clone()).or_else(|| claims.clash_with(file));
            if let Some(why) = why.or_else(|| (!pool.add_if_fitting(file, forms)).then(misfit)) {
                remarks.note(RemarkKind::Skipped, format!("left out a built-in file because {why}"), Location::default);
                left_out.insert(file.name(), why);
            }
            continue;
        }
        let may_stay_out = is_joined && file.is_from_package;
        let error = if let Some(import) = files.missing_import(file) {
            missing(file, import)
        } else if let Some((import, why)) = lost {
            let error = file.error_of_import(import, format_args!("is left out because {why}"));
            let hint = "give the file that declares that name the path of the one that it replaces";
            if may_stay_out { error } else { error.with_hint(hint) }
        } else if let Err(error) = check_edition(file).and_then(|()| pool.add_checked(file)) {
            broken += 1;
            if !may_stay_out || broken > MAX_BROKEN_FILES {
                return Err(error);
            }
            pool.roll_back();
            error
        } else {
            continue;
        };
        if !may_stay_out {
            return Err(error);
        }
        failures.push(error);
        left_out.insert(file.name(), format!("{} cannot be loaded", file.name()));
    }
    if files.all[..files.users].iter().all(|file| left_out.contains_key(file.name())) && !failures.is_empty() {
        return Err(failures.swap_remove(0));
    }
    for failure in failures {
        remarks.push(Remark::of_error(RemarkKind::Skipped, "left out ", failure));
    }
    Ok((pool.into_schema(), remarks))
}

fn check_edition(file: &File) -> Result<()> {
    if file.proto.syntax() != "editions" || Syntax::of_edition(RawDescriptor(&file.encoded)).is_some() {
        return Ok(());
    }
    Err(file.error("it uses an edition other than 2023 and 2024"))
}

fn missing(file: &File, import: &str) -> Error {
    let hint = match file.source {
        Some(_) => "give the folder that holds that path as well",
        None if file.is_from_package => "give the package that has it as well",
        None => "write the set with protoc's --include_imports",
    };
    file.error_of_import(import, "is missing").with_hint(hint)
}

struct Files {
    /// The user's, then the base's, then well-known ones that were asked for.
    all: Vec<File>,
    users: usize,
    by_name: HashMap<String, usize>,
    /// For each file of a package whose name a different one has taken.
    rivals: Vec<Error>,
}

impl Files {
    fn new(users: Vec<File>, base: Base) -> Result<Files> {
        let mut files = Files { all: Vec::new(), users: 0, by_name: HashMap::default(), rivals: Vec::new() };
        for file in users {
            // Sets that were built apart each hold their own copy of what both import, the well-known types in
            // the version of their protoc.
            if let Some(&first) = files.by_name.get(file.name())
                && !file.name().starts_with("google/protobuf/")
                && !is_same_file(&files.all[first], &file)
            {
                let error = file.error(format!("another, different file is also named {}", file.name()));
                if !file.is_from_package || !matches!(base, Base::Joined(_)) {
                    return Err(error);
                }
                files.rivals.push(error);
            }
            files.offer(file);
        }
        files.users = files.all.len();
        let (Base::Imported(schema) | Base::Joined(schema)) = base else { return Ok(files) };
        let names = &schema.tables().files;
        let forms = schema.tables().forms();
        if matches!(base, Base::Joined(_)) {
            forms.iter().try_for_each(|file| File::of_base(file.clone()).map(|file| files.offer(file)))?;
        }
        let mut wanted: Vec<String> = files.all.iter().flat_map(|file| &file.proto.dependency).cloned().collect();
        while let Some(name) = wanted.pop() {
            if files.by_name.contains_key(&name) {
                continue;
            }
            let of_base = names.iter().position(|known| *known == name).map(|at| forms[at].clone());
            if let Some(found) = of_base.or_else(|| well_known(&name).map(FileForms::plain)) {
                let file = File::of_base(found)?;
                wanted.extend(file.proto.dependency.iter().cloned());
                files.offer(file);
            }
        }
        Ok(files)
    }

    fn missing_import<'a>(&self, file: &'a File) -> Option<&'a str> {
        file.proto.dependency.iter().map(String::as_str).find(|import| !self.by_name.contains_key(*import))
    }

    /// Adds it unless its name is taken.
    fn offer(&mut self, file: File) {
        if !self.by_name.contains_key(file.name()) {
            self.by_name.insert(file.name().to_owned(), self.all.len());
            self.all.push(file);
        }
    }

    /// `roots` and all that they import, each after its imports. An import that is missing is passed over.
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
                    public_chains[at] = public
                        .filter_map(|name| Some(public_chains[*self.by_name.get(name)?]))
                        .fold(1, u32::saturating_add);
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
                let Some(&imported) = self.by_name.get(import) else {
                    stack.push((at, next + 1));
                    continue;
                };
                if is_open[imported] {
                    return Err(file.error_of_import(import, "leads back to it"));
                }
                stack.extend([(at, next + 1), (imported, 0)]);
            }
        }
        if self.all.is_empty() { Err(invalid("a schema needs at least one file")) } else { Ok(order) }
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

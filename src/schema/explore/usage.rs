//! What leads to a type or a field.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::symbol::{Symbol, SymbolKind};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::schema::model::field::Field;
use crate::schema::model::message_type::MessageType;
use crate::schema::tables::{FieldDef, MessageDef, TypeId};

impl<'a> Symbol<'a> {
    /// The fields and methods that have this message or enum as a type, or the files that import this file, in order
    /// of name. A map counts as a user of its values' type.
    ///
    /// It looks at every symbol of the schema.
    ///
    /// ```
    /// let users = tfreflect::Schema::tensorflow().symbol("BytesList")?.used_by()?;
    /// assert!(users.iter().any(|user| user.full_name() == "tensorflow.Feature.bytes_list"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Mismatch`](crate::ErrorKind::Mismatch) if this symbol is not a message, an enum or a file.
    pub fn used_by(&self) -> Result<Vec<Symbol<'a>>> {
        if !matches!(self.kind(), SymbolKind::Message | SymbolKind::Enum | SymbolKind::File) {
            return Err(self.unsuited("messages, enums and files have users"));
        }
        let name = self.full_name();
        let mut users = self.schema.symbols();
        users.retain(|symbol| match (self.kind(), symbol.kind()) {
            (SymbolKind::File, SymbolKind::File) => {
                let file = self.schema.pool().get_file_by_name(symbol.full_name());
                file.is_some_and(|file| file.dependencies().any(|import| import.name() == name))
            }
            (SymbolKind::File, _) => false,
            (_, SymbolKind::Method) => symbol.message_types().iter().any(|ty| ty.full_name() == name),
            _ => {
                !symbol.is_implied()
                    && symbol.field().is_some_and(|field| holds(field, name) || holds(field.held(), name))
            }
        });
        users.sort_by(|a, b| a.full_name().cmp(b.full_name()));
        Ok(users)
    }

    /// The paths from `root` to this message, enum or field, shortest first, in the syntax of
    /// [`FieldPath`](crate::FieldPath). None goes through a type twice, so recursive types give a finite list.
    ///
    /// At most `limit` are given; the remarks say if there may be more.
    ///
    /// The number of paths can be exponential in the number of types, so the search also stops after a fixed amount of
    /// work, with the same remark.
    ///
    /// ```
    /// let schema = tfreflect::Schema::tensorflow();
    /// let (paths, _) = schema.symbol("BytesList")?.paths_from(&schema.message("Example")?, 10)?;
    /// assert_eq!(paths, ["features.feature[*].value.bytes_list"]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Mismatch`](crate::ErrorKind::Mismatch) if this symbol is not a message, an enum or a field. One that `root`
    /// does not lead to gives an empty list.
    pub fn paths_from(&self, root: &MessageType, limit: usize) -> Result<(Vec<String>, Remarks)> {
        if !matches!(self.kind(), SymbolKind::Message | SymbolKind::Enum | SymbolKind::Field) {
            return Err(self.unsuited("paths lead to messages, enums and fields"));
        }
        let schema = root.schema();
        let wanted = self.field();
        let is_goal = |def: &FieldDef| {
            let field = Field::new(schema, def);
            wanted.map_or_else(|| holds(field, self.full_name()), |wanted| field == wanted)
        };
        let mut search = PathSearch::new(&schema.tables().messages, root.def().id, &is_goal);
        let itself = (root.full_name() == self.full_name()).then(|| Location::default().to_string());
        let mut paths: Vec<String> = itself.into_iter().chain(&mut search).take(limit.saturating_add(1)).collect();
        let mut remarks = Remarks::new();
        if paths.len() > limit || search.is_exhausted() {
            paths.truncate(limit);
            let text = format!("only the shortest {} paths are listed", paths.len());
            remarks.note(RemarkKind::Skipped, text, Location::default);
        }
        Ok((paths, remarks))
    }

    fn unsuited(&self, rule: &str) -> Error {
        Error::mismatch(format!("`{self}` is a {}, but only {rule}", self.kind()))
    }
}

fn holds(field: Field, type_name: &str) -> bool {
    field.child().map(|def| def.full_name.as_str()).or(field.enum_type().map(|ty| ty.full_name())) == Some(type_name)
}

/// Best-first search, guided by each type's distance from a goal.
struct PathSearch<'a> {
    types: &'a [MessageDef],
    is_goal: &'a dyn Fn(&FieldDef) -> bool,
    distances: Vec<Option<usize>>,
    steps: Vec<PathSearchStep<'a>>,
    /// The least length that a path through a step can have, and that step.
    open: BinaryHeap<Reverse<(usize, usize)>>,
    work: usize,
}

struct PathSearchStep<'a> {
    before: Option<usize>,
    field: &'a FieldDef,
    length: usize,
    is_last: bool,
}

impl<'a> PathSearch<'a> {
    /// The number of paths can grow exponentially with the number of types, and so can that of dead ends.
    const MAX_WORK: usize = 20_000_000;

    fn new(types: &'a [MessageDef], root: TypeId, is_goal: &'a dyn Fn(&FieldDef) -> bool) -> Self {
        let mut users = vec![Vec::new(); types.len()];
        let mut pending = VecDeque::new();
        for field in types.iter().flat_map(|def| &def.fields) {
            if let Some(id) = field.message {
                users[id as usize].push(field.owner);
            }
            if is_goal(field) {
                pending.push_back((field.owner, 1));
            }
        }
        let mut distances = vec![None; types.len()];
        while let Some((id, distance)) = pending.pop_front() {
            if distances[id as usize].is_none() {
                distances[id as usize] = Some(distance);
                pending.extend(users[id as usize].iter().map(|&user| (user, distance + 1)));
            }
        }
        let mut search = PathSearch { types, is_goal, distances, steps: Vec::new(), open: BinaryHeap::new(), work: 0 };
        search.expand(None, root);
        search
    }

    fn is_exhausted(&self) -> bool {
        self.work > Self::MAX_WORK
    }

    /// From a step back to the root.
    fn trail(&self, step: Option<usize>) -> impl Iterator<Item = &'a FieldDef> {
        std::iter::successors(step, |&at| self.steps[at].before).map(|at| self.steps[at].field)
    }

    fn expand(&mut self, before: Option<usize>, owner: TypeId) {
        let length = before.map_or(0, |at| self.steps[at].length) + 1;
        for field in &self.types[owner as usize].fields {
            let is_new = |id: &TypeId| *id != owner && self.trail(before).all(|earlier| earlier.owner != *id);
            let onward = field.message.filter(is_new).and_then(|id| self.distances[id as usize]);
            self.work += length;
            for rest in (self.is_goal)(field).then_some(0).into_iter().chain(onward) {
                self.open.push(Reverse((length + rest, self.steps.len())));
                self.steps.push(PathSearchStep { before, field, length, is_last: rest == 0 });
                self.work += 8;
            }
        }
    }
}

impl Iterator for PathSearch<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        while !self.is_exhausted() {
            let Reverse((_, at)) = self.open.pop()?;
            if self.steps[at].is_last {
                let fields: Vec<&FieldDef> = self.trail(Some(at)).collect();
                let path = fields.iter().rfold(Location::default(), |path, field| {
                    let path = path.field(&field.path_name());
                    if field.is_repeated() { path.subscript('*') } else { path }
                });
                return Some(path.to_string());
            }
            self.expand(Some(at), self.steps[at].field.message?);
        }
        None
    }
}

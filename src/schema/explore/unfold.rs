//! What a type leads to: as a tree, and as a graph.

use std::collections::VecDeque;
use std::fmt;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::symbol::{Symbol, SymbolKind};
use crate::schema::model::field::Field;
use crate::schema::model::message_type::MessageType;

/// One field in [`MessageType::tree`].
#[derive(Clone, Copy, Debug)]
pub struct TreeRow<'a> {
    depth: usize,
    field: Field<'a>,
    fold: Option<Fold>,
}

/// Why a row's message type is not unfolded beneath it. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fold {
    /// The row is already inside that type.
    Recursive,
    /// An earlier row unfolds it, at least as far as this one would.
    Above,
    /// The tree is as deep as was asked.
    Depth,
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Fold::Recursive => "recursive",
            Fold::Above => "above",
            Fold::Depth => "depth",
        })
    }
}

impl<'a> TreeRow<'a> {
    /// 1 for the root's own fields.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The field. The rows under a map are the fields of its values.
    pub fn field(&self) -> Field<'a> {
        self.field
    }

    /// `None` if its type's fields follow, or if there are none.
    pub fn fold(&self) -> Option<Fold> {
        self.fold
    }
}

impl MessageType {
    /// Its fields in order of number, each followed by the fields of its type, down to `levels` levels.
    ///
    /// A type that an earlier row unfolds is not unfolded again, so the rows do not grow exponentially.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("Example")?;
    /// let rows = Vec::from_iter(ty.tree(Some(2)).iter().map(|row| (row.depth(), row.field().name())));
    /// assert_eq!(rows, [(1, "features"), (2, "feature")]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn tree(&self, levels: Option<usize>) -> Vec<TreeRow<'_>> {
        let schema = self.schema();
        let mut rows = Vec::new();
        let mut stack = vec![(self.def().id, self.def().fields.iter())];
        let mut is_open = HashSet::from_iter([self.def().id]);
        let mut unfolded_at = HashMap::default();
        while let Some((owner, fields)) = stack.last_mut() {
            let Some(def) = fields.next().filter(|_| levels != Some(0)) else {
                is_open.remove(owner);
                stack.pop();
                continue;
            };
            let field = Field::new(schema, def);
            let depth = stack.len();
            let fold = field.held().child().filter(|child| !child.fields.is_empty()).and_then(|child| {
                if is_open.contains(&child.id) {
                    return Some(Fold::Recursive);
                } else if unfolded_at.get(&child.id).is_some_and(|&earlier| levels.is_none() || earlier <= depth) {
                    return Some(Fold::Above);
                } else if levels == Some(depth) {
                    return Some(Fold::Depth);
                }
                is_open.insert(child.id);
                unfolded_at.insert(child.id, depth);
                stack.push((child.id, child.fields.iter()));
                None
            });
            rows.push(TreeRow { depth, field, fold });
        }
        rows
    }
}

/// The messages and enums that a [`Symbol`] leads to, and the fields between them.
///
/// ```
/// let graph = tfreflect::Schema::tensorflow().symbol("Example")?.graph(Some(1));
/// assert_eq!(Vec::from_iter(graph.types().map(|(name, _)| name)), ["tensorflow.Example", "tensorflow.Features"]);
/// assert!(graph.to_dot().contains(r#""tensorflow.Example" -> "tensorflow.Features""#));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TypeGraph<'a> {
    types: Vec<(&'a str, SymbolKind)>,
    edges: Vec<(Field<'a>, &'a str)>,
}

impl<'a> Symbol<'a> {
    /// The graph of an enum, or from its [message types](Symbol::message_types), at most `levels` fields away.
    pub fn graph(&self, levels: Option<usize>) -> TypeGraph<'a> {
        let schema = self.schema;
        let roots = self.message_types().into_iter().map(|ty| (schema.def(ty.def().id), 0));
        let mut pending: VecDeque<_> = roots.collect();
        let own_enum = schema.enums().find(|ty| ty.full_name() == self.full_name());
        let own_enum =
            own_enum.or_else(|| self.field()?.held().enum_type()).map(|ty| (ty.full_name(), SymbolKind::Enum));
        let types = pending.iter().map(|(def, _)| (def.full_name.as_str(), SymbolKind::Message)).chain(own_enum);
        let mut graph = TypeGraph { types: types.collect(), edges: Vec::new() };
        let mut seen: HashSet<&str> = graph.types.iter().map(|&(name, _)| name).collect();
        while let Some((def, depth)) = pending.pop_front().filter(|&(_, depth)| levels != Some(depth)) {
            for field in def.fields.iter().map(|def| Field::new(schema, def)) {
                let (name, kind) = match (field.held().child(), field.held().enum_type()) {
                    (Some(child), _) => (child.full_name.as_str(), SymbolKind::Message),
                    (_, Some(ty)) => (ty.full_name(), SymbolKind::Enum),
                    _ => continue,
                };
                graph.edges.push((field, name));
                if seen.insert(name) {
                    graph.types.push((name, kind));
                    pending.extend(field.held().child().map(|child| (child, depth + 1)));
                }
            }
        }
        graph
    }
}

impl<'a> TypeGraph<'a> {
    /// Each type's full name and kind, nearest first.
    pub fn types(&self) -> impl ExactSizeIterator<Item = (&'a str, SymbolKind)> {
        self.types.iter().copied()
    }

    /// Each field with the full name of the type that it holds; for a map, the type of its values.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (Field<'a>, &'a str)> {
        self.edges.iter().copied()
    }

    /// In Graphviz's language: messages are boxes, enums are ellipses, and `[*]` marks lists and maps.
    pub fn to_dot(&self) -> String {
        // Every name is an identifier, which the loader has checked, so none needs escapes.
        let mut dot = "digraph schema {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
        for (name, kind) in self.types() {
            let _ = writeln!(dot, "  \"{name}\"{};", if kind == SymbolKind::Enum { " [shape=ellipse]" } else { "" });
        }
        for (field, to) in self.edges() {
            let from = &field.owner().full_name;
            let many = if field.def.is_repeated() { "[*]" } else { "" };
            let _ = writeln!(dot, "  \"{from}\" -> \"{to}\" [label=\"{}{many}\"];", field.def.path_name());
        }
        dot + "}\n"
    }
}

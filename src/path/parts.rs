//! Paths from parts, and to and from `google.protobuf.FieldMask`.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use prost_types::FieldMask;

use super::FieldPath;
use super::syntax::{Literal, Span, Step, StepKind};
use crate::error::{Error, Result};
use crate::location::Quoted;
use crate::schema::MessageType;
use crate::view::Value;

impl FieldPath {
    /// The path `.` to the whole message, to build a longer one on.
    ///
    /// Names and keys that come at run time need no quoting this way. As with a parsed path, a wrong one is an error
    /// when the path first meets a type. The path prints as text that parses to the same path.
    ///
    /// ```
    /// use tfreflect::{FieldPath, Message, Schema};
    ///
    /// let mut node = Message::new(&Schema::tensorflow().message("NodeDef")?);
    /// let path = FieldPath::root().field("attr").key(r#"a\b "c""#).field("i");
    /// node.set(&path, 7)?;
    /// assert_eq!(path.to_string(), r#"attr["a\\b \"c\""].i"#);
    /// assert_eq!(node.get::<&str>("attr[*].key")?, r#"a\b "c""#);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn root() -> Self {
        FieldPath { text: ".".into(), steps: Arc::new([]), first_binding: OnceCell::new() }
    }

    /// This path, and then the field or oneof `name`, or the extension with that full name.
    #[must_use]
    pub fn field(&self, name: &str) -> Self {
        let text = if name.contains('.') { format!("({name})") } else { name.to_owned() };
        self.then(text, StepKind::Name(name.to_owned()))
    }

    /// This path, and then the element at `index` of a list. A negative one counts from the end.
    #[must_use]
    pub fn index(&self, index: impl TryInto<i64>) -> Self {
        let index = index.try_into().unwrap_or(i64::MAX);
        self.then(format!("[{index}]"), StepKind::Subscript(Literal::Integer(index.into())))
    }

    /// This path, and then the value under `key` of a map: a string, a bool or an integer.
    #[must_use]
    pub fn key<'k>(&self, key: impl Into<Value<'k>>) -> Self {
        let key = key.into();
        let (text, literal) = match (key, key.integer()) {
            (Value::String(text), _) => (Quoted(text.as_bytes()).to_string(), Literal::Text(text.into())),
            (Value::Bytes(text), _) => (Quoted(text).to_string(), Literal::Text(text.into())),
            (Value::Bool(key), _) => (key.to_string(), Literal::Bool(key)),
            (_, Some(integer)) => (integer.to_string(), Literal::Integer(integer)),
            // No map has such a key, and binding says so.
            (other, None) => (other.describe(), Literal::Name(other.describe())),
        };
        self.then(format!("[{text}]"), StepKind::Subscript(literal))
    }

    /// This path, and then every element of a list or entry of a map: `[*]`.
    #[must_use]
    pub fn each(&self) -> Self {
        self.then("[*]".to_owned(), StepKind::Each)
    }

    /// This path, and then the values of the feature `name` of an Example or a SequenceExample: `@name`.
    #[must_use]
    pub fn feature(&self, name: &str) -> Self {
        self.then(format!("@{}", Quoted(name.as_bytes())), StepKind::Feature(name.into()))
    }

    fn then(&self, text: String, kind: StepKind) -> Self {
        let text: Arc<str> = text.into();
        let step = Step { kind, span: Span { range: 0..text.len(), source: text.clone() } };
        self.join(&FieldPath { text, steps: Arc::new([step]), first_binding: OnceCell::new() })
    }

    /// The paths of a `google.protobuf.FieldMask`, for [`Message::keep`](crate::Message::keep) and
    /// [`Message::merge_paths`](crate::Message::merge_paths).
    ///
    /// For a mask that is itself a message of a schema, take [`View::to_prost`](crate::View::to_prost) first.
    ///
    /// # Errors
    ///
    /// If one of its paths is not names with dots between them.
    ///
    /// ```
    /// use tfreflect::{FieldPath, Schema};
    ///
    /// let ty = Schema::tensorflow().message("GraphDef")?;
    /// let mask = FieldPath::to_field_mask(&ty, &["versions.minConsumer".parse()?, "node".parse()?])?;
    /// assert_eq!(mask.paths, ["versions.min_consumer", "node"]);
    /// assert_eq!(FieldPath::from_field_mask(&mask)?[1].to_string(), "node");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn from_field_mask(mask: &FieldMask) -> Result<Vec<FieldPath>> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(super::parse::is_name_part);
        let parse = |text: &String| match text.split('.').all(is_name) {
            true => FieldPath::parse(text),
            false => Err(Error::malformed(format!(
                "a FieldMask's path is names with dots between them, and {} is not",
                Quoted(text.as_bytes())
            ))),
        };
        mask.paths.iter().map(parse).collect()
    }

    /// Paths into messages of type `ty` as a `google.protobuf.FieldMask`, with the fields' `.proto` names.
    ///
    /// # Errors
    ///
    /// If a path does not suit the type, or has what a mask cannot say: an index, a key, a filter, a search, a oneof,
    /// an extension, or no step at all.
    pub fn to_field_mask(ty: &MessageType, paths: &[FieldPath]) -> Result<FieldMask> {
        Ok(FieldMask { paths: paths.iter().map(|path| path.mask_path(ty)).collect::<Result<_>>()? })
    }

    fn mask_path(&self, ty: &MessageType) -> Result<String> {
        self.bind(ty)?;
        let refusal = || Error::unsupported("a FieldMask can hold only the names of fields");
        let mut owner = Some(ty.def());
        let mut names = Vec::new();
        for step in &*self.steps {
            let field = match (&step.kind, owner) {
                (StepKind::Name(name), Some(def)) => def.field_named(name).filter(|field| !field.is_extension),
                _ => None,
            };
            let field = field.ok_or_else(|| step.span.blame(refusal()))?;
            names.push(field.name.as_str());
            owner = field.message.map(|id| ty.schema().def(id));
        }
        if names.is_empty() { Err(refusal()) } else { Ok(names.join(".")) }
    }
}

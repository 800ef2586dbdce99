//! Reading through a selector.

use super::select::{Mode, Target};
use super::selector::{Resolved, Selector};
use crate::error::{Error, ErrorKind, Result};
use crate::location::Location;
use crate::schema::Field;
use crate::view::{FromValue, Raw, Value, View};

/// A value that a path or a walk found, and where.
#[derive(Clone, Debug)]
pub struct Match<'a> {
    pub(super) value: Value<'a>,
    pub(super) field: Option<Field<'a>>,
    pub(super) location: Location,
}

impl<'a> Match<'a> {
    /// The value.
    pub fn value(&self) -> Value<'a> {
        self.value
    }

    /// The field that holds it. The outermost message has none.
    pub fn field(&self) -> Option<Field<'a>> {
        self.field
    }

    /// Where it is.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

pub(super) fn matches<'a>(view: View<'a>, path: impl Selector) -> Result<Vec<Match<'a>>> {
    let mut matches = Vec::new();
    path.resolve(view)?.visit(view, Mode::Present, &mut |target| {
        let field = target.field.map(|def| view.field(def));
        matches.push(Match { value: target.value(), field, location: target.trail.location() });
        Ok(true)
    })?;
    Ok(matches)
}

impl<'a> Target<'a, '_> {
    /// The value as a `T`. `view` is the message that the path started from.
    #[inline]
    pub(crate) fn read<T: FromValue<'a>>(&self, view: View<'a>) -> Result<T> {
        let value = self.value();
        T::from_value(value)
            .ok_or_else(|| value.not_a::<T>(self.field.map(|def| view.field(def))).inside(self.trail.location()))
    }
}

impl<'a> View<'a> {
    /// The value at `path`, or its default where it is unset.
    ///
    /// A missing element or key is an error, and so is a path that matches several values. [`FromValue`] lists what
    /// `T` can be.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("TensorProto")?;
    /// # let tensor = tfreflect::Document::parse_text(&ty, "dtype: DT_FLOAT tensor_shape { dim { size: 3 } dim {} }")?;
    /// # let tensor = tensor.view();
    /// assert_eq!(tensor.get::<&str>("dtype")?, "DT_FLOAT");
    /// assert_eq!(tensor.get::<i32>("version_number")?, 0);
    /// assert_eq!(tensor.maybe::<i64>("tensor_shape.dim[5].size")?, None);
    /// assert_eq!(tensor.vec::<i64>("tensor_shape.dim[*].size")?, [3, 0]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    #[inline]
    pub fn get<T: FromValue<'a>>(&self, path: impl Selector) -> Result<T> {
        let path = path.resolve(*self)?;
        let mode = if path.is_single() { Mode::Defaults } else { Mode::Present };
        self.only(&path, mode, |_| true)?
            .ok_or_else(|| Error::not_found(format!("`{}` matches nothing", path.text(*self))))
    }

    /// The value at `path` if it is set. A field without presence is set when it is not its default.
    #[inline]
    pub fn maybe<T: FromValue<'a>>(&self, path: impl Selector) -> Result<Option<T>> {
        self.only(&path.resolve(*self)?, Mode::Present, |target| target.is_set)
    }

    /// Whether anything at `path` is set. A list or a map is set when it is not empty.
    pub fn has(&self, path: impl Selector) -> Result<bool> {
        let mut found = false;
        path.resolve(*self)?.visit(*self, Mode::Present, &mut |target| {
            found = target.is_set;
            Ok(!found)
        })?;
        Ok(found)
    }

    /// All the values at `path`. A list gives its elements, read in bulk, and a map its entries.
    pub fn vec<T: FromValue<'a>>(&self, path: impl Selector) -> Result<Vec<T>> {
        let mut values = Vec::new();
        path.resolve(*self)?.visit(*self, Mode::Present, &mut |target| {
            let located = |error: Error| error.inside(target.trail.location());
            match target.raw {
                Raw::List(list) if values.is_empty() => values = list.to_vec().map_err(located)?,
                Raw::List(list) => values.append(&mut list.to_vec().map_err(located)?),
                Raw::Map(map) => {
                    for entry in map.entries() {
                        values.push(Target { raw: Raw::Message(entry), ..*target }.read(*self)?);
                    }
                }
                _ => values.push(target.read(*self)?),
            }
            Ok(true)
        })?;
        Ok(values)
    }

    #[inline]
    fn only<T: FromValue<'a>>(
        &self,
        path: &Resolved<'_>,
        mode: Mode,
        counts: fn(&Target<'a, '_>) -> bool,
    ) -> Result<Option<T>> {
        let mut found = None;
        path.visit(*self, mode, &mut |target| {
            if counts(target) && found.replace(target.read(*self)?).is_some() {
                let reason = format!("`{}` matches more than one value", path.text(*self));
                return Err(Error::new(ErrorKind::Ambiguous, reason).with_hint("read them all with `vec`"));
            }
            Ok(true)
        })?;
        Ok(found)
    }
}

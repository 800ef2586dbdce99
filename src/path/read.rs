//! Reading through a selector.

use bytes::Bytes;

use super::select::{Mode, Target};
use super::selector::{Resolved, Selector};
use super::trail::Hop;
use crate::error::{Error, ErrorKind, Result};
use crate::location::Location;
use crate::schema::{Field, Kind};
use crate::view::{Document, FromValue, Raw, Value, View};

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
        T::from_shared(value, &|part| share(view, &self.trail.hops(), part))
            .ok_or_else(|| value.not_a::<T>(self.field.map(|def| view.field(def))).inside(self.trail.location()))
    }
}

/// A handle to `part`, the value at the end of `hops`. Only the message or list that holds it knows whose memory that is.
fn share(view: View<'_>, hops: &[Hop<'_>], part: &[u8]) -> Bytes {
    let mut holder = Some(Raw::Message(view));
    for hop in &hops[..hops.len().saturating_sub(1)] {
        holder = match (*hop, holder) {
            (Hop::Field(field), Some(Raw::Message(view))) => view.raw(field),
            (Hop::Element(index), Some(Raw::List(list))) => list.raw_at(index),
            (Hop::Entry(key), Some(Raw::Map(map))) => map.entry(key).map(Raw::Message),
            _ => None,
        };
    }
    match (holder, hops.last()) {
        (Some(Raw::Message(view)), _) => view.share(part),
        (Some(Raw::List(list)), Some(&Hop::Element(index))) => list.share(index, part),
        _ => view.share(part),
    }
}

impl<'a> Value<'a> {
    /// The value at `path` in this one, which must be a message: see [`View::get`].
    ///
    /// # Errors
    ///
    /// If this is no message, and as [`View::get`].
    #[inline]
    pub fn get<T: FromValue<'a>>(self, path: impl Selector) -> Result<T> {
        self.to::<View<'a>>()?.get(path)
    }
}

impl<'a> View<'a> {
    /// The value at `path`, or its default where it is unset. [`FromValue`] lists what `T` can be.
    ///
    /// As in protobuf, a case of a oneof is unset while another is set: `attr["T"].i` of a dtype is 0.
    /// [`View::maybe`] tells the two apart.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type, names an element or a key that is missing, or matches several values or
    /// none; or if the value cannot be read as a `T` exactly.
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
        if let Some(field) = path.field_index().map(|index| &self.def().fields[index])
            && let Some(value) = T::from_shared(self.raw_or_default(field).into_value(field), &|part| self.share(part))
        {
            return Ok(value);
        }
        self.exactly_one(&path, |target| target.read(*self))
    }

    /// Like [`View::get`], with the kind of the value's field.
    #[inline]
    pub(crate) fn raw_at_path(&self, path: &Resolved<'_>) -> Result<(Kind, Raw<'a>)> {
        match path.field_index().map(|index| &self.def().fields[index]) {
            Some(field) => Ok((field.kind, self.raw_or_default(field))),
            None => self
                .exactly_one(path, |target| Ok((target.field.map_or(Kind::Message, |field| field.kind), target.raw))),
        }
    }

    #[inline]
    pub(super) fn exactly_one<T>(&self, path: &Resolved<'_>, read: impl Fn(&Target<'a, '_>) -> Result<T>) -> Result<T> {
        let mode = if path.is_single() { Mode::Defaults } else { Mode::Present };
        self.only(path, mode, |_| true, read)?
            .ok_or_else(|| Error::not_found(format!("`{}` matches nothing", path.text(*self))))
    }

    /// The value at `path` if it is set. A field without presence is set when it is not its default.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type or matches several values, or the value cannot be read as a `T` exactly.
    #[inline]
    pub fn maybe<T: FromValue<'a>>(&self, path: impl Selector) -> Result<Option<T>> {
        self.only(&path.resolve(*self)?, Mode::Present, |target| target.is_set, |target| target.read(*self))
    }

    /// Whether anything at `path` is set. A list or a map is set when it is not empty.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type.
    pub fn has(&self, path: impl Selector) -> Result<bool> {
        let mut found = false;
        path.resolve(*self)?.visit(*self, Mode::Present, &mut |target| {
            found = target.is_set;
            Ok(!found)
        })?;
        Ok(found)
    }

    /// All the values at `path`. A list gives its elements, read in bulk, and a map its entries.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type, or a value cannot be read as a `T` exactly.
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
    fn only<T>(
        &self,
        path: &Resolved<'_>,
        mode: Mode,
        counts: fn(&Target<'a, '_>) -> bool,
        read: impl Fn(&Target<'a, '_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut found = None;
        path.visit(*self, mode, &mut |target| {
            if counts(target) && found.replace(read(target)?).is_some() {
                let reason = format!("`{}` matches more than one value", path.text(*self));
                return Err(Error::new(ErrorKind::Ambiguous, reason).with_hint("read them all with `vec`"));
            }
            Ok(true)
        })?;
        Ok(found)
    }
}

/// Gives a type with a method `view` the methods of [`View`] that read and encode.
macro_rules! view_readers {
    () => {
        /// The value at `path`, or its default where it is unset.
        ///
        /// # Errors
        ///
        /// As [`View::get`].
        #[inline]
        pub fn get<'v, T: $crate::view::FromValue<'v>>(&'v self, path: impl Selector) -> Result<T> {
            self.view().get(path)
        }

        /// The value at `path` if it is set.
        ///
        /// # Errors
        ///
        /// As [`View::maybe`].
        pub fn maybe<'v, T: $crate::view::FromValue<'v>>(&'v self, path: impl Selector) -> Result<Option<T>> {
            self.view().maybe(path)
        }

        /// All the values at `path`. A list gives its elements, and a map its entries.
        ///
        /// # Errors
        ///
        /// As [`View::vec`].
        pub fn vec<'v, T: $crate::view::FromValue<'v>>(&'v self, path: impl Selector) -> Result<Vec<T>> {
            self.view().vec(path)
        }

        /// Whether anything at `path` is set.
        ///
        /// # Errors
        ///
        /// As [`View::has`].
        pub fn has(&self, path: impl Selector) -> Result<bool> {
            self.view().has(path)
        }

        /// The value at `path` as a type of your own, through serde.
        ///
        /// # Errors
        ///
        /// As [`View::deserialize`].
        #[cfg(feature = "serde")]
        pub fn deserialize<'v, T: serde::Deserialize<'v>>(&'v self, path: impl Selector) -> Result<T> {
            self.view().deserialize(path)
        }

        /// The case of the oneof `name` that is set, with its value.
        ///
        /// # Errors
        ///
        /// If the type has no such oneof.
        pub fn oneof(&self, name: &str) -> Result<Option<($crate::schema::Field<'_>, $crate::view::Value<'_>)>> {
            self.view().oneof(name)
        }

        /// The records that the type has no field for: see [`View::unknown_fields`].
        pub fn unknown_fields(&self) -> impl Iterator<Item = $crate::wire::UnknownField<'_>> {
            self.view().unknown_fields()
        }

        /// The canonical binary: see [`View::encode`].
        pub fn encode(&self) -> Vec<u8> {
            self.view().encode()
        }

        /// The canonical binary, checked against the size limit.
        ///
        /// # Errors
        ///
        /// As [`View::try_encode`].
        pub fn try_encode(&self) -> Result<Vec<u8>> {
            self.view().try_encode()
        }

        /// The canonical binary after its length as a varint.
        pub fn encode_delimited(&self) -> Vec<u8> {
            self.view().encode_delimited()
        }

        /// Appends the canonical binary to `buffer`.
        ///
        /// # Errors
        ///
        /// As [`View::encode_to`].
        pub fn encode_to(&self, buffer: &mut impl bytes::BufMut) -> Result<()> {
            self.view().encode_to(buffer)
        }

        /// The size of the canonical binary: see [`View::encoded_len`].
        pub fn encoded_len(&self) -> usize {
            self.view().encoded_len()
        }
    };
}
pub(crate) use view_readers;

impl Document {
    view_readers!();
}

//! The ways to say which field is meant.

use std::borrow::Cow;

use super::program::Op;
use super::select::{self, Mode, Visitor};
use super::{BoundPath, FieldPath};
use crate::error::{Error, Result};
use crate::schema::{Field, MessageType};
use crate::view::View;

/// Says where in a message to read or write.
///
/// | Selector | Means |
/// | --- | --- |
/// | `&str`, `String` | a field's `.proto` or camelCase name, or any path |
/// | `u32` | the field with that tag |
/// | [`Field`] | that field |
/// | [`FieldPath`] | a path that is parsed already |
/// | [`BoundPath`] | a path that is checked already |
///
/// This trait is sealed.
pub trait Selector {
    #[doc(hidden)]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>>;
}

/// A selector checked against one view's type.
#[allow(unnameable_types, reason = "this is what seals the trait")]
pub struct Resolved<'s>(Form<'s>);

enum Form<'s> {
    /// A field's index: the common case needs no parsing and no allocation.
    Field(u32),
    Path(Cow<'s, BoundPath>),
}

impl Resolved<'_> {
    pub(crate) fn is_single(&self) -> bool {
        match &self.0 {
            Form::Field(_) => true,
            Form::Path(path) => path.is_single(),
        }
    }

    /// Calls `visitor` with each match until it returns `false`.
    #[inline]
    pub(crate) fn visit<'a>(&self, view: View<'a>, mode: Mode, visitor: Visitor<'_, 'a>) -> Result<()> {
        match &self.0 {
            Form::Field(index) => select::run(&[Op::Field((*index as usize, 1)), Op::Done], 0, view, mode, visitor),
            Form::Path(path) => select::run(&path.0.program.ops, path.0.start, view, mode, visitor),
        }
    }

    /// For error messages.
    pub(crate) fn text(&self, view: View<'_>) -> String {
        match &self.0 {
            Form::Field(index) => view.def().fields[*index as usize].path_name().into_owned(),
            Form::Path(path) => path.to_string(),
        }
    }
}

#[inline]
fn is_of(ty: &MessageType, view: View<'_>) -> bool {
    ty.schema().shares_types_with(view.schema()) && ty.def().id == view.def().id
}

#[inline]
pub(super) fn check_type(text: &str, ty: &MessageType, view: View<'_>) -> Result<()> {
    if is_of(ty, view) {
        return Ok(());
    }
    let found = if ty.full_name() == view.def().full_name { "that of another schema" } else { &view.def().full_name };
    Err(Error::mismatch(format!("`{text}` is bound to {ty}, not to {found}")))
}

impl Selector for str {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        let is_name = self.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let by_text_name = || view.def().fields.iter().find(|field| field.is_extension && field.text_name() == self);
        Ok(Resolved(match if is_name { view.def().field_named(self) } else { by_text_name() } {
            Some(field) => Form::Field(field.index),
            None => Form::Path(Cow::Owned(FieldPath::parse(self)?.bind(&view.message_type())?)),
        }))
    }
}

impl Selector for String {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        self.as_str().resolve(view)
    }
}

impl Selector for u32 {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        Ok(Resolved(Form::Field(view.def().field_by_tag(*self)?.index)))
    }
}

impl Selector for Field<'_> {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        let is_ours = std::ptr::eq(self.owner(), view.def()) || self.owner().full_name == view.def().full_name;
        if !is_ours {
            return Err(Error::mismatch(format!("{self} is no field of {}", view.def().full_name))
                .suggesting(self.name(), view.def().fields.iter().map(|field| field.name.as_str())));
        }
        Ok(Resolved(Form::Field(view.def().field_by_tag(self.number())?.index)))
    }
}

impl Selector for FieldPath {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        let bind = || self.bind(&view.message_type());
        let first = self.first_binding.get_or_try_init(bind)?;
        Ok(Resolved(Form::Path(if is_of(&first.0.ty, view) { Cow::Borrowed(first) } else { Cow::Owned(bind()?) })))
    }
}

impl Selector for BoundPath {
    #[inline]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        check_type(&self.0.text, &self.0.ty, view)?;
        Ok(Resolved(Form::Path(Cow::Borrowed(self))))
    }
}

impl<S: Selector + ?Sized> Selector for &S {
    #[inline]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        (**self).resolve(view)
    }
}

//! The features of editions that bear on data. proto2 and proto3 are two fixed choices of them.

use super::raw::RawDescriptor;
use crate::schema::load::encoded::{Part, tag};

/// As they hold for one declaration: its file's defaults, overridden by each declaration on the way down to it.
#[derive(Clone, Copy)]
pub(in crate::schema) struct Features {
    pub(in crate::schema) is_implicit: bool,
    pub(in crate::schema) is_required: bool,
    pub(in crate::schema) is_closed: bool,
    pub(in crate::schema) is_packed: bool,
    pub(in crate::schema) needs_utf8: bool,
    pub(in crate::schema) is_delimited: bool,
    /// Only then can a declaration override them.
    pub(in crate::schema) is_edition: bool,
}

impl Features {
    const PROTO2: Features = Features {
        is_implicit: false,
        is_required: false,
        is_closed: true,
        is_packed: false,
        needs_utf8: false,
        is_delimited: false,
        is_edition: false,
    };
    const PROTO3: Features =
        Features { is_implicit: true, is_closed: false, is_packed: true, needs_utf8: true, ..Features::PROTO2 };
    /// The editions have the same defaults for all of these.
    const EDITIONS: Features = Features { is_implicit: false, is_edition: true, ..Features::PROTO3 };

    pub(in crate::schema) fn of_file(file: RawDescriptor<'_>) -> Features {
        match file.string(tag::FILE_SYNTAX) {
            "proto3" => Features::PROTO3,
            "editions" => Features::EDITIONS.within(file, Part::File),
            _ => Features::PROTO2,
        }
    }

    /// With what `declaration` says for itself.
    #[inline]
    pub(in crate::schema) fn within(mut self, declaration: RawDescriptor<'_>, part: Part) -> Features {
        if self.is_edition {
            for options in declaration.list(part.options().tag) {
                options.list(part.options().features_tag).for_each(|set| self.apply(set));
            }
        }
        self
    }

    /// The numbers are those of `google.protobuf.FeatureSet` and its enums.
    fn apply(&mut self, set: RawDescriptor<'_>) {
        for (feature, value) in set.parts() {
            match feature {
                1 => (self.is_implicit, self.is_required) = (value.number == 2, value.number == 3),
                2 => self.is_closed = value.number == 2,
                3 => self.is_packed = value.number == 1,
                4 => self.needs_utf8 = value.number == 2,
                5 => self.is_delimited = value.number == 2,
                _ => {}
            }
        }
    }

    /// For a field of the message that has these. A case of a oneof inherits through its oneof.
    pub(in crate::schema) fn of_field(self, field: RawDescriptor<'_>, oneofs: &[RawDescriptor<'_>]) -> Features {
        if !self.is_edition {
            return self;
        }
        let oneof = field.get(tag::FIELD_ONEOF).and_then(|index| oneofs.get(index.number as usize));
        oneof.map_or(self, |&oneof| self.within(oneof, Part::Oneof)).within(field, Part::Field)
    }
}

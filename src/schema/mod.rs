//! Exploring and comparing schemas. [`Schema`], [`MessageType`] and [`Field`] themselves are in the crate's root.
//!
//! | To | Start at |
//! | --- | --- |
//! | get a schema | [`Schema::tensorflow`], [`Schema::release`], [`Schema::from_paths`], [`Schema::join_paths`] |
//! | get a type | [`Schema::message`], [`Schema::enum_type`] |
//! | explore | [`Schema::list`], [`Schema::search`], [`Schema::symbol`] |
//! | export | [`Schema::subset`], [`Schema::write_protos`], [`Schema::descriptor_set`], [`Schema::json_schema`] |
//! | compare | [`Schema::diff`] |

mod build;
mod declared;
mod diff;
mod dispatch;
mod encoded;
pub(crate) mod enums;
mod export;
pub(crate) mod field;
mod json_schema;
pub(crate) mod kind;
mod load;
mod lookup;
pub(crate) mod message_type;
mod packed;
mod print;
mod reflected;
mod releases;
mod search;
mod symbol;
mod tables;
pub(crate) mod types;
mod unfold;
mod usage;

pub use diff::{Breaks, Change, ChangeKind};
pub(crate) use dispatch::{Action, Dispatch};
pub(crate) use enums::{EnumType, EnumValue};
pub(crate) use field::Field;
pub(crate) use kind::Kind;
pub(crate) use message_type::MessageType;
pub use symbol::{Symbol, SymbolKind};
pub(crate) use tables::{FieldDef, MessageDef, Shape, Tables, TypeId, types_reaching};
pub(crate) use types::Schema;
pub use unfold::{Fold, TreeRow, TypeGraph};

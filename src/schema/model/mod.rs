//! The handles that callers hold: a schema, and its message types, fields and enums.

pub(super) mod enums;
pub(super) mod field;
pub(super) mod lookup;
pub(super) mod message_type;
mod own_descriptors;
pub(super) mod schema;

pub use enums::{EnumType, EnumValue};
pub use field::{Field, Oneof};
pub use message_type::MessageType;
pub use schema::Schema;

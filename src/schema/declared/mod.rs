//! What a schema declares beyond what the codecs need: files, nesting, services, comments, and what is reserved.

mod comments;
mod declaration;
mod enums;
mod field;
mod file;
mod message_type;
mod service;

pub use comments::{Comments, SourceLocation};
pub use declaration::Declaration;
pub use enums::EnumConstant;
pub use file::{Import, ProtoFile, Syntax};
pub use message_type::ExtensionRange;
pub use service::{Method, Service};

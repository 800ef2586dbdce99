//! A type's own descriptors, as bytes.

use super::message_type::MessageType;
use crate::schema::load::encoded::{Encoded, tag};

impl MessageType {
    /// Its `DescriptorProto`, encoded, with any custom options.
    ///
    /// ```
    /// use prost::Message;
    /// let ty = tfreflect::Schema::tensorflow().message("FunctionDef.ArgAttrs")?;
    /// assert_eq!(prost_types::DescriptorProto::decode(&ty.packed_descriptor()[..])?.name(), "ArgAttrs");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn packed_descriptor(&self) -> Vec<u8> {
        let mut found = self.encoded_file();
        let package = found.string(tag::FILE_PACKAGE).unwrap_or_default();
        let names = self.full_name()[package.len()..].trim_start_matches('.').split('.');
        for (depth, name) in names.enumerate() {
            let list = if depth == 0 { tag::FILE_MESSAGE } else { tag::MESSAGE_NESTED };
            let inner = found.messages(list).find(|message| message.string(tag::NAME) == Some(name));
            found = inner.expect("a type is in the file that declares it");
        }
        found.to_bytes().into()
    }

    /// The `FileDescriptorProto` of the file that declares it, encoded, with any custom options and without comments.
    pub fn packed_file_descriptor(&self) -> Vec<u8> {
        let mut file = self.encoded_file();
        file.remove(tag::FILE_SOURCE_INFO);
        file.to_bytes().into()
    }

    fn encoded_file(&self) -> Encoded {
        Encoded::new(self.schema().tables().forms()[self.def().file as usize].exported().clone())
    }
}

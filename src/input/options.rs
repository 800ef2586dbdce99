//! What a caller can say about an input before it is opened.

use std::num::NonZeroUsize;
use std::ops::Range;

use crate::format::Format;
use crate::schema::{MessageType, Schema};
use crate::storage::FileSystem;

/// How to open an [`Input`](super::Input). Whatever is not set is worked out from the content.
///
/// ```
/// use tfreflect::input::{Format, OpenOptions};
///
/// let ty = tfreflect::Schema::tensorflow().message("NodeDef")?;
/// let mut input = OpenOptions::new().with_type(&ty).with_format(Format::Hex).open_reader("node", &b"0a0178"[..])?;
/// assert_eq!(input.read_document()?.view().get::<&str>("name")?, "x");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    schema: Option<Schema>,
    files: FileSystem,
    pub(super) ty: Option<MessageType>,
    pub(super) format: Option<Format>,
    pub(super) takes_empty_for_records: bool,
    pub(super) is_lenient: bool,
    pub(super) range: Option<Range<u64>>,
    pub(super) threads: Option<NonZeroUsize>,
}

impl OpenOptions {
    /// The embedded schema, all cores, and everything detected.
    pub fn new() -> Self {
        OpenOptions::default()
    }

    /// Sets the types to choose among, and with them the limits.
    #[must_use]
    pub fn with_schema(mut self, schema: &Schema) -> Self {
        self.schema = Some(schema.clone());
        self
    }

    /// Sets the message type, and with it the schema. If another type fits far better, a remark or the error says so.
    #[must_use]
    pub fn with_type(mut self, ty: &MessageType) -> Self {
        self.ty = Some(ty.clone());
        self
    }

    /// Sets the format. [`Format::Delimited`] and [`Format::Hex`] are read only on request.
    #[must_use]
    pub fn with_format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Sets whether an empty file is a stream with no records, whatever its name. By default it is an error, or with
    /// a type, a message with no field set.
    #[must_use]
    pub fn with_empty_as_stream(mut self, is_stream: bool) -> Self {
        self.takes_empty_for_records = is_stream;
        self
    }

    /// Sets whether text and JSON may hold names that the schema lacks. They are skipped, with a remark.
    #[must_use]
    pub fn with_lenient(mut self, is_lenient: bool) -> Self {
        self.is_lenient = is_lenient;
        self
    }

    /// Reads only the records that start in this byte range of one uncompressed TFRecord file, as
    /// [`ReadOptions::range_reader`](crate::records::ReadOptions::range_reader) does.
    #[must_use]
    pub fn with_range(mut self, range: Range<u64>) -> Self {
        self.range = Some(range);
        self
    }

    /// Sets how many threads work on a stream, up to 1,024. 0, the default, is one for each core.
    #[must_use]
    pub fn with_threads(mut self, count: usize) -> Self {
        self.threads = NonZeroUsize::new(count);
        self
    }

    /// Sets where paths lead: the local files by default. The [`storage`](crate::storage) module has an example.
    #[must_use]
    pub fn with_file_system(mut self, files: &FileSystem) -> Self {
        self.files = files.clone();
        self
    }

    /// Where paths lead.
    pub fn file_system(&self) -> &FileSystem {
        &self.files
    }

    /// The schema of the given type, or else the one that types are looked for in.
    pub fn schema(&self) -> &Schema {
        self.ty.as_ref().map(MessageType::schema).or(self.schema.as_ref()).unwrap_or_else(|| Schema::tensorflow())
    }
}

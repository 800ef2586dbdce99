//! An open input: one message, or the messages of many files in turn.

mod process;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bytes::Bytes;
use once_cell::sync::OnceCell;

use super::decoder::{Decoder, Filter};
use super::feed::{Feed, refuse_checkpoint};
use super::items::{Item, Items, unparsed};
use super::quota::{Quota, Stride};
use super::sample::Sample;
use super::shard::{Opener, Origin, Shard};
use crate::error::{Advice, Error, Result};
use crate::format::{Container, FileType};
use crate::limits::Limits;
use crate::message::Message;
use crate::path::BoundPath;
use crate::remark::Remarks;
use crate::schema::MessageType;
use crate::storage::FileSystem;
use crate::text::{Encoding, ParseOptions};
use crate::tf::example::Excerpts;
use crate::view::{Document, View};

/// One message, or a stream of them from any number of files, read in constant memory.
///
/// A single message counts as a stream of one, so [`Input::process`] and the iterator suit any input. The filter
/// applies first, then the skip, then the limit, each to the messages that are left when it is given. Every message
/// before an error is delivered.
///
/// ```
/// let lines = r#"{"name": "a", "op": "Add"}
/// {"name": "b", "op": "Mul"}
/// {"name": "c", "op": "Add"}"#;
/// let ty = tfreflect::Schema::tensorflow().message("NodeDef")?;
/// let input = tfreflect::input::OpenOptions::new().with_type(&ty).open_reader("nodes", lines.as_bytes())?;
///
/// let mut names = Vec::new();
/// for node in input.with_filter(|node| Ok(node.get::<&str>("op")? == "Add")).with_skip(1) {
///     names.push(node?.view().get::<String>("name")?);
/// }
/// assert_eq!(names, ["c"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Input {
    feed: Feed,
    first: Arc<Origin>,
    paths: Vec<PathBuf>,
    /// What the type is told from, until it has been.
    sample: Result<Sample>,
    ty: OnceCell<Result<MessageType>>,
    filter: Option<Filter>,
    /// The features that the filter looks at, if it is known to look at nothing else.
    filtered_features: Option<Vec<Vec<u8>>>,
    kept_paths: Vec<BoundPath>,
    pub(super) parses_records: bool,
    quota: Quota,
    /// What the iterator is working through, and an error that follows it.
    current: Option<Items>,
    failure: Option<Error>,
    pub(super) remarks: Remarks,
}

impl Input {
    /// `shard` is open, and is followed by the last `unopened` of `paths`.
    pub(in crate::input) fn new(opener: &Opener<'_>, mut shard: Shard, paths: Vec<PathBuf>, unopened: usize) -> Self {
        let is_given = opener.options.ty.is_some();
        Input {
            first: shard.origin.clone(),
            sample: if is_given { Ok(Sample::default()) } else { shard.sample() },
            feed: Feed::new(opener, shard, &paths[paths.len() - unopened..]),
            paths,
            ty: OnceCell::new(),
            filter: None,
            filtered_features: None,
            kept_paths: Vec::new(),
            parses_records: true,
            quota: Quota::ALL,
            current: None,
            failure: None,
            remarks: Remarks::new(),
        }
    }

    /// Keeps only the messages that `filter` accepts, such as a [`BoundPredicate`](crate::BoundPredicate)'s matches.
    ///
    /// Of several filters, all must accept.
    #[must_use]
    pub fn with_filter(self, filter: impl Fn(View<'_>) -> Result<bool> + Send + Sync + 'static) -> Self {
        self.with_filter_of(None, filter)
    }

    /// Like [`Input::with_filter`], with the only `features` of an example that `filter` looks at, if they are known.
    pub(in crate::input) fn with_filter_of(
        mut self,
        features: Option<Vec<Vec<u8>>>,
        filter: impl Fn(View<'_>) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        self.put_back();
        self.filtered_features = features.filter(|_| self.filter.is_none());
        self.filter = Some(match self.filter.take() {
            Some(earlier) => Arc::new(move |view| Ok(earlier(view)? && filter(view)?)),
            None => Arc::new(filter),
        });
        self
    }

    /// Passes over `count` more messages. Without a filter they are not parsed.
    #[must_use]
    pub fn with_skip(mut self, count: u64) -> Self {
        self.put_back();
        self.quota.skip = self.quota.skip.saturating_add(count);
        self
    }

    /// Ends after `count` messages, or at a lower limit given before, and reports no damage beyond them.
    #[must_use]
    pub fn with_limit(mut self, count: u64) -> Self {
        self.put_back();
        self.quota.limit = self.quota.limit.min(count);
        self
    }

    /// Sets whether binary records are parsed even if no filter needs it. Counting and copying are faster without.
    #[must_use]
    pub fn with_parsing(mut self, parses: bool) -> Self {
        self.put_back();
        self.parses_records = parses;
        self
    }

    /// Has `report` told how many bytes have been read, before decompression, as each batch is.
    #[must_use]
    pub fn with_progress(mut self, report: impl Fn(u64) + Send + 'static) -> Self {
        self.feed.on_progress = Some(Box::new(report));
        self
    }

    /// Ends with `ErrorKind::Io(Interrupted)` at the next batch of messages after `flag` is set.
    #[must_use]
    pub fn with_stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.feed.stop = Some(flag);
        self
    }

    /// Of what the filter, the skip and the limit leave, gives every `step`th message from `first` on.
    pub(in crate::input) fn with_stride(mut self, first: u64, step: u64) -> Self {
        self.quota.stride = Some(Stride::new(first, step)).filter(|_| (first, step) != (0, 1));
        self
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn with_threads(mut self, count: usize) -> Self {
        self.feed.options = self.feed.options.with_threads(count);
        self
    }

    /// Drops all that `paths` do not match from each message, after the filter has seen it whole.
    #[cfg(feature = "arrow")]
    pub(crate) fn with_kept_paths(mut self, paths: &[crate::path::FieldPath]) -> Result<Self> {
        if !paths.is_empty()
            && let Some(ty) = self.message_type_if_any()?
        {
            self.put_back();
            self.kept_paths = paths.iter().map(|path| path.bind(&ty)).collect::<Result<_>>()?;
        }
        Ok(self)
    }

    /// Says that the work makes `bytes` of each message, however small, so that batches get fewer of them.
    #[cfg(feature = "arrow")]
    pub(crate) fn with_message_cost(mut self, bytes: usize) -> Self {
        self.feed.message_cost = bytes;
        self
    }

    /// The file that the container and the type were told from: the first that is not empty.
    ///
    /// For a SavedModel folder it is the `saved_model.pb` inside, and for a checkpoint it is what
    /// [`tf::checkpoint`](crate::tf::checkpoint) can open.
    pub fn path(&self) -> &Path {
        &self.first.path
    }

    /// Every path that is read, with patterns expanded.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Where its paths lead.
    pub fn file_system(&self) -> &FileSystem {
        self.feed.options.file_system()
    }

    /// The container of [`Input::path`].
    pub fn container(&self) -> Container {
        self.first.container
    }

    /// Whether there can be any number of messages: the container holds records, or there are several files.
    pub fn is_stream(&self) -> bool {
        self.first.container.is_stream || self.paths.len() > 1
    }

    /// The type that was given or that the content shows.
    ///
    /// The first call tries the schema's types on the first messages; later calls repeat its answer.
    ///
    /// # Errors
    ///
    /// - `ErrorKind::Ambiguous` if several types fit, which it lists, or there is no record to tell one from.
    /// - `ErrorKind::NotFound` if no type of the schema fits, and `ErrorKind::Mismatch` or `ErrorKind::Malformed` if
    ///   the bytes are not protobuf. A mistake in the syntax of text or JSON comes before either, with its line.
    /// - `ErrorKind::Unsupported` for a checkpoint.
    /// - What reading met, if that came before the first record.
    pub fn message_type(&self) -> Result<MessageType> {
        let detect = || {
            refuse_checkpoint(&self.first)?;
            if let Some(ty) = &self.feed.options.ty {
                return Ok(ty.clone());
            }
            let sample = self.sample.as_ref().map_err(Error::clone)?;
            sample.tell_type(self.feed.options.schema(), &self.first).1.map_err(|error| self.advise_on_csv(error))
        };
        self.ty.get_or_init(|| detect().map_err(|error| error.in_file(self.path()))).clone()
    }

    /// Like [`Input::message_type`], but `None` where no type was given and there is no record to tell one from.
    ///
    /// # Errors
    ///
    /// As [`Input::message_type`], but for that case.
    pub fn message_type_if_any(&self) -> Result<Option<MessageType>> {
        (!self.is_known_empty()).then(|| self.message_type()).transpose()
    }

    /// Whether it is known to hold no message: every file is an empty stream.
    pub(crate) fn is_known_empty(&self) -> bool {
        let has_no_sample =
            self.feed.options.ty.is_none() && self.sample.as_ref().is_ok_and(|sample| sample.messages.is_empty());
        has_no_sample && self.first.container.is_stream
    }

    /// What reading has had to say since this was last called.
    pub fn take_remarks(&mut self) -> Remarks {
        if let Some(items) = &mut self.current {
            self.remarks.append(std::mem::take(&mut items.remarks));
        }
        std::mem::take(&mut self.remarks)
    }

    /// Reads the input to its end, for its only message.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if there is no message or more than one, and whatever ends [`Input::process`].
    pub fn read_document(&mut self) -> Result<Document> {
        let path = self.path().to_owned();
        let wrong_count = |reason| Error::mismatch(reason).in_file(&path);
        let document = self.next().ok_or_else(|| wrong_count("one message is needed, but there is none"))??;
        match self.next().transpose()? {
            None => Ok(document),
            Some(_) => {
                Err(wrong_count("one message is needed, but there are more").with_advice(Advice::PickOneMessage))
            }
        }
    }

    /// Like [`Input::read_document`], as a [`Message`] to edit.
    ///
    /// # Errors
    ///
    /// As [`Input::read_document`] and [`View::to_message`](crate::View::to_message).
    pub fn read_message(&mut self) -> Result<Message> {
        Message::try_from(self.read_document()?).map_err(|error| error.in_file(self.path()))
    }

    /// Only a conversion reads CSV.
    pub(crate) fn advise_on_csv(&self, error: Error) -> Error {
        let is_csv = matches!(FileType::for_path(self.path()), Some(FileType::Csv | FileType::Other("tsv")));
        if is_csv { error.with_advice(Advice::ConvertTable) } else { error }
    }

    /// The limits of the schema that it is read with.
    pub(crate) fn limits(&self) -> Limits {
        *self.feed.options.schema().limits()
    }

    /// How its text format is parsed.
    pub(crate) fn text_options(&self) -> ParseOptions {
        let options = self.message_type().map(|ty| ParseOptions::as_tensorflow_reads(&ty)).unwrap_or_default();
        options.with_lenient(self.feed.options.is_lenient)
    }

    /// The encoding that the text of [`Input::path`] was turned from, and what precedes its first message.
    pub(crate) fn text_start(&self) -> (Encoding, Bytes) {
        (self.first.encoding, self.first.preamble.clone())
    }

    /// The next messages, for a caller that shares out the work itself.
    pub(crate) fn next_items(&mut self) -> Result<Option<Items>> {
        if let Some(items) = self.take_current().filter(|items| !items.wanted.is_empty()) {
            return Ok(Some(items));
        }
        let decoder = self.decoder()?;
        while self.quota.limit > 0 {
            if let Some(error) = self.failure.take() {
                self.quota.limit = 0;
                return Err(error);
            }
            let Some(mut items) = self.feed.next(&decoder).inspect_err(|_| self.quota.limit = 0)? else {
                self.note_end();
                break;
            };
            if self.must_count_matches() {
                self.failure = items.apply_filter().err();
                self.remarks.append(std::mem::take(&mut items.remarks));
            }
            self.quota.narrow(&mut items);
            if !items.wanted.is_empty() {
                return Ok(Some(items));
            }
            self.feed.is_suspect |= items.is_suspect;
        }
        Ok(None)
    }

    /// The message of an input that is no stream, as `change` leaves it, unless it is filtered out.
    pub(crate) fn single(&mut self, change: impl Fn(Item<'_>) -> Result<Option<Document>>) -> Result<Option<Document>> {
        let Some(items) = self.next_items()? else { return Ok(None) };
        let (document, remarks) = items.into_single(change)?;
        self.remarks.append(remarks);
        Ok(document)
    }

    /// Whether the only file has no bytes, which may be an empty message or no records.
    pub(crate) fn is_blank(&self) -> bool {
        self.feed.shard.as_ref().is_some_and(Shard::is_blank)
    }

    /// The bytes of a single message that comes from a pipe, until it has been read.
    pub(crate) fn piped_message(&self) -> Option<&[u8]> {
        let is_pipe = !self.file_system().is_file(self.path());
        self.feed.shard.as_ref().filter(|_| is_pipe).and_then(Shard::only_message)
    }

    /// The iterator's batch. Its remarks stay with the input.
    fn take_current(&mut self) -> Option<Items> {
        let mut items = self.current.take()?;
        self.remarks.append(std::mem::take(&mut items.remarks));
        Some(items)
    }

    /// Returns the rest of the iterator's batch to the feed, so that a new setting reaches it too.
    fn put_back(&mut self) {
        let Some(items) = self.take_current() else { return };
        self.quota.refund(&items);
        // It came from this batch's filter, which runs again.
        self.failure = None;
        self.feed.returned = Some(items);
    }

    /// For the sound end of the last file.
    fn note_end(&mut self) {
        if self.is_stream()
            && let Some(remark) = self.quota.take_remark(self.filter.is_some())
        {
            self.remarks.push(remark);
        }
    }

    fn must_count_matches(&self) -> bool {
        self.filter.is_some() && !self.quota.is_all()
    }

    fn decoder(&mut self) -> Result<Arc<Decoder>> {
        if self.quota.limit > 0 {
            refuse_checkpoint(&self.first)?;
        }
        let is_one_binary_stream = self.paths.len() == 1 && self.container().format.framing().is_some();
        let needs_values = self.parses_records || self.filter.is_some() || !self.kept_paths.is_empty();
        let ty = if is_one_binary_stream && !needs_values {
            Err(unparsed())
        } else {
            let ty = self.message_type();
            // The sample would keep a large text in memory beside its binary.
            for piece in self.sample.iter_mut().flat_map(|sample| &mut sample.messages) {
                piece.bytes = Bytes::new();
            }
            ty
        };
        let is_given = self.feed.options.ty.is_some();
        let is_lenient = self.feed.options.is_lenient;
        let excerpts = self.filtered_features.as_ref().and_then(|names| Excerpts::of(ty.as_ref().ok()?, names));
        Ok(Arc::new(Decoder {
            excerpts,
            ty,
            is_given,
            is_lenient,
            parses_records: self.parses_records,
            filter: self.filter.clone(),
            kept_paths: self.kept_paths.clone(),
        }))
    }
}

/// Each message as a document of its own, on this thread. The first error ends them.
impl Iterator for Input {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut next = || loop {
            if let Some(document) = self.current.as_mut().map_or(Ok(None), Items::pop_document)? {
                return Ok(Some(document));
            }
            self.current = self.next_items()?;
            if self.current.is_none() {
                return Ok(None);
            }
        };
        let document = next();
        if document.is_err() {
            self.current = None;
            self.quota.limit = 0;
        }
        document.transpose()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({:?}, {})", self.path(), self.container())
    }
}

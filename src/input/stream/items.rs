//! An input's messages as they are handed out.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::checksums::Link;
use super::decoder::Decoder;
use super::shard::{Chunk, Origin};
use crate::error::{Error, Result};
use crate::format::{Container, Format, hex};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::text;
use crate::tf::example::Excerpts;
use crate::view::{Document, View};

/// One message of an input, and where it came from.
///
/// [`Input::process`](crate::input::Input::process) hands these out, and has an example.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    document: Result<&'a Document, Option<&'a Error>>,
    bytes: &'a [u8],
    source: &'a [u8],
    number: u64,
    pub(super) origin: &'a Origin,
}

impl<'a> Item<'a> {
    /// The message.
    ///
    /// # Errors
    ///
    /// If the record was not parsed: the error of [`Input::message_type`](crate::input::Input::message_type) where the
    /// type is unknown, or `ErrorKind::Unsupported` where parsing is [turned off](crate::input::Input::with_parsing).
    #[inline]
    pub fn document(&self) -> Result<&'a Document> {
        self.document.map_err(|why| why.cloned().unwrap_or_else(unparsed))
    }

    /// The message, to read.
    ///
    /// # Errors
    ///
    /// As [`Item::document`].
    #[inline]
    pub fn view(&self) -> Result<View<'a>> {
        self.document().map(Document::view)
    }

    pub(crate) fn container(&self) -> Container {
        self.origin.container
    }

    pub(crate) fn parsed(&self) -> Option<&'a Document> {
        self.document.ok()
    }

    /// The binary as the input had it, or as text or JSON gave it.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// As the file has it, in any format. In a stream of text, that starts with its `# record N` line.
    pub(crate) fn source(&self) -> &'a [u8] {
        self.source
    }

    /// Whether it is in text format, with comments in it or at the top of its file.
    #[inline]
    pub(crate) fn has_comments(&self) -> bool {
        let Origin { container, preamble, .. } = self.origin;
        if container.format != Format::Text {
            return false;
        }
        let marker =
            if container.is_stream { memchr::memchr(b'\n', self.source).unwrap_or(self.source.len()) } else { 0 };
        preamble.contains(&b'#') || text::has_comments(&self.source[marker..])
    }

    /// How many messages precede it in its file.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Its file.
    pub fn path(&self) -> &'a Path {
        &self.origin.path
    }
}

pub(super) fn unparsed() -> Error {
    Error::unsupported("the records are left unparsed")
}

impl fmt::Debug for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Item({} of {:?})", self.number, self.path())
    }
}

/// Up to a megabyte or so of messages from one file, not yet parsed: a unit of work for any thread.
pub(crate) struct Items {
    pub(super) chunk: Chunk,
    pub(super) origin: Arc<Origin>,
    pub(super) decoder: Arc<Decoder>,
    /// The part of the chunk, or once there are `matches` of those, that is wanted.
    pub(super) wanted: Range<usize>,
    pub(super) matches: Option<Vec<usize>>,
    /// The place in the chunk after the last message that [`Items::pop_document`] took.
    pub(super) unread: usize,
    /// Whether the first message should be looked at for signs of another type.
    pub(super) is_suspect: bool,
    /// Until it has been [checked](Items::check), if the feed left that to the worker.
    pub(super) link: Option<Link>,
    pub(super) remarks: Remarks,
}

impl Items {
    /// Checks the checksums that the feed left. No record at or after damage stays, even if that is in an earlier batch.
    pub(super) fn check(&mut self) -> Result<()> {
        let Some(link) = self.link.take() else { return Ok(()) };
        let outcome = match &mut self.chunk {
            Chunk::Records(batch) => batch.check().map_err(|error| error.in_file(&self.origin.path)),
            Chunk::Pieces(_) => Ok(()),
        };
        self.wanted = if link.settle(outcome.is_ok()) { 0..self.chunk.len() } else { 0..0 };
        outcome
    }

    /// Parses each message and, if the input's filter lets it through, visits it. Errors are given its place.
    pub(crate) fn for_each(&mut self, mut visit: impl FnMut(Item<'_>) -> Result<()>) -> Result<()> {
        self.remarks = Remarks::new();
        self.visit(self.wanted.clone(), |_, item| visit(item))
    }

    /// Like [`Items::for_each`], but a binary record that `take` can vouch for and deal with is not parsed.
    #[inline]
    pub(crate) fn for_each_unless<S>(
        &mut self,
        state: &mut S,
        mut take: impl FnMut(&mut S, &[u8]) -> bool,
        mut visit: impl FnMut(&mut S, Item<'_>) -> Result<()>,
    ) -> Result<()> {
        self.remarks = Remarks::new();
        let mut document = self.new_document()?;
        let is_filtered = self.decoder.filter.is_none() || self.matches.is_some();
        let may_take = matches!(self.chunk, Chunk::Records(_)) && self.decoder.kept_paths.is_empty();
        let mut excerpts = if is_filtered { None } else { self.decoder.excerpts.clone() };
        for position in self.wanted.clone() {
            let index = self.index_at(position);
            if may_take && !self.is_suspect {
                let record = self.chunk.payload(index);
                match if is_filtered { Some(true) } else { self.excerpt_passes(&mut excerpts, record) } {
                    Some(false) => continue,
                    Some(true) if take(state, record) => continue,
                    _ => {}
                }
            }
            self.visit_one(index, &mut document, &mut |_, item| visit(state, item))?;
        }
        Ok(())
    }

    /// What the filter says of a sound record, if that can be told without parsing all of it.
    fn excerpt_passes(&self, excerpts: &mut Option<Excerpts>, record: &[u8]) -> Option<bool> {
        self.passes(excerpts.as_mut()?.cut(record)?).ok()
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn message_type(&self) -> Option<&crate::schema::MessageType> {
        self.decoder.ty.as_ref().ok()
    }

    /// The most messages that [`Items::for_each`] can visit: fewer may pass the filter.
    pub(crate) fn max_len(&self) -> usize {
        self.wanted.len()
    }

    /// Their file.
    pub(crate) fn path(&self) -> &Path {
        &self.origin.path
    }

    /// What parsing them had to say.
    #[cfg(feature = "arrow")]
    pub(crate) fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    /// Runs the filter now, so that what passes can be counted. After an error, the matches before it stand.
    /// The caller takes the remarks.
    pub(super) fn apply_filter(&mut self) -> Result<()> {
        let mut matches = Vec::new();
        let result = self.visit(self.wanted.clone(), |index, _| {
            matches.push(index);
            Ok(())
        });
        self.wanted = 0..matches.len();
        self.matches = Some(matches);
        result
    }

    fn visit(&mut self, part: Range<usize>, mut visit: impl FnMut(usize, Item<'_>) -> Result<()>) -> Result<()> {
        let mut document = self.new_document()?;
        part.into_iter().try_for_each(|position| self.visit_one(self.index_at(position), &mut document, &mut visit))
    }

    /// The place in the chunk.
    #[inline]
    pub(super) fn index_at(&self, position: usize) -> usize {
        self.matches.as_ref().map_or(position, |matches| matches[position])
    }

    #[inline]
    fn visit_one(
        &mut self,
        index: usize,
        document: &mut Option<Document>,
        visit: &mut impl FnMut(usize, Item<'_>) -> Result<()>,
    ) -> Result<()> {
        if let Some(document) = document {
            self.parse(index, document)?;
        } else if std::mem::take(&mut self.is_suspect) {
            // Records that are only passed on may be of any type, but a mix is seldom meant.
            let format = self.origin.container.format;
            let payload = self.chunk.payload(index);
            if let Err(mix) = self.decoder.check_fit(format, payload, &mut self.remarks) {
                let text = format!("{}: {}", self.origin.path.display(), mix.reason());
                self.remarks.note(RemarkKind::Doubt, text, Location::default);
            }
        }
        self.offer(index, document.as_ref(), visit).map_err(|error| match &self.decoder.ty {
            // That the type is unknown is no fault of this record.
            Err(unknown) if unknown.reason() == error.reason() => error,
            _ => self.chunk.locate(index, &self.origin, error),
        })
    }

    /// The next wanted message as a document of its own.
    pub(super) fn pop_document(&mut self) -> Result<Option<Document>> {
        while let Some(position) = self.wanted.next() {
            let index = self.index_at(position);
            self.unread = index + 1;
            let mut document = Document::new(self.decoder.ty.as_ref().map_err(Error::clone)?);
            self.parse(index, &mut document)?;
            let locate = |error| self.chunk.locate(index, &self.origin, error);
            if self.passes(document.view()).map_err(locate)? {
                return Ok(Some(self.decoder.project(&document).map_err(locate)?.unwrap_or(document)));
            }
        }
        Ok(None)
    }

    /// The only message, as `change` leaves it, without a copy of its index or a hold on its text.
    pub(super) fn into_single(
        mut self,
        change: impl Fn(Item<'_>) -> Result<Option<Document>>,
    ) -> Result<(Option<Document>, Remarks)> {
        let Some(document) = self.pop_document()? else { return Ok((None, self.remarks)) };
        let source = self.chunk.payload(0);
        let item =
            Item { document: Ok(&document), bytes: document.as_bytes(), source, number: 0, origin: &self.origin };
        let changed = change(item).map_err(|error| error.in_file(&self.origin.path))?;
        Ok((Some(changed.unwrap_or(document)), self.remarks))
    }

    /// `None` if the messages are to be passed on unparsed.
    fn new_document(&self) -> Result<Option<Document>> {
        let container = self.origin.container;
        let is_wire = container.format.is_binary() || container.format == Format::Hex;
        let needs_values = self.decoder.filter.is_some() || !self.decoder.kept_paths.is_empty();
        let can_pass_on = is_wire && container.is_stream && !needs_values;
        match &self.decoder.ty {
            Ok(_) if can_pass_on && !self.decoder.parses_records => Ok(None),
            Ok(ty) => Ok(Some(Document::new(ty))),
            Err(_) if can_pass_on => Ok(None),
            Err(error) => Err(error.clone()),
        }
    }

    #[inline]
    fn parse(&mut self, index: usize, document: &mut Document) -> Result<()> {
        let Items { chunk, origin, decoder, remarks, matches, .. } = self;
        // The filter has parsed it before, and said what there is to say.
        let remarks = if matches.is_some() { &mut Remarks::new() } else { remarks };
        let format = origin.container.format;
        if let Err(error) = decoder.decode(format, chunk.share(index), document, remarks) {
            let error = decoder.explain(origin.container, chunk.payload(index), error);
            return Err(chunk.locate(index, origin, error));
        }
        if std::mem::take(&mut self.is_suspect) {
            decoder.check_fit(format, chunk.payload(index), remarks).map_err(|error| error.in_file(&origin.path))?;
        }
        Ok(())
    }

    #[inline]
    fn passes(&self, view: View<'_>) -> Result<bool> {
        match (&self.decoder.filter, &self.matches) {
            (Some(filter), None) => filter(view),
            _ => Ok(true),
        }
    }

    #[inline]
    fn offer(
        &self,
        index: usize,
        document: Option<&Document>,
        visit: &mut impl FnMut(usize, Item<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut projected = None;
        if let Some(document) = document {
            if !self.passes(document.view())? {
                return Ok(());
            }
            projected = self.decoder.project(document)?;
        }
        let document = projected.as_ref().or(document);
        let source = self.chunk.payload(index);
        let decoded;
        let bytes = match document {
            Some(document) => document.as_bytes(),
            None if self.origin.container.format == Format::Hex => {
                decoded = hex::decode(source)?;
                &decoded[..]
            }
            None => source,
        };
        let document = document.ok_or(self.decoder.ty.as_ref().err());
        visit(index, Item { document, bytes, source, number: self.chunk.number(index), origin: &self.origin })
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Items(up to {} of {:?})", self.max_len(), self.path())
    }
}

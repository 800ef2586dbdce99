//! Reading an input's files one after another.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::checksums::Chain;
use super::decoder::Decoder;
use super::items::Items;
use super::shard::{Opener, Origin, Shard};
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::Format;
use crate::input::options::OpenOptions;
use crate::remark::Remarks;

/// What the messages of one batch may cost together, apart from their own bytes.
const BATCH_COST: usize = 16 << 20;

/// The files' chunks in turn.
pub(super) struct Feed {
    pub(super) options: OpenOptions,
    pub(super) shard: Option<Shard>,
    /// Whether the open file's type has not been looked at.
    pub(super) is_suspect: bool,
    /// A batch that was partly read, whose rest comes first.
    pub(super) returned: Option<Items>,
    /// The bytes that the work makes of each message, however small that is.
    pub(super) message_cost: usize,
    rest: std::vec::IntoIter<PathBuf>,
    bytes_read: Arc<AtomicU64>,
    pub(super) on_progress: Option<Box<dyn Fn(u64) + Send>>,
    pub(super) stop: Option<Arc<AtomicBool>>,
    /// If there is one, each batch must be [checked](Items::check) before it is used.
    chain: Option<Chain>,
}

impl Feed {
    /// `shard` is open, and `rest` follow it.
    pub(super) fn new(opener: &Opener<'_>, shard: Shard, rest: &[PathBuf]) -> Self {
        Feed {
            options: opener.options.clone(),
            shard: Some(shard),
            is_suspect: opener.options.ty.is_some(),
            returned: None,
            message_cost: 0,
            rest: Vec::from(rest).into_iter(),
            bytes_read: opener.progress.clone(),
            on_progress: None,
            stop: None,
            chain: None,
        }
    }

    /// From now on, each batch must be [checked](Items::check) before it is used.
    pub(super) fn defer_checksums(&mut self) {
        self.chain = Some(Chain::default());
    }

    pub(super) fn has_unopened_files(&self) -> bool {
        self.rest.len() > 0
    }

    /// Gives all that is left away, as a feed for each file. Their progress still counts as this one's.
    pub(super) fn split(&mut self) -> impl Iterator<Item = Feed> + Send + use<> {
        let rest = std::mem::take(&mut self.rest);
        let blank = self.blank();
        let open = Feed {
            shard: self.shard.take(),
            is_suspect: self.is_suspect,
            returned: self.returned.take(),
            ..self.blank()
        };
        std::iter::once(open).chain(rest.map(move |path| Feed { rest: vec![path].into_iter(), ..blank.blank() }))
    }

    /// One with the same settings, and nothing to read.
    fn blank(&self) -> Feed {
        Feed {
            options: self.options.clone(),
            shard: None,
            is_suspect: false,
            returned: None,
            message_cost: self.message_cost,
            rest: Default::default(),
            bytes_read: self.bytes_read.clone(),
            on_progress: None,
            stop: self.stop.clone(),
            chain: self.chain.as_ref().map(|_| Chain::default()),
        }
    }

    pub(super) fn report_progress(&self) {
        if let Some(report) = &self.on_progress {
            report(self.bytes_read.load(Ordering::Relaxed));
        }
    }

    /// After an error there is no more.
    pub(super) fn next(&mut self, decoder: &Arc<Decoder>) -> Result<Option<Items>> {
        let items = self.read(decoder);
        if items.is_err() {
            self.shard = None;
            self.rest = Vec::new().into_iter();
        }
        self.report_progress();
        items
    }

    fn read(&mut self, decoder: &Arc<Decoder>) -> Result<Option<Items>> {
        if self.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "the reading was stopped"));
        }
        if let Some(items) = self.returned.take().filter(|items| items.unread < items.chunk.len()) {
            let wanted = items.unread..items.chunk.len();
            return Ok(Some(Items { decoder: decoder.clone(), wanted, matches: None, ..items }));
        }
        let most = (BATCH_COST / self.message_cost.max(1)).max(1);
        loop {
            if let (Some(shard), Some(_)) = (&mut self.shard, &self.chain) {
                shard.defer_checksums();
            }
            if let Some(shard) = &mut self.shard
                && let Some(chunk) = shard.next_chunk(most)?
            {
                let origin = shard.origin.clone();
                let decoder = decoder.clone();
                let wanted = 0..chunk.len();
                let is_suspect = std::mem::take(&mut self.is_suspect);
                return Ok(Some(Items {
                    chunk,
                    origin,
                    decoder,
                    wanted,
                    matches: None,
                    unread: 0,
                    is_suspect,
                    link: self.chain.as_mut().map(Chain::next_link),
                    remarks: Remarks::new(),
                }));
            }
            self.shard = None;
            let Some(path) = self.rest.next() else { return Ok(None) };
            let shard = Opener { options: &self.options, progress: &self.bytes_read, is_glance: false }.open(&path)?;
            if !shard.is_blank() {
                if let Some(foreign) = shard.foreign {
                    return Err(foreign.error().in_file(&path));
                }
                refuse_checkpoint(&shard.origin)?;
                self.shard = Some(shard);
                self.is_suspect = true;
            }
        }
    }
}

pub(super) fn refuse_checkpoint(origin: &Origin) -> Result<()> {
    if origin.container.format != Format::Checkpoint {
        return Ok(());
    }
    let error = Error::unsupported("this is a checkpoint, which holds tensors rather than messages");
    Err(error.with_advice(Advice::ReadTensors).in_file(&origin.path))
}

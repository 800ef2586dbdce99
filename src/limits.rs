//! How deep and how large data may be.

use crate::error::{Advice, Error, ErrorKind, Limit, Result};

/// Bounds on what input may cost.
///
/// Limits belong to a [`Schema`](crate::Schema), and hold for every type, document, message and path made from it.
///
/// ```
/// use tfreflect::{Document, ErrorKind, Limit, Limits, Schema};
///
/// let schema = Schema::tensorflow().with_limits(Limits::new().with_max_size(2));
/// let refused = Document::parse(&schema.message("NodeDef")?, b"\x0a\x01x".to_vec()).unwrap_err();
/// assert_eq!(refused.kind(), ErrorKind::Limit(Limit::Size));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    depth: u32,
    size: u32,
    expansion: Option<u64>,
}

impl Limits {
    const PROTOBUF_MAX_SIZE: u32 = i32::MAX as u32;
    const EXPANSION_FLOOR: u64 = 256 << 20;
    const EXPANSION_RATIO: u64 = 200;

    /// The defaults.
    pub const fn new() -> Self {
        Limits { depth: 100, size: Self::PROTOBUF_MAX_SIZE, expansion: None }
    }

    /// Sets how many messages may nest inside the outermost one: 100 by default. Map entries, groups and the contents
    /// of an `Any` each count as a level.
    ///
    /// The default is safe on a 2 MiB stack. For a larger limit, give the thread [`Limits::stack_size`].
    #[must_use]
    pub const fn with_max_depth(mut self, levels: u32) -> Self {
        self.depth = levels;
        self
    }

    /// Sets the size of one message or record, after decompression. The default, 2 GiB − 1, is also the most that
    /// protobuf allows, so a larger value means the default.
    #[must_use]
    pub const fn with_max_size(mut self, bytes: u64) -> Self {
        self.size = if bytes < Self::PROTOBUF_MAX_SIZE as u64 { bytes as u32 } else { Self::PROTOBUF_MAX_SIZE };
        self
    }

    /// Sets what one message may expand to: by decompression, in
    /// [`Message::try_as_dynamic`](crate::Message::try_as_dynamic), or as a tensor that
    /// repeats its last value. The default is 256 MiB, or 200 times the message's size if that is more.
    #[must_use]
    pub const fn with_max_expansion(mut self, bytes: u64) -> Self {
        self.expansion = Some(bytes);
        self
    }

    /// The nesting limit.
    pub const fn max_depth(&self) -> u32 {
        self.depth
    }

    /// The bytes of stack with which a thread is safe under the nesting limit, in a debug build too.
    pub const fn stack_size(&self) -> usize {
        (self.depth as usize).saturating_mul(32 << 10).saturating_add(1 << 20)
    }

    /// The size limit, in bytes.
    pub const fn max_size(&self) -> u64 {
        self.size as u64
    }

    /// The bytes that a message of `size` bytes may expand to.
    pub fn max_expansion(&self, size: u64) -> u64 {
        self.expansion.unwrap_or(size.saturating_mul(Self::EXPANSION_RATIO).max(Self::EXPANSION_FLOOR))
    }

    /// The outermost message is at depth 0.
    #[inline]
    pub(crate) fn check_depth(&self, depth: u32) -> Result<()> {
        if depth > self.depth { Err(self.too_deep()) } else { Ok(()) }
    }

    #[cold]
    fn too_deep(&self) -> Error {
        let reason = format!("messages nest deeper than the depth limit of {}", self.depth);
        Error::new(ErrorKind::Limit(Limit::Depth), reason).with_advice(Advice::RaiseLimit(Limit::Depth))
    }

    #[inline]
    pub(crate) fn check_size(&self, size: u64) -> Result<()> {
        if size > self.max_size() { Err(self.too_large(size)) } else { Ok(()) }
    }

    #[cold]
    fn too_large(&self, size: u64) -> Error {
        let reason = format!("{size} bytes are more than the size limit of {} for one message", self.size);
        let error = Error::new(ErrorKind::Limit(Limit::Size), reason);
        if self.size == Self::PROTOBUF_MAX_SIZE {
            error.with_hint("protobuf allows no more, so it cannot be raised")
        } else {
            error.with_advice(Advice::RaiseLimit(Limit::Size))
        }
    }

    /// Checks that `size` bytes may become `expanded` bytes. `how` completes "expands past the limit …".
    pub(crate) fn check_expansion(&self, size: u64, expanded: u64, how: &str) -> Result<()> {
        let limit = self.max_expansion(size);
        if expanded <= limit {
            return Ok(());
        }
        let reason = format!("{size} bytes grow past the expansion limit of {limit} bytes {how}");
        Err(Error::new(ErrorKind::Limit(Limit::Expansion), reason).with_advice(Advice::RaiseLimit(Limit::Expansion)))
    }
}

/// Makes room for exactly `more` bytes. Where memory has run out that is an error, and not the end of the process.
pub(crate) fn reserve(bytes: &mut Vec<u8>, more: usize) -> Result<()> {
    bytes.try_reserve_exact(more).map_err(|_| {
        let reason = format!("out of memory: there is no room for {} bytes", bytes.len().saturating_add(more));
        Error::new(ErrorKind::Io(std::io::ErrorKind::OutOfMemory), reason)
    })
}

/// Fails if there is no room for `bytes`, before another crate asks for them and aborts. It touches no memory.
#[cfg(feature = "arrow")]
pub(crate) fn check_memory(bytes: u64) -> Result<()> {
    reserve(std::hint::black_box(&mut Vec::new()), bytes.try_into().unwrap_or(usize::MAX))
}

impl Default for Limits {
    fn default() -> Self {
        Limits::new()
    }
}

//! Reads tags and the values after them. Every reader of binary is built on this one, but for the parser's hot loop and
//! the shortcut from Examples to columns.

use super::varint::read_varint;
use super::{FIXED32, FIXED64, GROUP_END, GROUP_START, LEN, VARINT};
use crate::error::Error;

/// What follows one tag. A group is its start, its tokens and its end, so a walk needs no stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32(u32),
    Bytes(&'a [u8]),
    /// As much as is there of bytes that run past the end. Only [`Strictness::Sample`] gives it.
    CutBytes(&'a [u8]),
    GroupStart,
    GroupEnd,
}

impl Token<'_> {
    pub(crate) fn wire_type(self) -> u32 {
        match self {
            Token::Varint(_) => VARINT,
            Token::Fixed64(_) => FIXED64,
            Token::Fixed32(_) => FIXED32,
            Token::Bytes(_) | Token::CutBytes(_) => LEN,
            Token::GroupStart => GROUP_START,
            Token::GroupEnd => GROUP_END,
        }
    }
}

/// Which odd tags and lengths pass. Protobuf's readers differ here, and each of ours must agree with one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// As protoc parses a message: a tag or a length has five bytes at most.
    Exact,
    /// As prost parses one: either may be padded to ten bytes.
    Padded,
    /// Like `Padded`, for the head of a message: the last bytes may run past the end.
    Sample,
    /// As protoc guesses whether unknown bytes are a message: the bits past the 32nd are dropped.
    Wrapping,
}

/// Why there is no token at an offset. Unlike an [`Error`] it allocates nothing, since most guesses end in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WireDamage {
    at: usize,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    CutNumber,
    LongVarint,
    LongTag,
    LongLength,
    PastEnd { length: u64, left: usize },
    NumberZero,
    NoSuchWireType { tag: u32 },
}

#[cold]
pub(crate) fn damage(at: usize, reason: impl Into<String>) -> Error {
    Error::malformed(reason).at_offset(at as u64)
}

impl WireDamage {
    #[cold]
    pub(super) fn into_error(self) -> Error {
        let reason = match self.fault {
            Fault::CutNumber => "the message ends inside a number".to_owned(),
            Fault::LongVarint => "a varint is longer than ten bytes".to_owned(),
            Fault::LongTag => "a tag is too long".to_owned(),
            Fault::LongLength => "a length takes more than five bytes".to_owned(),
            Fault::PastEnd { length, left } => {
                format!("a field claims {length} bytes, but its message has only {left} more")
            }
            Fault::NumberZero => "a field has the number 0".to_owned(),
            Fault::NoSuchWireType { tag } => {
                format!("field {} has wire type {}, which does not exist", tag >> 3, tag & 7)
            }
        };
        damage(self.at, reason)
    }
}

/// Whether `bytes` are sound fields up to one that their end cuts short.
pub(crate) fn ends_inside_field(bytes: &[u8]) -> bool {
    let mut at = 0;
    while at < bytes.len() {
        let step = tag_at(bytes, at, Strictness::Exact)
            .and_then(|(tag, value_at)| token_at(bytes, tag, at, value_at, Strictness::Exact));
        match step {
            Ok((_, end)) => at = end,
            Err(WireDamage { fault: Fault::CutNumber, .. }) => return true,
            Err(WireDamage { fault: Fault::PastEnd { length, .. }, .. }) => return length <= i32::MAX as u64,
            Err(_) => return false,
        }
    }
    false
}

/// Something read, and the offset after it.
type Step<T> = Result<(T, usize), WireDamage>;

#[inline(always)]
fn varint(bytes: &[u8], at: usize) -> Step<u64> {
    read_varint(bytes, at).ok_or_else(|| {
        let is_cut_off = bytes.len().saturating_sub(at) < 10;
        WireDamage { at, fault: if is_cut_off { Fault::CutNumber } else { Fault::LongVarint } }
    })
}

#[inline(always)]
fn fixed<const N: usize>(bytes: &[u8], at: usize) -> Step<[u8; N]> {
    match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(value) => Ok((*value, at + N)),
        None => Err(WireDamage { at, fault: Fault::CutNumber }),
    }
}

#[inline(always)]
fn delimited(bytes: &[u8], at: usize, strictness: Strictness) -> Step<Token<'_>> {
    let (mut length, start) = varint(bytes, at)?;
    if strictness == Strictness::Wrapping {
        length &= u64::from(u32::MAX);
    }
    let left = bytes.len() - start;
    if length > left as u64 {
        if strictness == Strictness::Sample && length < 1 << 31 {
            return Ok((Token::CutBytes(&bytes[start..]), bytes.len()));
        }
        return Err(WireDamage { at, fault: Fault::PastEnd { length, left } });
    }
    if strictness == Strictness::Exact && start - at > 5 {
        return Err(WireDamage { at, fault: Fault::LongLength });
    }
    let end = start + length as usize;
    Ok((Token::Bytes(&bytes[start..end]), end))
}

#[inline(always)]
pub(super) fn tag_at(bytes: &[u8], at: usize, strictness: Strictness) -> Step<u32> {
    let (tag, next) = varint(bytes, at)?;
    let fits = match strictness {
        Strictness::Exact => tag >> 32 == 0 && next - at <= 5,
        Strictness::Padded | Strictness::Sample => tag >> 32 == 0,
        Strictness::Wrapping => true,
    };
    if fits { Ok((tag as u32, next)) } else { Err(WireDamage { at, fault: Fault::LongTag }) }
}

/// The token at `at`, after a `tag` that starts at `start`.
#[inline(always)]
pub(super) fn token_at(bytes: &[u8], tag: u32, start: usize, at: usize, strictness: Strictness) -> Step<Token<'_>> {
    match tag & 7 {
        _ if tag >> 3 == 0 => Err(WireDamage { at: start, fault: Fault::NumberZero }),
        VARINT => varint(bytes, at).map(|(value, end)| (Token::Varint(value), end)),
        FIXED64 => fixed(bytes, at).map(|(value, end)| (Token::Fixed64(u64::from_le_bytes(value)), end)),
        FIXED32 => fixed(bytes, at).map(|(value, end)| (Token::Fixed32(u32::from_le_bytes(value)), end)),
        LEN => delimited(bytes, at, strictness),
        GROUP_START => Ok((Token::GroupStart, at)),
        GROUP_END => Ok((Token::GroupEnd, at)),
        _ => Err(WireDamage { at: start, fault: Fault::NoSuchWireType { tag } }),
    }
}

/// Each token of some bytes, with its field number. It ends before any damage: see [`Tokens::is_at_end`].
///
/// [`Records`](super::Records) matches the ends of groups too, and says what the damage is.
#[derive(Clone)]
pub(crate) struct Tokens<'a> {
    bytes: &'a [u8],
    at: usize,
    strictness: Strictness,
}

impl<'a> Tokens<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], strictness: Strictness) -> Self {
        Tokens { bytes, at: 0, strictness }
    }

    /// Where the next token's tag starts, or the damaged one's.
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    /// Whether every byte has been read.
    pub(crate) fn is_at_end(&self) -> bool {
        self.at == self.bytes.len()
    }

    /// The next token of the message itself. A whole group comes as one [`Token::GroupStart`].
    ///
    /// A group of more than `max_tokens` is taken to fill the rest. A stray end of a group is damage, as is a group that
    /// is cut off.
    #[inline(always)]
    pub(crate) fn next_outermost(&mut self, max_tokens: usize) -> Option<(u32, Token<'a>)> {
        let start = self.at;
        let (number, token) = self.next()?;
        let is_sound = match token {
            Token::GroupStart => self.skip_group(max_tokens),
            Token::GroupEnd => false,
            _ => true,
        };
        if !is_sound {
            self.at = start;
            return None;
        }
        Some((number, token))
    }

    /// Whether the open group is sound, as far as it is read.
    #[cold]
    fn skip_group(&mut self, max_tokens: usize) -> bool {
        let mut open = 1_usize;
        for _ in 0..max_tokens {
            match self.next() {
                None | Some((_, Token::CutBytes(_))) => return false,
                Some((_, Token::GroupStart)) => open += 1,
                Some((_, Token::GroupEnd)) => open -= 1,
                Some(_) => {}
            }
            if open == 0 {
                return true;
            }
        }
        self.at = self.bytes.len();
        true
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (u32, Token<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (tag, at) = tag_at(self.bytes, self.at, self.strictness).ok()?;
        let (token, end) = token_at(self.bytes, tag, self.at, at, self.strictness).ok()?;
        self.at = end;
        Some((tag >> 3, token))
    }
}

//! Telling a file's container from its bytes.

use std::io::{self, Read};
use std::path::Path;

use super::foreign::{self, Foreign};
use super::prefixed;
use crate::error::Error;
use crate::error::{ErrorKind, Result};
use crate::format::Format;
use crate::format::marker::is_marker;
use crate::input::detect::TextOutline;
use crate::input::options::OpenOptions;
use crate::input::stream::pieces::Cut;
use crate::records::{Compression, Decompressor, Window, announced_length, find_header, masked_crc};
use crate::text::{self, without_bom};
use crate::view::Document;
use crate::wire::{Records, read_varint};

/// How much of a file its container is told from.
const HEAD: usize = 1 << 20;

pub(in crate::input) type InputBytes = Box<dyn Read + Send>;

/// What the start of a file shows it to be.
pub(in crate::input) enum FileLayout {
    Records(Format),
    /// Messages in text, the first of them at an offset.
    Pieces(Format, Cut, usize),
    /// One message, to be told apart by [`single_format`].
    Single,
    Foreign(Foreign),
}

/// Finds the compression, and gives a reader of what is under it.
pub(in crate::input) fn decompressed(
    mut source: InputBytes,
    path: &Path,
    asked: Option<Format>,
) -> Result<(Decompressor<InputBytes>, Compression)> {
    let mut head = Vec::new();
    source.by_ref().take(12).read_to_end(&mut head)?;
    let compression = match Compression::suggested_by(&head) {
        Compression::Zlib if !is_zlib(&mut source, &mut head)? => Compression::None,
        snappy @ (Compression::Snappy | Compression::HadoopSnappy) => {
            // Only messages after their lengths can start as these do, so anything else is a damaged block.
            let is_snappy =
                starts_with_block(&mut source, &mut head, snappy)? || !has_lengths(&mut source, &mut head, asked)?;
            if is_snappy { snappy } else { Compression::None }
        }
        // Hadoop writes this for an empty part.
        _ if head == [0; 4] && Compression::for_path(path) == Compression::HadoopSnappy => Compression::HadoopSnappy,
        suggested => suggested,
    };
    Ok((Decompressor::new(Box::new(io::Cursor::new(head).chain(source)), Some(compression)), compression))
}

/// One message in 500 or so starts as zlib does. What the trial reads is added to `head`.
fn is_zlib(source: &mut InputBytes, head: &mut Vec<u8>) -> Result<bool> {
    const TRIAL: u64 = 4096;
    source.take(TRIAL).read_to_end(head)?;
    let mut inflated = Vec::new();
    let trial = Decompressor::new(&head[..], Some(Compression::Zlib)).read_to_end(&mut inflated);
    Ok(match trial.map_err(|error| Error::from(error).kind()) {
        Ok(_) => true,
        Err(ErrorKind::Truncated) if !inflated.is_empty() && head[0] == 0x78 => true,
        Err(_) => announced_length(&inflated).is_some(),
    })
}

/// Whether the first Snappy block, which is below 16 MiB, is whole and sound. It is added to `head`.
fn starts_with_block(source: &mut InputBytes, head: &mut Vec<u8>, compression: Compression) -> Result<bool> {
    let at = if compression == Compression::HadoopSnappy { 4 } else { 0 };
    let length = u32::from_be_bytes([head[at], head[at + 1], head[at + 2], head[at + 3]]);
    let missing = (at + 4 + length as usize).saturating_sub(head.len());
    source.take(missing as u64).read_to_end(head)?;
    Ok(Decompressor::new(&head[..], Some(compression)).read(&mut [0]).is_ok())
}

fn has_lengths(source: &mut InputBytes, head: &mut Vec<u8>, asked: Option<Format>) -> Result<bool> {
    if let Some(format) = asked {
        return Ok(matches!(format, Format::Delimited | Format::Grpc | Format::Length64));
    }
    source.take(HEAD as u64).read_to_end(head)?;
    Ok(prefixed::layout(head).is_some())
}

/// Reads until `is_enough`. Damage is left for whoever reads on, so that what precedes it is delivered.
fn peek(window: &mut Window<InputBytes>, mut is_enough: impl FnMut(&[u8]) -> bool) -> Result<()> {
    while !is_enough(window.bytes()) {
        match window.fill() {
            Ok(true) => {}
            Err(error) if window.bytes().is_empty() || matches!(error.kind(), ErrorKind::Io(_)) => return Err(error),
            _ => break,
        }
    }
    Ok(())
}

/// Reads no further than it must, so that a slow stream starts at once, and not much past `most` bytes.
pub(in crate::input) fn layout(
    window: &mut Window<InputBytes>,
    path: &Path,
    asked: Option<Format>,
    most: usize,
) -> Result<FileLayout> {
    if let Some(format) = asked.filter(|format| format.framing().is_some()) {
        return Ok(FileLayout::Records(format));
    }
    peek(window, |head| head.len() >= 12)?;
    if asked.is_none() && announced_length(window.bytes()).is_some() {
        return Ok(FileLayout::Records(Format::TfRecord));
    }
    let start = window.bytes().len() - without_bom(window.bytes()).len();
    if asked == Some(Format::JsonLines) {
        return Ok(FileLayout::Pieces(Format::JsonLines, Cut::AfterLine, start));
    }
    if matches!(asked, None | Some(Format::Json))
        && let Some(cut) = json_cut(window, start, most)?
    {
        return Ok(FileLayout::Pieces(Format::JsonLines, cut, start));
    }
    if matches!(asked, None | Some(Format::Text | Format::Hex))
        && let Some(start) = first_marker(window, start)?
    {
        return Ok(FileLayout::Pieces(asked.unwrap_or(Format::Text), Cut::BeforeMarker, start));
    }
    if asked.is_some() {
        return Ok(FileLayout::Single);
    }
    peek(window, |head| head.len() >= HEAD)?;
    let head = &window.bytes()[..window.bytes().len().min(HEAD)];
    Ok(match (Foreign::starting(head, path), Format::for_path(path)) {
        (Some(foreign), _) => FileLayout::Foreign(foreign),
        (_, Some(format @ (Format::TfRecord | Format::Delimited))) if head.is_empty() => FileLayout::Records(format),
        (_, Some(Format::JsonLines)) if head.is_empty() || head.starts_with(b"{") => {
            FileLayout::Pieces(Format::JsonLines, Cut::AfterLine, start)
        }
        _ if prefixed::has_whole_length64(head) => FileLayout::Records(Format::Length64),
        _ if is_printable(head) || starts_as_wire(head) => FileLayout::Single,
        (_, named) => damaged_or_prefixed(head, named),
    })
}

/// How to cut JSON, if a second object follows the first on a line of its own.
fn json_cut(window: &mut Window<InputBytes>, start: usize, most: usize) -> Result<Option<Cut>> {
    peek(window, |head| head.len() >= HEAD || !head[start..].trim_ascii_start().is_empty())?;
    let Some(inside) = window.bytes()[start..].trim_ascii_start().strip_prefix(b"{") else { return Ok(None) };
    let first = window.bytes().len() - inside.len();
    let limit = window.limits().max_size().min(most as u64);
    let mut searched = first;
    let mut found = None;
    // Within one object, a brace that starts a line cannot follow a closing one.
    peek(window, |head| {
        let follows_object = |&at: &usize| head[..at].trim_ascii_end().ends_with(b"}");
        found = memchr::memmem::find_iter(&head[searched..], b"\n{").map(|at| searched + at).find(follows_object);
        searched = searched.max(head.len() - 1);
        found.is_some() || head.len() as u64 > limit
    })?;
    Ok(found.and_then(|end| match window.bytes()[first..end].trim_ascii_end() {
        // Binary can start with a line feed and a brace too.
        object if !is_printable(&object[..object.len().min(HEAD)]) => None,
        object if object.contains(&b'\n') => Some(Cut::AfterBrace),
        _ => Some(Cut::AfterLine),
    }))
}

/// Where the first `# record N` line is, if only comments precede it.
fn first_marker(window: &mut Window<InputBytes>, mut at: usize) -> Result<Option<usize>> {
    while at < HEAD {
        let is_code = |line: &[u8]| line.trim_ascii_start().first().is_some_and(|&first| first != b'#');
        peek(window, |head| head.len() >= HEAD || is_code(&head[at..]) || head[at..].contains(&b'\n'))?;
        let rest = &window.bytes()[at..];
        match memchr::memchr(b'\n', rest) {
            _ if is_marker(rest) => return Ok(Some(at)),
            Some(end) if matches!(rest[..end].trim_ascii(), [] | [b'#', ..]) => at += end + 1,
            _ => break,
        }
    }
    Ok(None)
}

/// For bytes that are neither text nor a sound message. A TFRecord file's very first header may be hurt.
fn damaged_or_prefixed(head: &[u8], named: Option<Format>) -> FileLayout {
    let only_payload_holds = head
        .get(12..)
        .and_then(<[u8]>::split_last_chunk)
        .is_some_and(|(payload, sum)| !payload.is_empty() && masked_crc(payload) == u32::from_le_bytes(*sum));
    if only_payload_holds || find_header(head).is_some() {
        return FileLayout::Records(Format::TfRecord);
    }
    let has_length = matches!(head, [_, _, _, _, 0, 0, 0, 0, ..]) || head.len() < 8;
    match prefixed::layout(head) {
        Some(layout) => layout,
        None if named == Some(Format::TfRecord) && has_length => FileLayout::Records(Format::TfRecord),
        None => FileLayout::Single,
    }
}

/// Whether `head` is sound wire records, of which the last may be cut off by the end of [`HEAD`].
fn starts_as_wire(head: &[u8]) -> bool {
    let mut records = Records::new(head, 100);
    let mut start = 0;
    while let Some(record) = records.next() {
        if record.is_err() {
            let is_delimited =
                read_varint(head, start).is_some_and(|(tag, _)| tag & 7 == 2 && (8..1 << 14).contains(&tag));
            let has_length_bytes = matches!(head, [_, _, _, _, 0, 0, 0, 0, ..]);
            return head.len() == HEAD && !has_length_bytes && (is_delimited || start + 20 > HEAD);
        }
        start = records.offset();
    }
    true
}

pub(in crate::input) fn is_wire(bytes: &[u8]) -> bool {
    Records::new(bytes, 100).all(|record| record.is_ok())
}

pub(in crate::input) fn is_printable(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte >= b' ' || (b'\t'..=b'\r').contains(&byte))
}

/// Binary, text or JSON, for a file with one message. `bytes` are all of it if `is_whole`.
pub(in crate::input) fn single_format(bytes: &[u8], is_whole: bool, options: &OpenOptions) -> Result<Format, Foreign> {
    let head = &bytes[..bytes.len().min(4096)];
    let inner = without_bom(head).trim_ascii_start();
    let is_json = match inner {
        [b'{', rest @ ..] => {
            matches!(rest.trim_ascii_start(), [] | [b'"' | b'}' | b'\'' | 0xe2, ..]) || is_printable(head)
        }
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start(), [b'{' | b'"' | b']', ..]),
        _ => false,
    };
    let textual = if is_json { Format::Json } else { Format::Text };
    let could_be_binary = if is_whole { is_wire(bytes) } else { starts_as_wire(&bytes[..bytes.len().min(HEAD)]) };
    if !is_printable(head) {
        // A control character can stand in a comment or a string, but a name must come first.
        let has_name = || head[0] != b'\n' && TextOutline::starts_with_field(head);
        return match could_be_binary {
            false if has_name() => Ok(textual),
            false if foreign::is_mangled(bytes) => Err(foreign::MANGLED),
            _ => Ok(Format::Binary),
        };
    }
    if !could_be_binary {
        return Ok(textual);
    }
    // Such as a line feed, a length that is a letter, and a name.
    let is_text = match &options.ty {
        Some(ty) if bytes.len() <= HEAD => {
            let fits = Document::parse(ty, bytes.to_vec()).is_ok_and(|binary| !binary.view().has_unknown_fields());
            !fits
                || text::ParseOptions::new().parse(ty, bytes).is_ok_and(|(parsed, _)| !parsed.view().is_empty())
                || bytes.ends_with(b"\n") && bytes.len() > 1
        }
        _ => {
            head.first() != Some(&b'\n')
                || is_json
                || TextOutline::starts_with_field(head) && matches!(bytes.last(), Some(b'\n' | b'}'))
        }
    };
    Ok(if is_text { textual } else { Format::Binary })
}

//! Record batches from Arrow IPC streams and files, with what their buffers claim checked first.

use std::io::{BufReader, Read};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_schema::ArrowError;

use super::from_arrow;
use super::table_file::TableFile;
use super::table_reader::TableOptions;
use crate::error::Result;
use crate::limits::{Limits, check_memory};

pub(super) type IpcBatches = Box<dyn RecordBatchReader + Send>;

pub(super) fn open(file: &TableFile, has_footer: bool, options: &TableOptions<'_>) -> Result<IpcBatches> {
    if has_footer {
        check_footer(file, &options.limits)?;
    } else {
        let mut next = Some(0);
        while let Some(at) = next {
            next = check_message(file, at, &options.limits)?;
        }
    }
    let open = |picked| -> Result<IpcBatches> {
        let file = BufReader::new(file.at(0));
        Ok(if has_footer {
            Box::new(FileReader::try_new(file, picked).map_err(from_arrow)?)
        } else {
            whole_stream(StreamReader::try_new(file, picked).map_err(from_arrow)?)
        })
    };
    let whole = open(None)?;
    let Some(picked) = options.positions(&whole.schema())? else { return Ok(whole) };
    let schema = whole.schema().project(&picked).map_err(from_arrow)?;
    Ok(Box::new(RecordBatchIterator::new(open(Some(picked))?, schema.into())))
}

/// The reader would allocate on the word of the blocks that a footer lists. Other damage is the reader's to find.
fn check_footer(file: &TableFile, limits: &Limits) -> Result<()> {
    let mut trailer = [0; 10];
    let end = file.size().saturating_sub(10);
    file.at(end).read_exact(&mut trailer)?;
    let length = read_footer_length(trailer).map_err(from_arrow)?;
    file.check_span(end as i64 - length as i64, length as i64)?;
    let mut footer = vec![0; length];
    file.at(end - length as u64).read_exact(&mut footer)?;
    let Ok(footer) = arrow_ipc::root_as_footer(&footer) else { return Ok(()) };
    for block in footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten() {
        file.check_span(block.offset(), block.metaDataLength().into())?;
        file.check_span(block.offset(), block.bodyLength())?;
        check_message(file, block.offset() as u64, limits)?;
    }
    Ok(())
}

/// Checks what the message at `at` decompresses to, and gives the place of the next. `None` at the end or at damage.
fn check_message(file: &TableFile, at: u64, limits: &Limits) -> Result<Option<u64>> {
    let Some(first) = file.array_at(at)? else { return Ok(None) };
    // Before Arrow 0.15 there was no such marker.
    let at = if first == [0xff; 4] { at + 4 } else { at };
    let Some(length) = file.array_at(at)?.map(u32::from_le_bytes) else { return Ok(None) };
    let mut metadata = Vec::new();
    file.at(at + 4).take(length.into()).read_to_end(&mut metadata)?;
    let Ok(message) = arrow_ipc::root_as_message(&metadata) else { return Ok(None) };
    let Ok(stored) = u64::try_from(message.bodyLength()) else { return Ok(None) };
    let body = at + 4 + u64::from(length);

    let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
    let buffers = batch.filter(|batch| batch.compression().is_some()).and_then(|batch| batch.buffers());
    let mut size: u64 = 0;
    for buffer in buffers.into_iter().flatten().filter(|buffer| buffer.length() >= 8) {
        // A buffer starts with its size after decompression, or -1 if it was left as it is.
        let claim = file.array_at(body.saturating_add_signed(buffer.offset()))?.map_or(0, i64::from_le_bytes);
        size = size.saturating_add(claim.max(0) as u64);
    }
    let present = stored.min(file.size());
    limits.check_expansion(present, size, "as a batch of the table is decompressed")?;
    check_memory(size.saturating_add(present))?;
    Ok(body.checked_add(stored))
}

/// The reader stops at a stream's end marker, which would hide a second stream after it.
fn whole_stream(mut reader: StreamReader<BufReader<TableFile>>) -> IpcBatches {
    let schema = reader.schema();
    let mut has_ended = false;
    let batches = std::iter::from_fn(move || {
        reader.next().or_else(|| {
            let has_more = !std::mem::replace(&mut has_ended, true) && reader.get_mut().bytes().next().is_some();
            let reason = "more follows the end of the stream; give streams as separate files, not joined";
            has_more.then(|| Err(ArrowError::IpcError(reason.to_owned())))
        })
    });
    Box::new(RecordBatchIterator::new(batches, schema))
}

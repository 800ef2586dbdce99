//! Record batches from Parquet, a row group at a time, with what its pages claim checked first.

use std::io::{BufReader, Read};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, FieldRef, Fields, Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::ByteArrayType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::page_header::PageHeader;
use super::table_file::TableFile;
use super::table_reader::TableOptions;
use super::{from_arrow, from_parquet};
use crate::error::{Error, Result};
use crate::limits::{Limits, check_memory};

/// A row may be an image, so batches go by bytes too.
const BATCH_BYTES: u64 = 4 << 20;
const BATCH_ROWS: u64 = 1024;
/// What a decoded value takes besides its bytes: its levels, and an offset or a view.
const VALUE_OVERHEAD: u64 = 20;

pub(super) struct ParquetBatches {
    file: TableFile,
    metadata: ArrowReaderMetadata,
    mask: ProjectionMask,
    limits: Limits,
    pub(super) schema: SchemaRef,
    next_group: usize,
    current: Option<ParquetRecordBatchReader>,
}

/// What reading some columns of a row group takes.
#[derive(Default)]
struct Cost {
    /// The pages that are in memory at once: each column's dictionary and its largest page.
    open_bytes: u64,
    /// The same pages in the file.
    stored_bytes: u64,
    /// A decoded row, where the values are largest.
    row_bytes: u64,
}

impl ParquetBatches {
    pub(super) fn open(file: TableFile, options: &TableOptions<'_>) -> Result<Self> {
        let mut metadata = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).map_err(from_parquet)?;
        if options.shares_values {
            let fields: Fields = metadata.schema().fields().iter().map(with_views).collect();
            let with_views = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
            // The crate refuses this for some old forms of lists, which are then read as they are.
            metadata = ArrowReaderMetadata::try_new(metadata.metadata().clone(), with_views).unwrap_or(metadata);
        }
        let mask = match options.positions(metadata.schema())? {
            Some(picked) => ProjectionMask::roots(metadata.parquet_schema(), picked),
            None => ProjectionMask::all(),
        };
        let empty = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone());
        let empty = empty.with_projection(mask.clone()).with_row_groups(Vec::new()).build().map_err(from_parquet)?;
        let schema = arrow_array::RecordBatchReader::schema(&empty);
        let mut batches =
            ParquetBatches { file, metadata, mask, limits: options.limits, schema, next_group: 0, current: None };
        batches.open_next_group()?;
        Ok(batches)
    }

    pub(super) fn next(&mut self) -> Result<Option<RecordBatch>> {
        while let Some(current) = &mut self.current {
            if let Some(batch) = current.next().transpose().map_err(from_arrow)? {
                return Ok(Some(batch));
            }
            self.open_next_group()?;
        }
        Ok(None)
    }

    fn open_next_group(&mut self) -> Result<()> {
        self.current = None;
        let Some(group) = self.metadata.metadata().row_groups().get(self.next_group) else { return Ok(()) };
        let rows = group.num_rows().max(1) as u64;
        let mut cost = Cost::default();
        let mut chunks = Vec::new();
        for (leaf, chunk) in group.columns().iter().enumerate() {
            if self.mask.leaf_included(leaf) {
                chunks.push((chunk, Pages::survey(&self.file, chunk)?));
            }
        }
        for (chunk, pages) in &chunks {
            if chunk.compression() != Compression::UNCOMPRESSED {
                cost.open_bytes += pages.dictionary.size + pages.largest.size;
                cost.stored_bytes += pages.dictionary.compressed_size + pages.largest.compressed_size;
            }
        }
        self.limits.check_expansion(cost.stored_bytes, cost.open_bytes, "as the table's pages are decompressed")?;
        check_memory(cost.open_bytes)?;
        for (chunk, pages) in &chunks {
            let bytes = pages.values.saturating_mul(pages.value_bytes(&self.file, chunk)?).div_ceil(rows);
            cost.row_bytes = cost.row_bytes.saturating_add(bytes);
            // A run of equal numbers takes a few bytes in any length.
            let levels = pages.values.saturating_mul(VALUE_OVERHEAD) / rows;
            self.limits.check_expansion(chunk.compressed_size() as u64, levels, "as one row is decoded")?;
        }

        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
            .with_projection(self.mask.clone())
            .with_row_groups(vec![self.next_group])
            .with_batch_size((BATCH_BYTES / cost.row_bytes.max(1)).clamp(1, BATCH_ROWS) as usize);
        self.current = Some(builder.build().map_err(from_parquet)?);
        self.next_group += 1;
        Ok(())
    }
}

/// The pages of one column in one row group, as their headers describe them.
#[derive(Default)]
struct Pages {
    dictionary: PageHeader,
    largest: PageHeader,
    values: u64,
    /// The most bytes that a page has for each of its values.
    densest: u64,
    shares_prefixes: bool,
}

impl Pages {
    fn survey(file: &TableFile, chunk: &ColumnChunkMetaData) -> Result<Pages> {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        file.check_span(start, chunk.compressed_size())?;
        let mut source = BufReader::with_capacity(512, file.at(start as u64)).take(chunk.compressed_size() as u64);
        let mut pages = Pages::default();
        while source.limit() > 0 {
            let header = PageHeader::read(&mut source)?;
            let Some(rest) = source.limit().checked_sub(header.compressed_size) else {
                return Err(Error::malformed("the table is damaged: a page lies outside its column"));
            };
            source.get_mut().seek_relative(header.compressed_size as i64)?;
            source.set_limit(rest);
            if header.is_dictionary {
                if header.values / 8 > header.size {
                    return Err(Error::malformed("the table is damaged: a dictionary claims more values than it has"));
                }
                if header.size >= pages.dictionary.size {
                    pages.dictionary = header;
                }
                continue;
            }
            pages.values += header.values;
            pages.densest = pages.densest.max(header.size / header.values.max(1));
            pages.shares_prefixes |= header.shares_prefixes;
            if header.size >= pages.largest.size {
                pages.largest = header;
            }
        }
        Ok(pages)
    }

    /// What to expect of a decoded value, on the safe side.
    fn value_bytes(&self, file: &TableFile, chunk: &ColumnChunkMetaData) -> Result<u64> {
        let decoded = match chunk.column_type() {
            Type::FIXED_LEN_BYTE_ARRAY => chunk.column_descr().type_length().max(0) as u64,
            Type::BYTE_ARRAY if self.shares_prefixes => longest_value(file, chunk)?,
            Type::BYTE_ARRAY if self.dictionary.size > 0 => longest_in_dictionary(file, chunk)?,
            _ => 0,
        };
        Ok(decoded.max(self.densest) + VALUE_OVERHEAD)
    }
}

/// Decodes the whole column for it: no header says how long a shared prefix is.
fn longest_value(file: &TableFile, chunk: &ColumnChunkMetaData) -> Result<u64> {
    const ROWS_AT_ONCE: usize = 4;
    let pages = SerializedPageReader::new(Arc::new(file.clone()), chunk, 0, None).map_err(from_parquet)?;
    let mut column = ColumnReaderImpl::<ByteArrayType>::new(chunk.column_descr_ptr(), Box::new(pages));
    let mut definitions = Vec::new();
    let mut repetitions = Vec::new();
    let mut values = Vec::new();
    let mut longest = 0;
    loop {
        let read = column.read_records(ROWS_AT_ONCE, Some(&mut definitions), Some(&mut repetitions), &mut values);
        let (_, _, levels) = read.map_err(from_parquet)?;
        if levels == 0 {
            return Ok(longest as u64);
        }
        longest = values.drain(..).map(|value| value.len()).fold(longest, usize::max);
        definitions.clear();
        repetitions.clear();
    }
}

/// A dictionary's strings each follow their length in 4 bytes.
fn longest_in_dictionary(file: &TableFile, chunk: &ColumnChunkMetaData) -> Result<u64> {
    let mut pages = SerializedPageReader::new(Arc::new(file.clone()), chunk, 0, None).map_err(from_parquet)?;
    let Some(page) = pages.get_next_page().map_err(from_parquet)? else { return Ok(0) };
    let mut rest = &page.buffer()[..];
    let mut longest = 0;
    while let Some((length, after)) = rest.split_first_chunk() {
        let length = after.len().min(u32::from_le_bytes(*length) as usize);
        longest = longest.max(length);
        rest = &after[length..];
    }
    Ok(longest as u64)
}

/// The same column with its strings as views, which point into a dictionary where others copy from it.
fn with_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::List(item) => DataType::List(with_views(item)),
        DataType::LargeList(item) => DataType::LargeList(with_views(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(with_views(item), *size),
        DataType::Struct(members) => DataType::Struct(members.iter().map(with_views).collect()),
        _ => return field.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

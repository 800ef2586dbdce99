//! Builds checkpoint indexes with sound checksums around any contents.

use tfreflect::Document;

use crate::support::{ty, varint};

pub fn checksum(bytes: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(bytes).rotate_right(15).wrapping_add(0xa282_ead8)
}

fn varints(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| varint(number as u64)).collect()
}

pub fn encode(type_name: &str, text: &str) -> Vec<u8> {
    Document::parse_text(&ty(type_name), text).unwrap().view().encode()
}

/// A block of entries that share no prefixes, with one restart point.
pub fn block(entries: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
    let entry = |(key, value): &(&[u8], Vec<u8>)| [&varints(&[0, key.len(), value.len()]), *key, value].concat();
    entries.iter().flat_map(entry).chain([0, 0, 0, 0, 1, 0, 0, 0]).collect()
}

/// A table of one data block, which is already compressed in the way that `compression` says.
pub fn table(data: &[u8], compression: u8) -> Vec<u8> {
    let sealed = |block: &[u8], compression| {
        let block = [block, &[compression]].concat();
        [&block[..], &checksum(&block).to_le_bytes()].concat()
    };
    let (index, data) = (block(&[(b"\xff", varints(&[0, data.len()]))]), sealed(data, compression));
    let mut footer = varints(&[0, 0, data.len(), index.len()]);
    footer.resize(40, 0);
    [data, sealed(&index, 0), footer, 0xdb47_7524_8b80_fb57_u64.to_le_bytes().into()].concat()
}

/// The uncompressed first block of a table that TensorFlow wrote.
pub fn first_block(table: &[u8]) -> Vec<u8> {
    let is_end = |&end: &usize| table[end] <= 1 && table[end + 1..end + 5] == checksum(&table[..=end]).to_le_bytes();
    let end = (0..table.len() - 5).find(is_end).unwrap();
    if table[end] == 0 {
        table[..end].to_vec()
    } else {
        snap::raw::Decoder::new().decompress_vec(&table[..end]).unwrap()
    }
}

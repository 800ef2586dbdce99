//! A checkpoint's index, which also serves as its data shard.
#![no_main]

use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect_fuzz::{LIMITS, accepted, masked_crc};

/// Appends a block, whose last byte names its compression, and gives its handle.
fn append(table: &mut Vec<u8>, block: &[u8]) -> Vec<u8> {
    let varint = |n: usize| [n as u8 | 0x80, (n >> 7) as u8 | 0x80, (n >> 14) as u8];
    let handle = [varint(table.len()), varint(block.len() - 1)].concat();
    table.extend(block);
    table.extend(masked_crc(block));
    handle
}

/// A sound table around one block, since a fuzzer cannot guess checksums.
fn table_of(block: &[u8]) -> Vec<u8> {
    const BLOCK_END: [u8; 9] = [0, 0, 0, 0, 1, 0, 0, 0, 0];
    let mut table = Vec::new();
    let data = append(&mut table, block);
    let meta = append(&mut table, &BLOCK_END);
    let index = append(&mut table, &[&[0, 1, data.len() as u8, 0xff][..], &data, &BLOCK_END].concat());
    let mut footer = [meta, index].concat();
    footer.resize(40, 0);
    [table, footer, 0xdb47_7524_8b80_fb57_u64.to_le_bytes().to_vec()].concat()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.is_empty() {
        return;
    }
    for index in [input.to_vec(), table_of(input)] {
        if let Some(checkpoint) = accepted(Checkpoint::from_bytes(index, [input.to_vec().into()], LIMITS)) {
            checkpoint.verify();
            accepted(checkpoint.variable_names());
            checkpoint.entries().iter().take(8).for_each(|entry| drop(accepted(checkpoint.read(entry.key()))));
        }
    }
});

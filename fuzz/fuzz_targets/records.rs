//! A stream as it is, and with sound records spliced in, since a fuzzer cannot guess checksums.
#![no_main]

use tfreflect::records::{Framing, ReadOptions, Salvage, Writer};
use tfreflect_fuzz::{LIMITS, RECORD_SEPARATOR, accepted};

fn read(options: ReadOptions, stream: &[u8]) -> Vec<Vec<u8>> {
    options.reader(stream).map_while(accepted).map(|record| record.bytes().to_vec()).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = || ReadOptions::new().with_limits(LIMITS);
    read(options().with_framing(Framing::Delimited), input);
    read(options().with_checksums(false), input);

    let mut spliced = Vec::new();
    for (index, part) in input.split(|&byte| byte == RECORD_SEPARATOR).enumerate() {
        if index % 2 == 0 {
            spliced.extend(part);
        } else {
            let mut writer = Writer::new(&mut spliced);
            writer.write(part).unwrap();
            writer.finish().unwrap();
        }
    }
    for stream in [input, &spliced] {
        let rescued = options().rescue(stream).map_while(accepted).filter_map(|salvage| match salvage {
            Salvage::Record(record) => Some(record.bytes().to_vec()),
            _ => None,
        });
        assert!(rescued.collect::<Vec<_>>().starts_with(&read(options(), stream)));
    }
});

//! Examples become the same columns by the shortcut, which reads their bytes, as through the parser.
#![no_main]

use tfreflect::arrow::BatchOptions;
use tfreflect::arrow::arrow_array::RecordBatch;
use tfreflect::input::{Format, OpenOptions};
use tfreflect::records::Writer;
use tfreflect::tf::example::Spec;
use tfreflect::{Document, Result};
use tfreflect_fuzz::{RECORD_SEPARATOR, TENSORFLOW, accepted};

fn describe(spec: &Spec) -> Vec<String> {
    spec.features().map(|it| format!("{} {:?} {:?} {}", it.name(), it.kinds(), it.lengths(), it.missing())).collect()
}

fn built(options: &BatchOptions, parsed: &[Document]) -> Result<RecordBatch> {
    let mut builder = options.builder(&parsed[0].message_type())?;
    for document in parsed {
        builder.append(document.view())?;
    }
    builder.finish()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&flags, rest)) = input.split_first() else { return };
    let ty = TENSORFLOW.message("Example").unwrap();
    // The first record of a file never takes the shortcut. Few enough follow it to make one batch.
    let records: Vec<&[u8]> = [&[][..]].into_iter().chain(rest.splitn(16, |&byte| byte == RECORD_SEPARATOR)).collect();
    let mut writer = Writer::new(Vec::new());
    for record in &records {
        writer.write(record).unwrap();
    }
    let file = writer.finish().unwrap();
    let open_options = OpenOptions::new().with_type(&ty).with_format(Format::TfRecord).with_threads(1);
    let open = || open_options.open_reader("input", std::io::Cursor::new(file.clone()));
    let read = |options: &BatchOptions| -> Option<Vec<RecordBatch>> {
        accepted(options.reader(open))?.collect::<std::result::Result<_, _>>().ok()
    };

    let spec = accepted(open().unwrap().feature_spec());
    let parsed: Result<Vec<_>> = records.iter().map(|record| Document::parse(&ty, record.to_vec())).collect();
    let Ok(parsed) = parsed else {
        assert!(spec.is_none());
        assert_eq!(read(&BatchOptions::new().with_spec(Spec::new()).with_columns([""; 0])), None);
        return;
    };
    let mut expected = Spec::new();
    for document in &parsed {
        expected.add(document.view()).unwrap();
    }
    assert_eq!(describe(&spec.unwrap()), describe(&expected));

    let mut options = BatchOptions::new().with_flatten(flags & 1 != 0);
    if flags & 2 != 0 {
        options = options.with_columns(expected.features().step_by(2).map(|feature| feature.name().to_owned()));
    }
    let options = options.with_spec(expected);
    assert_eq!(read(&options), accepted(built(&options, &parsed)).map(|batch| vec![batch]));
});

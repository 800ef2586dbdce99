//! Scalars in event logs.

use std::fs;
use std::io::Write;

use tfreflect::tf::event::{Logs, Run, Scalar, Series};
use tfreflect::{Document, ErrorKind, Result};

use crate::support::{fixture, ty};

const FILE: &str = "events.out.tfevents.1700000000.host";

fn log(run: &str) -> Vec<u8> {
    fs::read(fixture("events").join(run).join(FILE)).unwrap()
}

/// Notes each scalar, and the kind of each error.
fn note(lines: &mut Vec<String>) -> impl FnMut(Result<Scalar<'_>>) -> Result<()> {
    |scalar| {
        lines.push(match scalar {
            Ok(s) => format!("{} {} {} {} {}", s.run(), s.tag(), s.step(), s.wall_time(), s.value() as f32),
            Err(error) => format!("{:?}", error.kind()),
        });
        Ok(())
    }
}

#[test]
fn tensors_and_simple_values_read_alike() {
    let mut expected = Vec::new();
    for step in 0..20 {
        let (time, at) = (1.7e9 + f64::from(step) / 2.0, step as f32);
        expected.push(format!("train loss {step} {time} {}", 2.0 / (at + 1.0)));
        expected.push(format!("train accuracy {step} {time} {}", at / 20.0));
    }
    let points = ["0 1700000000 2.5", "10 1700000005 0.1", "20 1700000010 NaN", "30 1700000015 0"];
    expected.extend(points.map(|point| format!("validation loss {point}")));
    let mut lines = Vec::new();
    assert!(Logs::new().with_path(fixture("events")).unwrap().read(note(&mut lines)).unwrap().is_empty());
    assert_eq!(lines, expected);
}

#[test]
fn records_of_another_type_are_an_error_beside_a_sound_log() {
    let logs = Logs::new().with_path(fixture("input/train.tfrecord.gz")).unwrap();
    let mut lines = Vec::new();
    assert!(logs.with_path(fixture("events/validation")).unwrap().read(note(&mut lines)).unwrap().is_empty());
    assert_eq!((lines[0].as_str(), lines.len()), ("Mismatch", 5));
}

#[test]
fn metadata_decides_what_is_a_scalar() {
    let mut run = Run::new("run");
    let mut read = |value: &str| {
        let event = Document::parse_text(&ty("Event"), format!("summary {{ value {{ {value} }} }}")).unwrap();
        let mut found = None;
        let keep = |scalar: Scalar<'_>| {
            found = Some(scalar.value());
            Ok(())
        };
        let remarks = run.scalars(event.view(), keep).unwrap();
        (found, remarks.len())
    };
    let (one, pair) =
        ("tensor { dtype: DT_INT64 int64_val: 1 }", "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } }");
    let plugin = |name| format!("metadata {{ plugin_data {{ plugin_name: '{name}' }} }}");
    assert_eq!(read(&format!("tag: 'bare' {one}")), (Some(1.0), 0));
    assert_eq!(read(&format!("tag: 'bare' {pair}")), (None, 0));
    assert_eq!(read(&format!("tag: 'other' {one} {}", plugin("hparams"))), (None, 0));
    assert_eq!(read(&format!("tag: 'other' {one}")), (None, 0));
    assert_eq!(read(&format!("tag: 'wide' {pair} {}", plugin("scalars"))), (None, 1));
    assert_eq!(
        read("tag: 'wide' tensor { dtype: DT_HALF tensor_shape { dim { size: 1 } } half_val: 15872 }"),
        (Some(1.5), 0)
    );
    assert_eq!(read("node_name: 'old' simple_value: 0"), (Some(0.0), 0));
    assert_eq!(run.scalars(Document::new(&ty("NodeDef")).view(), |_| Ok(())).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn a_cut_off_tail_is_a_remark_and_corruption_an_error() {
    let (sound, mut lines) = (log("validation"), Vec::new());
    let mut flipped = sound.clone();
    flipped[sound.len() - 6] ^= 1;
    let logs = Logs::new().with_reader("flipped", std::io::Cursor::new(flipped));
    let remarks =
        logs.with_reader("cut", std::io::Cursor::new(sound[..sound.len() - 6].to_vec())).read(note(&mut lines));
    assert!(remarks.unwrap().iter().next().unwrap().text().starts_with("cut: record 4"));
    assert_eq!((lines.len(), &lines[3][..], &lines[6][..]), (7, "Malformed", "cut loss 20 1700000010 NaN"));
}

#[test]
fn polling_gives_each_point_once_however_the_files_grow() {
    let folder = tempfile::tempdir().unwrap();
    let (mut logs, mut polled) = (Logs::new().with_path(&folder).unwrap(), Vec::new());
    for (run, step) in [("train", 37), ("validation", 1)] {
        fs::create_dir(folder.path().join(run)).unwrap();
        let mut file = fs::File::create(folder.path().join(run).join(FILE)).unwrap();
        for part in log(run).chunks(step) {
            assert!(logs.poll(note(&mut polled)).unwrap().is_empty());
            file.write_all(part).unwrap();
        }
    }
    let _ = logs.poll(note(&mut polled)).unwrap();
    let mut whole = Vec::new();
    let _ = Logs::new().with_path(fixture("events")).unwrap().read(note(&mut whole)).unwrap();
    assert_eq!(polled, whole);
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_ends() {
    let (folder, mut lines) = (tempfile::tempdir().unwrap(), Vec::new());
    fs::write(folder.path().join(FILE), log("validation")).unwrap();
    std::os::unix::fs::symlink(&folder, folder.path().join("again")).unwrap();
    let _ = Logs::new().with_path(&folder).unwrap().read(note(&mut lines)).unwrap();
    assert_eq!((lines.len(), &lines[0][..]), (4, ". loss 0 1700000000 2.5"));
}

#[test]
fn a_series_keeps_its_shape_in_constant_memory() {
    let mut series = Series::new();
    assert_eq!((series.last(), series.trend(4)), (None, Vec::new()));
    [1.0, f64::NAN, 3.0, -2.0].into_iter().flat_map(|value| [value; 4096]).for_each(|value| series.push(value));
    assert_eq!((series.count(), series.last(), series.min(), series.max()), (16384, Some(-2.0), Some(-2.0), Some(3.0)));
    assert_eq!(series.trend(4), [Some(1.0), None, Some(3.0), Some(-2.0)]);
}

#[test]
fn polling_goes_on_after_the_caller_has_stopped_it() {
    let (mut logs, mut lines) = (Logs::new().with_path(fixture("events/validation")).unwrap(), Vec::new());
    assert!(logs.poll(|_| Err(tfreflect::Error::new(ErrorKind::Unsupported, "enough"))).is_err());
    let _ = logs.poll(note(&mut lines)).unwrap();
    assert_eq!((lines.len(), &lines[0][..]), (3, ". loss 10 1700000005 0.1"));
}

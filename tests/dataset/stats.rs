//! The statistics of features.

use tfreflect::bytes::Bytes;
use tfreflect::input::OpenOptions;
use tfreflect::tf::example::{FeatureKind, FeatureStats, Stats};
use tfreflect::{Document, input};

use super::{example, write_records};
use crate::support::ty;

fn stats_of(type_name: &str, records: Vec<Vec<u8>>) -> Stats {
    let records = records.into_iter().map(|record| Ok(Bytes::from(record)));
    OpenOptions::new().with_type(&ty(type_name)).open_messages("records", records).feature_stats().unwrap()
}

fn commonest(feature: &FeatureStats) -> Vec<String> {
    feature.top().iter().map(|common| format!("{} {}", common.value(), common.count())).collect()
}

#[test]
fn small_datasets_are_exact() {
    let floats = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0, f32::NAN, -f32::NAN, f32::NEG_INFINITY];
    let records = vec![
        example(|record| record.floats("x", &floats).int64s("id", &[i64::MAX - 2]).bytes("word", &["to", "", "to"])),
        example(|record| record.floats("x", &[]).int64s("id", &[i64::MAX]).floats("word", &[0.0, -0.0])),
        Vec::new(),
    ];
    let stats = stats_of("Example", records);
    let [id, words, numbers, x] = stats.features().collect::<Vec<_>>()[..] else { panic!("{stats:?}") };
    assert_eq!((stats.records(), x.present(), x.lengths(), x.values()), (3, 2, 0..=11, 11));
    assert_eq!((x.mean(), x.std(), x.nan_count(), x.infinity_count(), x.distinct()), (Some(5.0), Some(2.0), 2, 1, 7));
    assert_eq!([x.min(), x.max()].map(|bound| bound.unwrap().to::<f32>().unwrap()), [2.0, 9.0]);
    assert_eq!(commonest(x)[..3], ["4 3", "5 2", "nan 2"]);
    assert_eq!((id.max().unwrap().to::<i64>().unwrap(), id.std()), (i64::MAX, Some(1.0)));
    assert_eq!(
        (words.kind(), words.sizes(), words.zero_count(), words.mean()),
        (FeatureKind::Bytes, Some(0..=2), 1, None)
    );
    assert_eq!(commonest(words), [r#""to" 2"#, r#""" 1"#]);
    assert_eq!((numbers.kind(), numbers.zero_count(), numbers.distinct()), (FeatureKind::Float, 2, 1));
    assert!(!x.is_estimated());
}

#[test]
fn each_bin_holds_exactly_the_numbers_between_its_edges() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let scale = 10_f32.powi(random.i32(-44..38));
        let shift = [0.0, -0.5, 3.0][random.usize(..3)];
        let values: Vec<f32> = (0..random.usize(1..60)).map(|_| (random.f32() + shift) * scale).collect();
        let stats = stats_of("Example", vec![example(|record| record.floats("x", &values))]);
        let bins = stats.features().next().unwrap().histogram();
        assert_eq!(bins.iter().map(|bin| bin.count()).sum::<u64>(), values.len() as u64);
        for bin in bins {
            let inside = values.iter().filter(|&&value| (bin.left()..bin.right()).contains(&value.into())).count();
            assert_eq!(bin.count(), inside as u64, "{bin:?} of {values:?}");
        }
    }
}

#[test]
fn estimates_keep_their_bounds_and_do_not_depend_on_batches() {
    // Every tenth value is 0, every hundredth besides is 1, and the others come once.
    let value = |at: i64| {
        if at % 10 == 0 {
            0
        } else if at % 100 == 1 {
            1
        } else {
            at
        }
    };
    let record = |first: i64| {
        let values: Vec<i64> = (first..first + 20).map(value).collect();
        let words: Vec<String> = values.iter().map(i64::to_string).collect();
        example(|record| record.int64s("n", &values).bytes("w", &words))
    };
    let records: Vec<_> = (0..100_000).step_by(20).map(record).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    write_records(&file, &records);
    let by_shortcut = input::open(&file).unwrap().feature_stats().unwrap();
    let by_parser = stats_of("Example", records);
    for (feature, again) in by_shortcut.features().zip(by_parser.features()) {
        assert!(feature.is_estimated() && feature.distinct().abs_diff(89_002) < 2700, "{}", feature.distinct());
        let counts: Vec<u64> = feature.top().iter().map(|common| common.count()).collect();
        assert!(feature.undercount() < 100_000 / 2048 && counts == [10_000, 1000], "{counts:?}");
        let figures = |of: &FeatureStats| (of.distinct(), of.std(), of.histogram(), commonest(of));
        assert_eq!(figures(feature), figures(again));
    }
}

#[test]
fn a_later_entry_of_one_name_replaces_the_earlier() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_records(&file, &vec![example(|record| record.int64s("a", &[1]).int64s("a", &[5])); 3]);
    let stats = OpenOptions::new().with_type(&ty("Example")).open(&file).unwrap().feature_stats().unwrap();
    assert_eq!(commonest(stats.features().next().unwrap()), ["5 3"]);
}

#[test]
fn feature_lists_count_records_once_and_lengths_by_step() {
    let text = "feature_lists { feature_list { key: 'c' value {
        feature { int64_list { value: [1, 2] } } feature {} feature { int64_list { value: 6 } } } } }";
    let record = Document::parse_text(&ty("SequenceExample"), text).unwrap().view().encode();
    let stats = stats_of("SequenceExample", vec![record]);
    let list = stats.feature_lists().next().unwrap();
    assert_eq!((list.present(), list.lengths(), list.mean(), stats.features().len()), (1, 1..=2, Some(3.0), 0));
}

#[test]
fn ever_new_names_are_refused_unless_some_are_picked() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut builder = tfreflect::tf::example::ExampleBuilder::new(tfreflect::Schema::tensorflow()).unwrap();
    let records: Vec<_> =
        (0..10_001).map(|at| builder.int64s(&format!("f{at}"), &[at]).finish_bytes().unwrap().to_vec()).collect();
    write_records(&file, &records);
    assert!(input::open(&file).unwrap().feature_stats().unwrap_err().reason().contains("limit of 10000"));
    let mut input = input::open(&file).unwrap();
    let stats = input.feature_stats_of(["f7", "g"]).unwrap();
    assert_eq!(stats.features().map(FeatureStats::mean).collect::<Vec<_>>(), [Some(7.0)]);
    assert_eq!(input.take_remarks().iter().next().unwrap().text(), "no record has the feature `g`");
}

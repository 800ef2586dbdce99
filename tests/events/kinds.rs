//! What scripts/fixtures/summaries.py logged reads back, whoever wrote it.

use tfreflect::tf::event::{Content, Hparam, PointKind};
use tfreflect::{Document, ErrorKind};

use super::{log_of, logs_of, points_in};
use crate::support::{fixture, ty};

/// Of the tag's last point.
fn content(run: &str, tag: &str) -> Content {
    let points = points_in(fixture("summaries"));
    points.iter().rfind(|point| (point.run(), point.tag()) == (run, tag)).unwrap().content().unwrap()
}

fn buckets(run: &str) -> Vec<[f64; 3]> {
    let Content::Histogram(buckets) = content(run, "weights") else { panic!("{run}") };
    buckets.iter().map(|bucket| [bucket.left(), bucket.right(), bucket.count()]).collect()
}

#[test]
fn numbers_read_alike_in_both_forms() {
    assert_eq!([content("tf1", "loss"), content("tbx", "loss")], [Content::Scalar(3.0), Content::Scalar(1.0)]);
    assert_eq!(buckets("tf2"), [[1.0, 2.5, 2.0], [2.5, 4.0, 1.0]]);
    assert_eq!(buckets("tbx"), [[1.0, 2.0, 1.0], [2.0, 3.0, 1.0], [3.0, 4.0, 1.0]]);
    let old = buckets("tf1");
    assert_eq!((old.len(), old[0][0], old[1][1]), (2, 3.0, 3.25));
    for (run, tag) in [("tf2", "pr/pr_curves"), ("tbx", "pr")] {
        let Content::PrCurve(curve) = content(run, tag) else { panic!("{run}") };
        let at = curve[1];
        let counts = [at.true_positives(), at.false_positives(), at.true_negatives(), at.false_negatives()];
        assert_eq!((at.value(), counts, at.precision()), (0.5, [1.0, 1.0, 0.0, 2.0], 0.5));
        assert_eq!((curve.len(), curve[0].recall()), (3, 1.0));
    }
}

#[test]
fn files_come_as_they_were_encoded() {
    for (run, tag, count) in [("tf2", "input/digits", 2), ("tf1", "digits/image/0", 1), ("tbx", "digits", 1)] {
        let Content::Images(images) = content(run, tag) else { panic!("{run}") };
        assert_eq!(Vec::from_iter(images.iter().map(|image| image.suffix())), vec!["png"; count]);
    }
    for (run, tag, count) in [("tf2", "speech", 2), ("tf1", "speech/audio/0", 1), ("tbx", "speech", 1)] {
        let Content::Audio(clips) = content(run, tag) else { panic!("{run}") };
        // A header of 44 bytes, and 8 samples of 16 bits.
        assert_eq!(
            Vec::from_iter(clips.iter().map(|clip| (clip.suffix(), clip.bytes().len()))),
            vec![("wav", 60); count]
        );
    }
    for (run, tag, text) in
        [("tf2", "note", "**héllo**"), ("tf1", "note", "3.000000"), ("tbx", "note/text_summary", "hello")]
    {
        let Content::Text(tensor) = content(run, tag) else { panic!("{run}") };
        assert_eq!(Vec::from_iter(tensor.strings().unwrap()), [text.as_bytes()]);
    }
}

#[test]
fn a_graph_parses_as_the_type_that_it_names() {
    let graphs = [
        ("tf1", "__run_graph__", "node[0].name", "x"),
        ("tf1", "__meta_graph__", "graph_def.node[0].name", "x"),
        ("tf1", "step2", "step_stats.dev_stats[0].device", "cpu"),
        ("tf2", "double", "function_graphs[0].pre_optimization_graph.node[1].op", "_EagerConst"),
    ];
    for (run, tag, path, name) in graphs {
        let Content::Graph(graph) = content(run, tag) else { panic!("{tag}") };
        assert_eq!(
            Document::parse(&ty(graph.label()), graph.bytes().clone()).unwrap().get::<&str>(path).unwrap(),
            name
        );
    }
    let Content::Graph(model) = content("keras/train", "keras") else { panic!() };
    let config: serde_json::Value = serde_json::from_slice(model.bytes()).unwrap();
    assert_eq!((model.suffix(), config["class_name"].as_str()), ("json", Some("Sequential")));
}

#[test]
fn hyperparameters_keep_their_types() {
    let of =
        |pairs: &[(&str, Hparam)]| Content::Hparams(pairs.iter().map(|(k, v)| (k.to_string(), v.clone())).collect());
    let tag = "_hparams_/session_start_info";
    assert_eq!(
        content("tf2", tag),
        of(&[("rate", 0.01.into()), ("optimizer", "adam".into()), ("dropout", true.into())])
    );
    assert_eq!(content("tbx/trial", tag), of(&[("rate", 0.1.into()), ("layers", 2.into())]));
    assert!(matches!(content("tbx/trial", "_hparams_/experiment"), Content::Other(_)));
    assert!(matches!(content("tf2", "cloud_VERTEX"), Content::Other(_)));
}

#[test]
fn a_tensor_that_is_not_its_plugins_is_an_error_of_that_point_alone() {
    let plugins = ["scalars", "histograms", "images", "audio", "text", "pr_curves", "graph_keras_model"];
    let tensors = [
        "dtype: DT_BOOL tensor_shape { dim { size: 2 } dim { size: 0 } dim { size: 1 } }",
        "dtype: DT_COMPLEX64 tensor_shape { dim { size: 6 } dim { size: 3 } }",
    ];
    let events = plugins.iter().flat_map(|plugin| {
        let metadata = format!("metadata {{ plugin_data {{ plugin_name: '{plugin}' }} }}");
        tensors.map(|tensor| format!("summary {{ value {{ tag: 't' {metadata} tensor {{ {tensor} }} }} }}"))
    });
    let uneven = "summary { value { histo { bucket: [1, 1, 1] bucket_limit: 0 } } }".to_owned();
    let points = logs_of(log_of(events.chain([uneven]))).points().map(Result::unwrap);
    let kinds: Vec<_> = points.map(|point| point.content().unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::Mismatch; 15]);
}

#[test]
fn a_kind_parses_from_its_name() {
    assert_eq!("pr-curve".parse::<PointKind>().unwrap(), PointKind::PrCurve);
    assert!("images".parse::<PointKind>().unwrap_err().to_string().contains("`image`"));
}

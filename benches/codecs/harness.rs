//! Loads the workloads and times jobs. The prost peer shares it.
#![allow(dead_code, reason = "each of the two programs uses a part")]

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use prost::bytes::Bytes;

pub struct Workload {
    pub name: &'static str,
    pub type_name: &'static str,
    /// One for a plain file.
    pub records: Vec<Bytes>,
    filter: String,
}

impl Workload {
    /// Those in the folder that the first argument names.
    pub fn all() -> impl Iterator<Item = Workload> {
        let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
        let (folder, filter) = (args.next(), args.next().unwrap_or_default());
        if folder.is_none() {
            eprintln!("nothing to time: give the folder of workloads, or run benches/run.py");
        }
        [
            ("saved_model", "pb", "tensorflow.SavedModel"),
            ("frozen_graph", "pb", "tensorflow.GraphDef"),
            ("tabular", "tfrecord", "tensorflow.Example"),
            ("tokens", "tfrecord", "tensorflow.Example"),
            ("events", "tfevents", "tensorflow.Event"),
        ]
        .into_iter()
        .filter_map(move |(name, suffix, type_name)| {
            let bytes =
                Bytes::from(std::fs::read(Path::new(folder.as_ref()?).join(name).with_extension(suffix)).unwrap());
            let records = if suffix == "pb" { vec![bytes] } else { split_records(bytes) };
            Some(Workload { name, type_name, records, filter: filter.clone() })
        })
    }

    /// Prints the megabytes of binary a second that `work` gets through, over one input for each record.
    ///
    /// `prepare` makes each input, and is not timed.
    pub fn time<I, O>(&self, job: &str, who: &str, prepare: impl Fn(&Bytes) -> I, work: impl FnMut(&I) -> O) {
        let megabytes = self.records.iter().map(Bytes::len).sum::<usize>() as f64 / 1e6;
        self.report(job, who, || megabytes / self.best_seconds(prepare, work));
    }

    /// Prints the nanoseconds that `work` takes for one input.
    pub fn time_each<I, O>(&self, job: &str, prepare: impl Fn(&Bytes) -> I, work: impl FnMut(&I) -> O) {
        self.report(job, "tfreflect", || self.best_seconds(prepare, work) * 1e9 / self.records.len() as f64);
    }

    fn report(&self, job: &str, who: &str, measure: impl FnOnce() -> f64) {
        let label = format!("{job}\t{who}\t{}", self.name);
        if self.filter.split(',').all(|word| label.contains(word)) {
            println!("{label}\t{:.1}", measure());
        }
    }

    /// The fastest of at least three passes, and of half a second of them.
    fn best_seconds<I, O>(&self, prepare: impl Fn(&Bytes) -> I, mut work: impl FnMut(&I) -> O) -> f64 {
        let inputs: Vec<I> = self.records.iter().map(prepare).collect();
        let (start, mut best, mut passes) = (Instant::now(), Duration::MAX, 0);
        while passes < 3 || start.elapsed() < Duration::from_millis(500) {
            let pass = Instant::now();
            inputs.iter().for_each(|input| drop(black_box(work(black_box(input)))));
            (best, passes) = (best.min(pass.elapsed()), passes + 1);
        }
        best.as_secs_f64()
    }
}

fn split_records(mut rest: Bytes) -> Vec<Bytes> {
    std::iter::from_fn(|| {
        let length = u64::from_le_bytes(*rest.first_chunk()?) as usize;
        Some(rest.split_to(length + 16).slice(12..12 + length))
    })
    .collect()
}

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
}

/// The folder of workloads, and then the filter.
fn argument(index: usize) -> Option<String> {
    std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).nth(index)
}

/// Whether there is a folder, and `label` has each of the filter's words, which have commas between them.
pub fn is_chosen(label: &str) -> bool {
    argument(0).is_some() && argument(1).unwrap_or_default().split(',').all(|word| label.contains(word))
}

/// Prints the milliseconds that `work` takes, and the size of its output, which it gives.
pub fn time_job<E: std::fmt::Debug>(job: &str, mut work: impl FnMut() -> Result<usize, E>) {
    if is_chosen(&format!("{job}_ms\ttfreflect\tediting")) {
        let mut size = 0;
        println!("{job}_ms\ttfreflect\tediting\t{:.2}", best_seconds(|| size = work().unwrap()) * 1e3);
        println!("{job}_bytes\ttfreflect\tediting\t{size}");
    }
}

/// The fastest of at least three passes, and of half a second of them.
fn best_seconds(mut pass: impl FnMut()) -> f64 {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < 3 || start.elapsed() < Duration::from_millis(500) {
        let pass_start = Instant::now();
        pass();
        times.push(pass_start.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::MAX, f64::min)
}

impl Workload {
    /// Those in the folder that the first argument names.
    pub fn all() -> impl Iterator<Item = Workload> {
        let folder = argument(0);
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
            Some(Workload { name, type_name, records })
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
        if is_chosen(&label) {
            println!("{label}\t{:.1}", measure());
        }
    }

    fn best_seconds<I, O>(&self, prepare: impl Fn(&Bytes) -> I, mut work: impl FnMut(&I) -> O) -> f64 {
        let inputs: Vec<I> = self.records.iter().map(prepare).collect();
        best_seconds(|| inputs.iter().for_each(|input| drop(black_box(work(black_box(input))))))
    }
}

fn split_records(mut rest: Bytes) -> Vec<Bytes> {
    std::iter::from_fn(|| {
        let length = u64::from_le_bytes(*rest.first_chunk()?) as usize;
        Some(rest.split_to(length + 16).slice(12..12 + length))
    })
    .collect()
}

//! The progress bar.

use std::io::{IsTerminal, stderr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A bar on standard error, if that is a terminal. It shows only while nothing else has been printed for a while.
#[derive(Clone)]
pub struct Progress(Option<Arc<Mutex<State>>>);

struct State {
    quiet_since: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    const PATIENCE: Duration = Duration::from_millis(250);

    pub fn new() -> Self {
        Progress(stderr().is_terminal().then(|| Arc::new(Mutex::new(State { quiet_since: Instant::now(), bar: None }))))
    }

    pub fn is_visible(&self) -> bool {
        self.0.is_some()
    }

    /// Shows that `done` bytes have been read, of `total` if that is known.
    pub fn show(&self, done: u64, total: Option<u64>) {
        let Some(Ok(mut state)) = self.0.as_ref().map(|state| state.lock()) else { return };
        if state.quiet_since.elapsed() >= Self::PATIENCE {
            let bar = state.bar.get_or_insert_with(|| new_bar(done, total));
            if let Some(total) = total {
                bar.set_length(total);
            }
            bar.set_position(done);
        }
    }

    /// Takes the bar off the terminal while `print` runs, and for a while after.
    pub fn make_way<T>(&self, print: impl FnOnce() -> T) -> T {
        let Some(Ok(mut state)) = self.0.as_ref().map(|state| state.lock()) else { return print() };
        if let Some(bar) = state.bar.take() {
            bar.finish_and_clear();
        }
        let printed = print();
        state.quiet_since = Instant::now();
        printed
    }
}

fn new_bar(done: u64, total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{wide_bar} {percent:>3}% of {total_bytes}, {bytes_per_sec}, {eta} left",
        None => "{spinner} {bytes}, {bytes_per_sec}",
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_position(done);
    // What was read before the bar appeared must not count as speed.
    bar.reset_eta();
    bar
}

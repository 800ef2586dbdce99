//! Long work on a thread of its own, so that the caller can let go of the GIL and still hear Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, process, thread};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use tfreflect::input::Query;
use tfreflect::{Error, ErrorKind, Remarks, Result};

use crate::errors::{Raise, warn};
use crate::lock::lock;

/// What a job's thread has: the way to hand over results, and a flag that says that no one wants them.
pub struct Worker<T> {
    sender: std::sync::mpsc::SyncSender<Message<T>>,
    pub stop: Arc<AtomicBool>,
    /// To become warnings at the end.
    pub remarks: Remarks,
}

enum Message<T> {
    Item(T),
    End(Result<()>, Remarks),
}

impl<T> Worker<T> {
    /// It waits while two results are unread, and fails once the job has been dropped.
    pub fn send(&self, item: T) -> Result<()> {
        self.sender.send(Message::Item(item)).map_err(|_| stopped())
    }

    pub fn check_wanted(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(stopped()) } else { Ok(()) }
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::Other), "the work was stopped")
}

/// Dropping it stops the thread at its next step, and does not wait: that thread may be waiting for the GIL.
pub struct Job<T> {
    /// `None` after the end.
    receiver: Mutex<Option<Receiver<Message<T>>>>,
    stop: Arc<AtomicBool>,
    query: Query,
    process: u32,
}

impl<T: Send + 'static> Job<T> {
    /// The remarks of `query` become warnings too.
    pub fn start(query: &Query, work: impl FnOnce(&mut Worker<T>) -> Result<()> + Send + 'static) -> PyResult<Self> {
        let (sender, receiver) = sync_channel(2);
        let stop = Arc::<AtomicBool>::default();
        let mut worker = Worker { sender, stop: stop.clone(), remarks: Remarks::new() };
        let run = move || {
            let outcome = work(&mut worker);
            let _ = worker.sender.send(Message::End(outcome, worker.remarks));
        };
        thread::Builder::new().stack_size(query.options().schema().limits().stack_size().max(8 << 20)).spawn(run)?;
        Ok(Job { receiver: Mutex::new(Some(receiver)), stop, query: query.clone(), process: process::id() })
    }

    /// `None` at the end, which an error is too.
    pub fn next(&self, py: Python<'_>) -> PyResult<Option<T>> {
        loop {
            if let Some((outcome, remarks)) = py.detach(|| self.poll())? {
                warn(py, &remarks)?;
                return outcome.raise();
            }
            py.check_signals()?;
        }
    }

    /// `None` if nothing has come for a while. It needs no GIL unless it fails.
    pub fn poll(&self) -> PyResult<Option<(Result<Option<T>>, Remarks)>> {
        if process::id() != self.process {
            return Err(PyRuntimeError::new_err("an iterator cannot cross a fork: start another from the Dataset"));
        }
        let mut receiver = lock(&self.receiver);
        match receiver.as_ref().map(|receiver| receiver.recv_timeout(Duration::from_millis(50))) {
            None => Ok(Some((Ok(None), Remarks::new()))),
            Some(Ok(Message::Item(item))) => Ok(Some((Ok(Some(item)), Remarks::new()))),
            Some(Ok(Message::End(outcome, mut remarks))) => {
                *receiver = None;
                remarks.append(self.query.take_remarks());
                Ok(Some((outcome.map(|()| None), remarks)))
            }
            Some(Err(RecvTimeoutError::Timeout)) => Ok(None),
            Some(Err(RecvTimeoutError::Disconnected)) => {
                Err(PyRuntimeError::new_err("tfreflect failed: this is a bug"))
            }
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if process::id() != self.process {
            // The thread is not in this process, and may have held the channel's lock.
            std::mem::forget(self.receiver.get_mut().map(Option::take));
        }
    }
}

/// Runs `work` as a job with one result.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    query: &Query,
    work: impl FnOnce(&mut Worker<T>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let job = Job::start(query, |worker| work(worker).and_then(|result| worker.send(result)))?;
    let result = job.next(py)?;
    job.next(py)?;
    result.ok_or_else(|| PyRuntimeError::new_err("tfreflect gave no result: this is a bug"))
}

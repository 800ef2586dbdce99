//! Taking a mutex whatever became of its last holder.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic has reached Python as an exception already, and need not come again with each later call.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

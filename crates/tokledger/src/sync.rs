use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose content stays usable whatever a thread that panicked left undone.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Drops that must wait for a time when the driver can be called.

use std::{
    any::Any,
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// What was let go at a time when it could not be released.
static DEFERRED: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());

/// Keeps `value` until [`drop_deferred`] is next called.
pub(super) fn drop_later(value: Box<dyn Any + Send>) {
    lock(&DEFERRED).push(value);
}

/// It may leave another context bound to this thread.
pub(super) fn drop_deferred() {
    let deferred = mem::take(&mut *lock(&DEFERRED));
    drop(deferred);
}

/// A panic leaves none of what we lock half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! The word in which kernels report a bad label, so that no call has to wait to find one.

use std::sync::{MutexGuard, PoisonError};

use super::Device;
use crate::{Error, HostTensor, Result, Tensor};

/// Kernels take the least of this and a row, both unsigned.
const NO_ROW: i64 = -1;

impl Device {
    /// Waits for the work launched so far, and gives [`Error::Label`] if any call since the last
    /// check met a label out of range.
    pub fn check_labels(&self) -> Result<()> {
        let mut status = self.lock_status();
        let Some(word) = &*status else { return Ok(()) };
        match self.download(word)?.values().find(|&row| row >= 0.0) {
            Some(row) => {
                *status = None;
                Err(Error::Label { row: row as usize })
            }
            None => Ok(()),
        }
    }

    pub(crate) fn with_status(&self, launch: impl FnOnce(&mut Tensor) -> Result<()>) -> Result<()> {
        match &mut *self.lock_status() {
            Some(word) => launch(word),
            none => launch(none.insert(self.upload(&HostTensor::from_elements(&[], &[NO_ROW])?)?)),
        }
    }

    fn lock_status(&self) -> MutexGuard<'_, Option<Tensor<'static>>> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

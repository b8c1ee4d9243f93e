//! The word in which kernels report a bad label, so that no call has to wait to find one.

use std::sync::{MutexGuard, PoisonError};

use super::Device;
use crate::{DType, Error, Result, Tensor};

/// Both halves of the word while there is nothing to report. Kernels take the least of the word and
/// a row, unsigned, and the host reads it as -1.
const NO_ROW: u32 = u32::MAX;

impl Device {
    /// Waits for the work launched so far, and gives [`Error::Label`] if any call since the last
    /// check met a label out of range.
    pub fn check_labels(&self) -> Result<()> {
        let Some(word) = &mut *self.lock_status() else { return Ok(()) };
        let Some(row) = self.download(word)?.values().find(|&row| row >= 0.0) else {
            return Ok(());
        };
        self.fill_words(word, NO_ROW)?;
        Err(Error::Label { row: row as usize })
    }

    pub(crate) fn with_status(&self, launch: impl FnOnce(&mut Tensor) -> Result<()>) -> Result<()> {
        match &mut *self.lock_status() {
            Some(word) => launch(word),
            none => {
                let mut word = self.empty(DType::I64, &[])?;
                self.fill_words(&mut word, NO_ROW)?;
                launch(none.insert(word))
            }
        }
    }

    fn lock_status(&self) -> MutexGuard<'_, Option<Tensor<'static>>> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! A device that holds nothing and runs nothing. It only lists what a card would be asked to do.

use std::{
    mem,
    sync::{Mutex, PoisonError},
};

use super::{Arg, Kernel, Launch, Product};
use crate::Matrix;

/// A GPU's allocations begin on this many bytes, so no more of an address can matter.
const ALIGNMENT: u64 = 256;

/// One request, in words that hold no name and no address.
pub(crate) struct Request {
    pub(crate) words: String,
    pub(crate) kernel: Option<Kernel>,
}

pub(crate) struct Rehearsal {
    /// What a kernel counts comes to the most that it could, divided by this.
    pub(super) divisor: usize,
    requests: Mutex<Vec<Request>>,
}

impl Rehearsal {
    pub(super) fn new(divisor: usize) -> Self {
        Self { divisor, requests: Mutex::default() }
    }

    /// Those since the last call.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        mem::take(&mut self.requests.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn note(&self, words: String, kernel: Option<Kernel>) {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        requests.push(Request { words, kernel });
    }

    pub(super) fn launch(&self, launch: &Launch, args: &[Arg]) {
        let Launch { kernel, grid, block, cluster, shared_bytes, cooperative } = launch;
        let value = |arg: &Arg| match arg.tensor() {
            Some(tensor) => ALIGNMENT + tensor.address() % ALIGNMENT,
            None => arg.bits(),
        };
        let (grid, block, args) = (grid.0, block.0, args.iter().map(value).collect::<Vec<_>>());
        let words = format!("{grid:?} {block:?} {cluster} {shared_bytes} {cooperative} {args:?}");
        self.note(words, Some(kernel.clone()));
    }

    pub(super) fn multiply(&self, Product { a, b, c, scale, adds }: &Product) {
        let describe = |matrix: &Matrix| {
            let (dtype, start) = (matrix.dtype(), matrix.span.address() % ALIGNMENT);
            let (shape, stride) = (matrix.shape(), matrix.stride);
            format!("{dtype} {shape:?} {stride} {} {start}", matrix.is_transposed())
        };
        let [a, b, c] = [a, b, c].map(describe);
        self.note(format!("cuBLAS {a}, {b}, {c}, {} {adds}", scale.is_some()), None);
    }
}

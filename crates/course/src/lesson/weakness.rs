//! What a day needs in order to say how much a step's declared weakness excuses.

use std::{cell::RefCell, collections::HashMap};

use kernel_days::Result;

use super::{Case, Reference, Step, Tensors};

/// An output element that was written, and is further off than the tolerance allows.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    /// The output's name.
    pub output: &'static str,
    /// The element's place in it.
    pub index: usize,
    /// Its right value.
    pub wanted: f64,
}

/// What a weakness may make of one element.
#[derive(Clone, Copy, Debug)]
pub enum Leeway {
    /// It does not reach this element, on these inputs.
    None,
    /// A finite error that is up to this much past the tolerance.
    Within(f64),
    /// This very value: NaN, or an infinity.
    Exactly(f64),
    /// Any value, since no digit is left.
    Any,
}

/// What is known of the run in which a [`Miss`] was found.
pub struct Evidence<'a> {
    /// The step, which declares a weakness.
    pub step: &'a Step,
    /// The case that it ran on.
    pub case: &'a Case,
    /// That case's tensors.
    pub inputs: &'a Tensors,
    /// The right outputs.
    pub reference: &'a Reference<'a>,
    /// A million misses may ask for one element, and each read waits for the device.
    seen: RefCell<HashMap<(&'static str, usize), f64>>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        step: &'a Step,
        case: &'a Case,
        inputs: &'a Tensors,
        reference: &'a Reference<'a>,
    ) -> Self {
        Self { step, case, inputs, reference, seen: RefCell::default() }
    }

    /// One element of an input.
    pub fn input(&self, name: &'static str, index: usize) -> Result<f64> {
        if let Some(&value) = self.seen.borrow().get(&(name, index)) {
            return Ok(value);
        }
        let value = self.reference.read(self.inputs.get(name)?, index..index + 1)?[0];
        self.seen.borrow_mut().insert((name, index), value);
        Ok(value)
    }
}

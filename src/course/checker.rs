//! Compares a step's outputs with an f64 reference.

use std::{
    array,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;
use rand::{rngs::StdRng, seq::index};
use rayon::prelude::*;

use super::{Places, Tensors};
use crate::{Device, HostTensor, Result, Tensor};

/// What f32 arithmetic may lose, as a share of an [`Expected`] value's scale.
const ARITHMETIC: f64 = 1e-5;
/// To add to a scale. A sum of exponentials is at least 1, so its roundings stay in its log however
/// close to 0 that is. This allows for about eight.
pub const LOG_SLACK: f64 = 0.05;
/// To add to a scale. An exponential below 1.2e-38 may count as 0.
pub const UNDERFLOW: f64 = 1.2e-38 / ARITHMETIC;
/// Past either of these, only a sample of the rows or groups is compared.
const SAMPLE_ELEMENTS: usize = 1 << 22;
const SAMPLE_UNITS: usize = 4096;
/// Outputs are scanned for poison in pieces, so that the host never holds a huge one.
const SCAN_ELEMENTS: usize = 1 << 20;
/// How many elements a core takes at a time when every row is worked out.
const BATCH_ELEMENTS: usize = 1 << 18;
/// The output whose value, or total, reports show beside the reference's.
const LOSS: &str = "loss";

/// The right value of one output element.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    value: f64,
    scale: f64,
}

impl Expected {
    /// `scale` is the size of the terms that `value` comes from. An output may be off by 1e-5 of
    /// it, and then by one rounding to its type.
    pub fn new(value: f64, scale: f64) -> Self {
        Self { value, scale }
    }

    /// Allows for so much more, where a value has been rounded to 16 bits on the way.
    pub fn give_or_take(self, more: f64) -> Self {
        Self { scale: self.scale + more / ARITHMETIC, ..self }
    }
}

struct Run {
    output: &'static str,
    places: Places,
    expected: Vec<Expected>,
}

/// What the outputs should hold. [`Operator::reference`](super::Operator::reference) fills it in.
pub struct Reference<'a> {
    device: &'a Device,
    rng: StdRng,
    runs: Vec<Run>,
}

/// How a step's outputs stand against the reference.
pub(super) struct Comparison {
    /// The main output's largest error, over its largest value. Infinite for a wrong NaN.
    pub(super) error: f64,
    /// Each output's first element that is too far off, in words.
    pub(super) mismatch: Option<String>,
    pub(super) loss: Option<f64>,
}

impl<'a> Reference<'a> {
    pub(super) fn new(device: &'a Device, rng: StdRng) -> Self {
        Self { device, rng, runs: Vec::new() }
    }

    /// Which of `units` rows or groups, of `size` elements each, to work out: all of them in a
    /// small job, and in a large one the first, the last and a seeded sample.
    pub fn sample(&mut self, units: usize, size: usize) -> BTreeSet<usize> {
        let count = (SAMPLE_ELEMENTS / size.max(1)).clamp(1, SAMPLE_UNITS);
        if count >= units {
            return (0..units).collect();
        }
        index::sample(&mut self.rng, units, count).into_iter().chain([0, units - 1]).collect()
    }

    /// Where the inputs are.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// Elements of an input, exactly as the kernel sees them.
    pub fn read(&self, tensor: &Tensor, places: impl Into<Places>) -> Result<Vec<f64>> {
        let Places { first, width, runs, stride } = places.into();
        let rest = tensor.slice(first.min(tensor.elements())..tensor.elements())?;
        let bytes = self.device.download_runs(&rest, width, runs, stride)?;
        Ok(HostTensor::from_bytes(tensor.dtype(), &[width * runs], bytes)?.values().collect())
    }

    /// What `work` makes of each row's number and of that row in each of `tensors`, which have one
    /// shape. This is for a sum, which no sample can check, and it uses every core.
    pub fn every_row<T: Send, const N: usize>(
        &self,
        tensors: [&Tensor; N],
        work: impl Fn(usize, [&[f64]; N]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (rows, columns) = tensors.first().map_or((0, 0), |it| it.shape().rows_and_columns());
        let at_a_time = BATCH_ELEMENTS.div_ceil(columns.max(1));
        let batches = (0..rows).into_par_iter().step_by(at_a_time).map(|first| {
            let end = rows.min(first + at_a_time);
            let read = |tensor: &&Tensor| self.read(tensor, first * columns..end * columns);
            let values = tensors.iter().map(read).collect::<Result<Vec<_>>>()?;
            let row_of =
                |row: usize, tensor: usize| &values[tensor][(row - first) * columns..][..columns];
            Ok((first..end)
                .map(|row| work(row, array::from_fn(|tensor| row_of(row, tensor))))
                .collect())
        });
        Ok(batches.collect::<Result<Vec<Vec<T>>>>()?.into_iter().flatten().collect())
    }

    /// Says what `output` should hold at these places, with one value for each.
    pub fn expect(
        &mut self,
        output: &'static str,
        places: impl Into<Places>,
        values: impl IntoIterator<Item = Expected>,
    ) {
        // Runs that touch are joined, so that they come back from the device in one copy.
        let places = places.into();
        if let Some(run) = self.runs.iter_mut().rfind(|run| run.output == output)
            && let Some(joined) = run.places.joined(places)
        {
            run.places = joined;
            run.expected.extend(values);
        } else {
            self.runs.push(Run { output, places, expected: values.into_iter().collect() });
        }
    }

    pub(super) fn loss(&self) -> Option<f64> {
        let run = self.runs.iter().find(|run| run.output == LOSS)?;
        Some(run.expected.iter().map(|expected| expected.value).sum())
    }

    pub(super) fn compare(&self, outputs: &Tensors) -> Result<Comparison> {
        let (mut largest_error, mut largest_value, mut mismatches) = (0f64, 0f64, BTreeMap::new());
        for Run { output, places, expected } in &self.runs {
            let (tensor, is_main) = (outputs.get(output)?, *output == outputs.0[0].0);
            let values = self.read(tensor, *places)?;
            for (index, (got, &Expected { value, scale })) in
                places.indices().zip(values.into_iter().zip(expected))
            {
                let error = distance(got, value);
                let slack = ARITHMETIC * scale;
                let tolerance = slack + tensor.dtype().rounding(value.abs() + slack);
                // Put this way round, a tolerance that is NaN lets no error pass.
                let is_close = error == 0.0 || error.is_finite() && error <= tolerance;
                if !is_close && !mismatches.contains_key(output) {
                    mismatches.insert(
                        output,
                        if got.is_nan() {
                            poisoned(output, index)
                        } else {
                            format!(
                                "{output}[{index}] is {}, and should be {} ± {tolerance:.1e}",
                                got as f32, value as f32
                            )
                        },
                    );
                }
                if is_main {
                    (largest_error, largest_value) =
                        (largest_error.max(error), largest_value.max(value.abs()));
                }
            }
        }
        let error = largest_error / if largest_value.is_normal() { largest_value } else { 1.0 };
        let in_order = outputs.0.iter().filter_map(|(name, _)| mismatches.get(name));
        let mismatch = match mismatches.is_empty() {
            true => self.find_poison(outputs)?,
            false => Some(in_order.format("; ").to_string()),
        };
        let loss = outputs.optional(LOSS).map(|loss| self.device.download(loss)).transpose()?;
        Ok(Comparison { error, mismatch, loss: loss.map(|loss| loss.values().sum()) })
    }

    /// Looks at every element that was not compared.
    fn find_poison(&self, outputs: &Tensors) -> Result<Option<String>> {
        for (name, tensor) in &outputs.0 {
            let was_compared = |index: usize| {
                self.runs.iter().any(|run| run.output == *name && run.places.contains(index))
            };
            let scan = |first: usize| {
                let end = tensor.elements().min(first + SCAN_ELEMENTS);
                let piece = self.device.download(&tensor.slice(first..end)?)?;
                let mut values = piece.has_nan().then(|| (first..).zip(piece.values()));
                let is_poison =
                    |&(index, value): &(usize, f64)| value.is_nan() && !was_compared(index);
                Ok(values
                    .as_mut()
                    .and_then(|it| it.find(is_poison))
                    .map(|(index, _)| poisoned(name, index)))
            };
            let pieces = (0..tensor.elements()).into_par_iter().step_by(SCAN_ELEMENTS);
            if let Some(found) = pieces.find_map_first(|first| scan(first).transpose()) {
                return found.map(Some);
            }
        }
        Ok(None)
    }
}

fn poisoned(output: &str, index: usize) -> String {
    format!("{output}[{index}] is NaN, or was never written")
}

/// Never NaN itself, which would pass every comparison.
fn distance(got: f64, wanted: f64) -> f64 {
    match (got - wanted).abs() {
        _ if got == wanted || got.is_nan() && wanted.is_nan() => 0.0,
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::DType;

    /// What the checker says of `got`, or of an unwritten output, when it expects `wanted` first.
    fn mismatch(dtype: DType, got: Option<&[f32]>, wanted: &[f64]) -> Option<String> {
        let device = Device::from_env().unwrap();
        let y = match got {
            Some(got) => device.upload(&HostTensor::new(dtype, &[got.len()], got).unwrap()),
            None => device.empty(dtype, &[wanted.len()]),
        };
        let mut reference = Reference::new(&device, StdRng::seed_from_u64(0));
        reference.expect(
            "y",
            0..wanted.len(),
            wanted.iter().map(|&value| Expected::new(value, value.abs())),
        );
        reference.compare(&Tensors(vec![("y", y.unwrap())])).unwrap().mismatch
    }

    #[test]
    fn nan_and_unwritten_outputs_are_rejected_in_every_type() {
        for dtype in DType::FLOATS {
            assert_eq!(
                mismatch(dtype, Some(&[1.0, f32::NAN]), &[1.0, 2.0]),
                Some(poisoned("y", 1))
            );
            assert_eq!(mismatch(dtype, None, &[0.0, 0.0]), Some(poisoned("y", 0)));
        }
    }

    #[test]
    fn zeros_are_rejected_however_small_the_right_values() {
        let long_softmax = vec![1.0 / 262_144.0; 262_144];
        for dtype in DType::FLOATS {
            assert!(mismatch(dtype, Some(&vec![0.0; 262_144]), &long_softmax).is_some(), "{dtype}");
        }
    }

    #[test]
    fn poison_outside_the_sample_is_found() {
        assert_eq!(
            mismatch(DType::F32, Some(&[1.0, 2.0, f32::NAN]), &[1.0]),
            Some(poisoned("y", 2))
        );
    }

    #[test]
    fn one_rounding_passes_and_the_next_value_does_not() {
        assert_eq!(mismatch(DType::Bf16, Some(&[1.0]), &[1.003]), None);
        assert!(mismatch(DType::Bf16, Some(&[1.0078125]), &[1.003]).is_some());
        assert_eq!(mismatch(DType::F32, Some(&[1.000009]), &[1.0]), None);
        assert!(mismatch(DType::F32, Some(&[1.00002]), &[1.0]).is_some());
    }

    #[test]
    fn nan_and_infinity_pass_only_where_expected() {
        assert_eq!(
            mismatch(DType::F32, Some(&[f32::NAN, f32::INFINITY]), &[f64::NAN, f64::INFINITY]),
            None
        );
        assert!(mismatch(DType::F32, Some(&[1.0]), &[f64::NAN]).is_some());
        assert!(mismatch(DType::F32, Some(&[1.0]), &[f64::INFINITY]).is_some());
    }

    #[test]
    fn a_sample_has_both_ends() {
        let device = Device::from_env().unwrap();
        let sample = Reference::new(&device, StdRng::seed_from_u64(0)).sample(1 << 20, 1 << 20);
        assert_eq!((sample.first(), sample.last()), (Some(&0), Some(&((1 << 20) - 1))));
        assert!(sample.len() <= 6);
    }
}

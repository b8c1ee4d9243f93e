//! Group norm in f64, written to be obviously right.

use kernel_days::{
    Result, Tensor,
    course::{Expected, Reference},
};

use crate::GroupNorm;

/// An f32 mean is a few roundings off, whatever the spread. Against the checker's 1e-5, this share
/// of the mean allows for about four.
const MEAN_SLACK: f64 = 0.05;

pub(crate) fn forward(norm: &GroupNorm, x: &Tensor, reference: &mut Reference) -> Result<()> {
    let sizes = norm.sizes(x)?;
    let (size, channels) = (sizes.group(), sizes.channels);
    for group in reference.sample(sizes.samples * sizes.groups, size) {
        let first_channel = group % sizes.groups * channels;
        let parameter = |tensor: Option<&Tensor>, absent: f64| match tensor {
            Some(tensor) => reference.read(tensor, first_channel..first_channel + channels),
            None => Ok(vec![absent; channels]),
        };
        let (weight, bias) = (parameter(norm.weight, 1.0)?, parameter(norm.bias, 0.0)?);
        let x = reference.read(x, group * size..(group + 1) * size)?;

        // ANCHOR: reference
        let count = size.max(1) as f64;
        let mean = x.iter().sum::<f64>() / count;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        let rstd = 1.0 / (variance + f64::from(norm.eps)).sqrt();
        let y = |i: usize| (x[i] - mean) * rstd * weight[i / sizes.pixels] + bias[i / sizes.pixels];
        // ANCHOR_END: reference

        let slack = 1.0 + MEAN_SLACK * mean.abs() * rstd;
        let scale = |i: usize| {
            let channel = i / sizes.pixels;
            ((x[i] - mean).abs() * rstd + slack) * weight[channel].abs() + bias[channel].abs()
        };
        reference.expect("y", group * size, (0..size).map(|i| Expected::new(y(i), scale(i))));
        reference.expect(
            "mean",
            group,
            [Expected::new(mean, variance.sqrt() + MEAN_SLACK * mean.abs())],
        );
        reference.expect("rstd", group, [Expected::new(rstd, rstd * slack)]);
    }
    Ok(())
}

//! Attention as the course's command line, checker and benchmarks call it.
//!
//! It runs the forward pass, and given `dout` the backward pass too. A backward case has the
//! forward pass's results among its inputs, as `saved_out` and `saved_lse`.

use course::{Case, Limit, Operator, Reference, Spec, Step, Tensors};
use kernel_days::{DType, Device, Error, Heads, Result, Shape, args, device::Product, require};

use super::{
    cases::{DECODE, PADDING},
    ladder::LADDER,
    reference,
};
use crate::{Attention, Gradients, job::Sizes, kernels::FOLDER};

/// As in `peers/timing.py`.
const PAUSE_CYCLES: i64 = 2_000_000;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Let the last query see all the keys, and each before it one fewer
    #[arg(long)]
    causal: bool,
    /// What the dot products are multiplied by [default: 1 / sqrt(width)]
    #[arg(long, allow_hyphen_values = true)]
    scale: Option<f32>,
}

impl Options {
    fn attention<'a>(&self, inputs: &'a Tensors) -> Result<Attention<'a>> {
        let attention = Attention::new(inputs.get("q")?, inputs.get("k")?, inputs.get("v")?);
        Ok(attention
            .causal(self.causal)
            .scale(self.scale)
            .key_lengths(inputs.optional("key_lengths")))
    }

    /// The pairs of a query and a key that the mask leaves in a head.
    fn pairs(&self, Sizes { queries, keys, .. }: Sizes) -> usize {
        let square = queries.min(keys);
        if self.causal {
            square * (keys - square) + square * (square + 1) / 2
        } else {
            queries * keys
        }
    }
}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        let shape = Shape::new(&case.shape)?;
        let [batch, heads, key_heads, queries, keys, width] = shape[..] else {
            let axes = "batch x heads x key heads x queries x keys x width";
            return Err(Error::Input(format!("the shape must be {axes}, and not {shape}")));
        };
        let sizes = Sizes { batch, heads, key_heads, queries, keys, width };
        let inputs = [
            Some(Spec::new("q", case.dtype, &sizes.of_q()).values(case.mean, case.spread)),
            Some(Spec::new("k", case.dtype, &sizes.of_k()).values(case.mean, case.spread)),
            Some(Spec::new("v", case.dtype, &sizes.of_k()).values(case.mean, 1.0)),
            case.has(PADDING)
                .then(|| Spec::new("key_lengths", DType::I32, &[batch]).classes(keys + 1)),
            case.is_backward().then(|| Spec::new("dout", case.dtype, &sizes.of_q())),
        ];
        Ok(inputs.into_iter().flatten().collect())
    }

    fn prepare(&self, device: &Device, inputs: &mut Tensors) -> Result<()> {
        let Some(dout) = inputs.optional("dout") else { return Ok(()) };
        let mut out = device.empty(dout.dtype(), dout.shape())?;
        let mut lse = device.empty(DType::F32, dout.shape().leading())?;
        self.attention(inputs)?.forward(device, &mut out, &mut lse)?;
        inputs.add("saved_out", out);
        inputs.add("saved_lse", lse);
        Ok(())
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let (sizes, dtype) = (self.attention(inputs)?.sizes()?, inputs.get("q")?.dtype());
        let (of_q, of_k, mut outputs) = (sizes.of_q(), sizes.of_k(), Vec::new());
        if inputs.optional("saved_out").is_none() {
            outputs
                .extend([Spec::new("out", dtype, &of_q), Spec::new("lse", DType::F32, &of_q[..3])]);
        }
        if let Some(dout) = inputs.optional("dout") {
            dout.require("dout", dtype, &of_q)?;
            let gradients = [("dq", of_q), ("dk", of_k), ("dv", of_k)];
            outputs.extend(gradients.map(|(name, shape)| Spec::new(name, dtype, &shape)));
        }
        Ok(outputs)
    }

    fn vet(&self, device: &Device, inputs: &Tensors) -> Result<()> {
        let Some(lengths) = inputs.optional("key_lengths") else { return Ok(()) };
        let keys = self.attention(inputs)?.sizes()?.keys;
        for (sample, length) in device.download(lengths)?.values().enumerate() {
            require!(
                (0.0..=keys as f64).contains(&length),
                "key_lengths[{sample}] is {length}, and must be from 0 to the {keys} keys of k"
            );
        }
        Ok(())
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let (attention, (forward, backward)) = (self.attention(inputs)?, LADDER.launch_of(step)?);
        let [out, lse, dq, dk, dv] = outputs.optional_mut(["out", "lse", "dq", "dk", "dv"]);
        let (out, lse) = match out.zip(lse) {
            Some((out, lse)) => {
                attention.forward_with(forward, device, (&mut *out).into(), lse)?;
                (&*out, &*lse)
            }
            None => (inputs.get("saved_out")?, inputs.get("saved_lse")?),
        };
        let [Some(dq), Some(dk), Some(dv)] = [dq, dk, dv].map(|it| it.map(Heads::from)) else {
            return Ok(());
        };
        let [out, dout] = [out, inputs.get("dout")?].map(Heads::from);
        attention.backward_with(backward, device, [&out, &dout], lse, Gradients { dq, dk, dv })
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        reference::expect(&self.attention(inputs)?, inputs, reference)
    }

    /// One product, near to a cube, with as many operations: those of two products for the forward
    /// pass and five for the backward, on the pairs that the mask leaves.
    fn limit(&self, _: &Device, inputs: &Tensors) -> Result<Option<Limit>> {
        let (sizes, dtype) = (self.attention(inputs)?.sizes()?, inputs.get("q")?.dtype());
        let products = if inputs.optional("dout").is_some() { 5 } else { 2 };
        let factors = [products, sizes.batch, sizes.heads, self.pairs(sizes), sizes.width];
        let multiplications = factors.into_iter().fold(1, usize::saturating_mul);
        if sizes.queries <= 1 {
            return Ok(None);
        }
        let side = ((multiplications as f64).cbrt() as usize).max(1).next_multiple_of(256);
        let k = (multiplications / side / side).next_multiple_of(8);
        let tensors = [("a", [side, k]), ("b", [side, k]), ("c", [side, side])];
        let tensors = tensors.map(|(name, shape)| Spec::new(name, dtype, &shape));
        let limit =
            Limit::new(multiplications.saturating_mul(2), tensors.into(), |device, tensors| {
                let [a, b, c] = tensors.get_mut(["a", "b", "c"])?;
                Product::new(a.into(), b.into(), c.into())?.by_library(device)
            });
        Ok(Some(limit.after_pauses(|device| {
            device
                .launch(&FOLDER.file("pause.cu").kernel("pause_for").on(1, 1), args![PAUSE_CYCLES])
        })))
    }

    fn describe(&self, case: Case) -> Case {
        let is_decoding = case.variant == "forward" && case.shape.get(3) == Some(&1);
        let case = if is_decoding { case.pass(DECODE, "") } else { case };
        case.form(if self.causal { "--causal" } else { "" })
    }
}

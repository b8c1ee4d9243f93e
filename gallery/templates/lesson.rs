//! The day as the course runs it: its steps, its cases and its reference.

use course::{Case, Day, Expected, Ladder, Operator, Reference, Spec, Step, Suite, Tensors};
use kernel_days::{DType::Bf16, Device, Result, Tensor};

use crate::square::{FOLDER, THREAD_PER_ELEMENT, square, thread_per_element};

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day = Day::new::<Options, _>(&FOLDER, "Squares", &LADDER, suite).reads(&["x"], &[]);

type Launcher = fn(&Device, &Tensor, &mut Tensor) -> Result<()>;

const LADDER: Ladder<Launcher> = Ladder {
    steps: &[Step::new(THREAD_PER_ELEMENT, "a thread an element").launch(thread_per_element)],
    best: square,
};

fn suite() -> Suite {
    let case = |shape: &[usize]| Case::new("forward", Bf16, shape);
    Suite::new(case(&[4096]), case(&[1 << 28]))
        .awkward([case(&[0]), case(&[]), case(&[3, 333]), case(&[257]).offsets(1, 0)])
        .without_peers()
}

#[derive(clap::Args)]
struct Options {}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new("x", case.dtype, &case.shape)])
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let x = inputs.get("x")?;
        Ok(vec![Spec::new("y", x.dtype(), x.shape())])
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let [y] = outputs.get_mut(["y"])?;
        LADDER.launch_of(step)?(device, inputs.get("x")?, y)
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        let x = inputs.get("x")?;
        for index in reference.sample(x.elements(), 1) {
            let y = reference.read(x, index..index + 1)?[0].powi(2);
            reference.expect("y", index..index + 1, [Expected::new(y, y)]);
        }
        Ok(())
    }
}

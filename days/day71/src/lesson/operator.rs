//! The divergence as the course's command line, checker and benchmarks call it.

use course::{
    Case, Evidence, IGNORED_ROWS, Leeway, Miss, Operator, Reference, Spec, Step, Tensors,
};
use kernel_days::{DType, Device, Reduction, Result, require};
use ops::{IGNORE_INDEX, Weights};

use super::{cases, ladder::LADDER, reference, weakness};
use crate::Jsd;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Options {
    /// The teacher's share of the mixture. 0 means KL(teacher || student), and 1 the reverse
    #[arg(long, default_value_t = 0.5)]
    beta: f32,
    /// The label of the rows that do not count
    #[arg(long, value_name = "LABEL", default_value_t = IGNORE_INDEX)]
    ignore_index: i64,
    /// Take logits instead of log-probabilities
    #[arg(long)]
    from_logits: bool,
    /// What logits are divided by
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f32,
}

impl Options {
    fn jsd<'a>(&self, inputs: &'a Tensors) -> Jsd<'a> {
        let Self { beta, ignore_index, from_logits, temperature } = *self;
        let (labels, dloss) = (inputs.optional("labels"), inputs.optional("dloss"));
        let weights = Weights { labels, ignore_index, reduction: Reduction::Mean, dloss };
        Jsd { beta, temperature: from_logits.then_some(temperature), weights }
    }
}

impl Operator for Options {
    /// The teacher is the student plus noise, whose size is the case's spread.
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        // Less this, the student's exponentials sum to about 1.
        let log_sum = (case.shape.last().map_or(1, |&columns| columns.max(1)) as f32).ln() + 0.5;
        let mean = case.mean - if self.from_logits { 0.0 } else { log_sum };
        let zeros = if case.has(cases::ZEROS) { 0.1 } else { 0.0 };
        let like = |name| Spec::new(name, case.dtype, &case.shape).holes(zeros, f64::NEG_INFINITY);
        let pair = [like("student").values(mean, 1.0), like("teacher").near_previous(case.spread)];
        let labels = case.has(IGNORED_ROWS).then(|| Spec::labels(case, self.ignore_index));
        Ok(pair.into_iter().chain(labels).chain(Spec::dloss(case, Reduction::Mean)).collect())
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        require!(self.from_logits || self.temperature == 1.0, "a temperature needs --from-logits");
        self.jsd(inputs).require_valid()?;
        let student = inputs.get("student")?;
        let dstudent = Spec::new("dstudent", student.dtype(), student.shape());
        Ok(vec![Spec::new("loss", DType::F32, &[]), dstudent])
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let pair = [inputs.get("student")?.into(), inputs.get("teacher")?.into()];
        let [loss, dstudent] = outputs.get_mut(["loss", "dstudent"])?;
        self.jsd(inputs).run(LADDER.launch_of(step)?, device, pair, loss, Some(dstudent.into()))
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        let pair = [inputs.get("student")?, inputs.get("teacher")?];
        reference::expect(&self.jsd(inputs), pair, reference)
    }

    fn describe(&self, case: Case) -> Case {
        if self.from_logits { cases::from_logits(case) } else { case }
    }

    fn leeway(&self, miss: Miss, evidence: &Evidence) -> Result<Leeway> {
        weakness::leeway(&self.jsd(evidence.inputs), miss, evidence)
    }
}

//! The inputs that a day is checked and timed on.

use std::fmt;

use itertools::Itertools;
use kernel_days::DType;

use super::Dice;

const BACKWARD: &str = "backward";

/// A job for an operator, on seeded random data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Case {
    /// Which pass, such as `forward`, `backward` or `loss-grad`.
    pub variant: &'static str,
    /// The type of the main input.
    pub dtype: DType,
    /// The shape of the main input.
    pub shape: Vec<usize>,
    /// The main input's mean.
    pub mean: f32,
    /// How far its values, or whatever the day says, spread: usually 1.
    pub spread: f32,
    pub(crate) extras: Vec<String>,
    implied: &'static str,
    pub form: String,
    pub flags: String,
    pub(crate) input_offset: usize,
    pub(crate) output_offset: usize,
}

impl Case {
    /// A case with the operator's default options, aligned buffers and data around 0.
    pub fn new(variant: &'static str, dtype: DType, shape: &[usize]) -> Self {
        let shape = shape.to_vec();
        Self {
            variant,
            dtype,
            shape,
            mean: 0.0,
            spread: 1.0,
            extras: Vec::new(),
            implied: "",
            form: String::new(),
            flags: String::new(),
            input_offset: 0,
            output_offset: 0,
        }
    }

    /// Options that make it another form of the operator. Their last words go in front of the
    /// variant: `--layout nhwc --silu` names a case `nhwc-silu-forward`.
    pub fn form(self, form: impl Into<String>) -> Self {
        Self { form: form.into(), ..self }
    }

    /// Another pass, which takes these options. Its name says it all, so they are not shown.
    pub fn pass(self, variant: &'static str, implied: &'static str) -> Self {
        Self { variant, implied, ..self }
    }

    /// The operator's other options, as on the command line: `--groups 2`.
    pub fn flags(self, flags: impl Into<String>) -> Self {
        Self { flags: flags.into(), ..self }
    }

    /// Starts each input and each output this many elements past an aligned address.
    pub fn offsets(self, input_offset: usize, output_offset: usize) -> Self {
        Self { input_offset, output_offset, ..self }
    }

    /// Moves the main input's data to around `mean`.
    pub fn around(self, mean: f32) -> Self {
        Self { mean, ..self }
    }

    /// Sets [`Self::spread`](#structfield.spread).
    pub fn spread(self, spread: f32) -> Self {
        Self { spread, ..self }
    }

    /// Asks the day for something more in the inputs, in its own words: `ignored rows`.
    pub fn with(mut self, extra: &'static str) -> Self {
        self.extras.push(extra.into());
        self
    }

    /// Whether [`Self::with`] asked for this.
    pub fn has(&self, extra: &str) -> bool {
        self.extras.iter().any(|own| own == extra)
    }

    /// Whether it is a backward pass.
    pub fn is_backward(&self) -> bool {
        self.variant.starts_with(BACKWARD)
    }

    /// Its form and variant, as in `log-forward`.
    pub fn kind(&self) -> String {
        let words = self.form.split("--").filter_map(|option| option.split_whitespace().last());
        words.chain([self.variant]).join("-")
    }

    pub fn options(&self) -> impl Iterator<Item = &str> {
        [self.implied, &self.form, &self.flags].into_iter().flat_map(str::split_whitespace)
    }
}

/// As in `forward/bf16/8x512x128x128`, followed by whatever is unusual.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = if self.shape.is_empty() { "scalar" } else { &self.shape.iter().join("x") };
        write!(f, "{}/{}/{shape}", self.kind(), self.dtype)?;
        if !self.flags.is_empty() {
            write!(f, " {}", self.flags)?;
        }
        if self.mean != 0.0 {
            write!(f, " around {}", self.mean)?;
        }
        if self.spread != 1.0 {
            write!(f, " spread {}", self.spread)?;
        }
        if !self.extras.is_empty() {
            write!(f, " with {}", self.extras.join(" and "))?;
        }
        if (self.input_offset, self.output_offset) != (0, 0) {
            write!(f, " offset by {} and {}", self.input_offset, self.output_offset)?;
        }
        Ok(())
    }
}

/// Cases that differ in one quantity, for a line plot.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    pub axis: &'static str,
    pub points: Vec<(f64, Case)>,
}

impl Sweep {
    /// `axis` names the quantity, and each point gives its value, above 0, and its case.
    pub fn new(axis: &'static str, points: impl IntoIterator<Item = (f64, Case)>) -> Self {
        Self { axis, points: points.into_iter().collect() }
    }
}

/// All the cases of a day.
#[derive(Clone, Debug)]
pub struct Suite {
    pub small: Case,
    pub headline: Vec<Case>,
    pub awkward: Vec<Case>,
    /// In how many types `awkward` has each case.
    pub(super) awkward_types: usize,
    pub contests: Vec<(&'static str, Vec<Case>)>,
    pub memory_plots: Vec<Case>,
    pub speed: Sweep,
    pub error: Sweep,
    pub roofline: Vec<Case>,
    pub trade_off: Vec<(&'static str, Vec<Case>)>,
    pub shrinking_axis: usize,
    /// Draws a case for `gallery bench --sweep`.
    pub plausible: Option<fn(&mut Dice) -> Case>,
    pub has_peers: bool,
}

impl Suite {
    /// The ladder runs on `small` on the simulator, and on `large` on a GPU.
    pub fn new(small: Case, large: Case) -> Self {
        let (awkward, contests, memory_plots, speed, error, roofline, trade_off) =
            Default::default();
        let (headline, has_peers) = (vec![large], true);
        Self {
            small,
            headline,
            awkward,
            awkward_types: DType::FLOATS.len(),
            contests,
            memory_plots,
            speed,
            error,
            roofline,
            trade_off,
            shrinking_axis: 0,
            plausible: None,
            has_peers,
        }
    }

    /// More cases on which every step is timed.
    pub fn headline(mut self, cases: impl IntoIterator<Item = Case>) -> Self {
        self.headline.extend(cases);
        self
    }

    /// Small cases that try to break every step. Each is run in all three float types.
    pub fn awkward(mut self, cases: impl IntoIterator<Item = Case>) -> Self {
        let in_each_type = cases.into_iter().cartesian_product(DType::FLOATS);
        self.awkward.extend(in_each_type.map(|(case, dtype)| Case { dtype, ..case }));
        self
    }

    /// In place of [`Self::awkward`], for a day that lacks the 16-bit types: each case is run in
    /// its own type alone.
    pub fn awkward_as_given(self, cases: impl IntoIterator<Item = Case>) -> Self {
        Self { awkward: cases.into_iter().collect(), awkward_types: 1, ..self }
    }

    /// Cases on which `best` and the peers are timed, for a table and a plot of this name.
    pub fn contest(mut self, name: &'static str, cases: impl IntoIterator<Item = Case>) -> Self {
        self.contests.push((name, cases.into_iter().collect()));
        self
    }

    /// The same, for a line plot.
    pub fn speed_sweep(self, speed: Sweep) -> Self {
        Self { speed, ..self }
    }

    /// Timed cases whose peak memory is plotted too.
    pub fn memory_plots(self, cases: impl IntoIterator<Item = Case>) -> Self {
        Self { memory_plots: cases.into_iter().collect(), ..self }
    }

    /// Cases on which every step's error is recorded.
    pub fn error_sweep(self, error: Sweep) -> Self {
        Self { error, ..self }
    }

    /// Cases for a roofline plot of `best` and the limit, from the fewest operations a byte up.
    pub fn roofline(self, cases: impl IntoIterator<Item = Case>) -> Self {
        Self { roofline: cases.into_iter().collect(), ..self }
    }

    /// Settings of the large case, from the least memory up, as a line in a plot of `best`'s time
    /// against its peak memory.
    pub fn trade_off(mut self, label: &'static str, cases: impl IntoIterator<Item = Case>) -> Self {
        self.trade_off.push((label, cases.into_iter().collect()));
        self
    }

    /// The axis that is halved when a GPU has no room for a timed case, if not the first.
    pub fn shrinks_along(self, shrinking_axis: usize) -> Self {
        Self { shrinking_axis, ..self }
    }

    /// Sets [`Self::plausible`](#structfield.plausible).
    pub fn plausible(self, draw: fn(&mut Dice) -> Case) -> Self {
        Self { plausible: Some(draw), ..self }
    }

    /// Says that the limit is the only yardstick.
    pub fn without_peers(self) -> Self {
        Self { has_peers: false, ..self }
    }

    /// Every case that is timed, once, beginning with the headline cases.
    pub fn timed(&self) -> impl Iterator<Item = &Case> {
        let trade_off = self.trade_off.iter().flat_map(|(_, cases)| cases);
        self.contested().chain(&self.roofline).chain(trade_off).unique_by(ToString::to_string)
    }

    /// Those on which the peers are timed too.
    pub(crate) fn for_peers(&self) -> impl Iterator<Item = &Case> {
        self.contested().filter(|_| self.has_peers).unique_by(ToString::to_string)
    }

    fn contested(&self) -> impl Iterator<Item = &Case> {
        let contests = self.contests.iter().flat_map(|(_, cases)| cases);
        let sweep = self.speed.points.iter().map(|(_, case)| case);
        self.headline.iter().chain(contests).chain(sweep)
    }

    /// The first timed case of the same form and pass.
    pub(crate) fn timed_like(&self, case: &Case) -> Option<&Case> {
        self.timed().find(|other| other.kind() == case.kind())
    }

    /// The small case, and then the same in each other form and pass that the headline cases have.
    pub(crate) fn small_of_each_kind(&self) -> impl Iterator<Item = Case> {
        let like = |case| self.small_like(case);
        [&self.small].into_iter().chain(&self.headline).unique_by(|case| case.kind()).map(like)
    }

    /// The small case in the form and pass of another.
    pub fn small_like(&self, Case { variant, implied, form, .. }: &Case) -> Case {
        self.small.clone().pass(variant, implied).form(form)
    }

    /// The small case's backward pass, if the day has one.
    pub fn small_backward(&self) -> Option<Case> {
        let backward = Case { variant: BACKWARD, ..self.small.clone() };
        self.timed().any(Case::is_backward).then_some(backward)
    }
}

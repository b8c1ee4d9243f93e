//! What a day tells the library about itself, and the checks that it gets in return.
//!
//! A day implements [`Operator`], lists its [`Step`]s and [`Case`]s, and gathers them in a [`Day`].

mod apply;
mod budget;
mod case;
mod checker;
mod comparison;
mod day;
mod exercise;
mod extra;
mod inputs;
mod limit;
mod operator;
mod places;
mod rehearsal;
mod sample;
mod step;
mod trial;
mod weakness;

pub use crate::error::{if_unsupported, unsupported};
pub use case::{Case, Suite, Sweep};
pub use checker::{Expected, LOG_SLACK, Reference, UNDERFLOW};
pub use day::Day;
pub(crate) use exercise::Exercise;
pub use extra::Extra;
pub use inputs::{MASKED_ENDS, PEAKS, Spec};
pub use limit::Limit;
pub use operator::{Operator, Tensors};
pub use places::Places;
pub(crate) use sample::{Observed, Sample};
pub use step::{BEST, Step};
pub(crate) use trial::Trial;
pub use trial::Verdict;
pub use weakness::{Evidence, Leeway, Miss};

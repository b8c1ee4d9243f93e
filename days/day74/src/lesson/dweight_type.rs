//! The values of `--dweight-dtype`: those of `--dtype`, however they are spelt, and one more.

use clap::{ValueEnum, builder::PossibleValue};
use kernel_days::DType;

#[derive(Clone, Copy)]
pub(crate) enum DweightType {
    Named(DType),
    Weight,
}

impl ValueEnum for DweightType {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Named(DType::F32), Self::Named(DType::F16), Self::Named(DType::Bf16), Self::Weight]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Named(dtype) => dtype.to_possible_value(),
            Self::Weight => Some(PossibleValue::new("weight").help("The weight's own type")),
        }
    }
}

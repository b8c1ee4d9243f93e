//! `dayNN apply`: the operator on the user's own file.

use std::path::PathBuf;

use itertools::Itertools;

use crate::{
    Error, Result,
    cli::{DeviceOptions, Outcome, device_name, say},
    course::{Day, Operator},
    files::{self, Format},
    require,
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    /// A .safetensors, .npz or .npy file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, in any of those formats
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A step's name or number
    #[arg(long, default_value = "best")]
    step: String,
    #[command(flatten)]
    device: DeviceOptions,
}

pub(super) fn run(day: &Day, operator: &dyn Operator, options: &Options) -> Result<Outcome> {
    let Options { input, output, .. } = options;
    let step = day.step(&options.step)?;
    Format::of(output)?;
    let same_file = input
        .canonicalize()
        .is_ok_and(|input| output.canonicalize().is_ok_and(|output| input == output));
    require!(
        !same_file,
        "the output would replace the input, {}: choose another name",
        input.display()
    );

    let contents = files::read(input, day.reads.required, day.reads.optional)?;
    let used = contents.tensors.keys().join(", ");
    let device = options.device.open()?;
    let outputs =
        day.apply(&device, operator, step, contents.tensors).map_err(|error| match error {
            Error::Unsupported(reason) => {
                Error::Unsupported(format!("{} cannot take this input: {reason}", step.name))
            }
            other => other,
        })?;
    for notice in contents.notices.into_iter().chain(files::write(output, &outputs)?) {
        tell!("note: {notice}");
    }
    say!(
        "Ran {} on {used} on the {}, and wrote {}",
        step.name,
        device_name(&device),
        output.display()
    );
    Ok(Outcome::Passed)
}

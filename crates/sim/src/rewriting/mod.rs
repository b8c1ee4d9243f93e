//! Compiles device code so that it gives a GPU's results where the host's compiler would give others.
//!
//! Each kind of difference has a module that finds its places in the syntax, and a header in
//! `cpp/language` with the helpers that are put in there. No line moves.

mod brackets;
mod callee_order;
mod clamping;
mod constants;
mod declarations;
mod effects;
mod fallback;
mod nans;
mod ordered;
mod parameters;
mod parsed;
mod sequencing;

use std::{fs, path::Path, process::Command};

use base::{Error, Result};
use itertools::Itertools;

use crate::{
    compiler::{Code, Compiler, Product},
    user_text::UserText,
};
use parsed::{Parsed, Pass, Place};

/// What a library depends on, beside the headers.
pub(crate) const SOURCES: &str = concat!(
    include_str!("mod.rs"),
    include_str!("brackets.rs"),
    include_str!("callee_order.rs"),
    include_str!("clamping.rs"),
    include_str!("constants.rs"),
    include_str!("declarations.rs"),
    include_str!("effects.rs"),
    include_str!("fallback.rs"),
    include_str!("nans.rs"),
    include_str!("ordered.rs"),
    include_str!("parameters.rs"),
    include_str!("parsed.rs"),
    include_str!("sequencing.rs"),
);
/// What stands for the `__device__` of a lambda, where the compiler takes no attribute.
pub const DEVICE_LAMBDA: &str = "/*__device__*/";

const STOP_AT_THE_REST: &str = "-fsanitize=float-cast-overflow,shift-exponent";
const WARN: &str = "-Wno-error -Wfloat-conversion";
const WARN_BY_GCC: &str = "-fno-diagnostics-show-caret -fdiagnostics-column-unit=byte";
const WARN_BY_CLANG: &str = "-fno-caret-diagnostics";

/// A preprocessed file with device code.
pub struct DeviceSource<'a> {
    pub text: &'a [u8],
    /// How the names of the simulator's own headers begin.
    pub ours: &'a Path,
    /// Whether functions that are neither `__device__` nor `__global__` are to be left alone.
    pub has_host_code: bool,
    pub code: Code,
}

impl Compiler {
    /// The object file of `source`, which is written to `path` for `command` to compile.
    pub fn compile_for_device(
        &self,
        source: &DeviceSource,
        path: &Path,
        command: impl Fn() -> Command,
    ) -> Result<Product> {
        let object = path.with_extension("o");
        let compile = |text: &[u8], flags: &str| {
            fs::write(path, text).map_err(Error::io(path))?;
            let flags = flags.split_whitespace().chain([STOP_AT_THE_REST, "-c"]);
            self.run(command().args(flags).arg(path), &object)
        };
        let warn = format!("{WARN} {}", if self.is_clang() { WARN_BY_CLANG } else { WARN_BY_GCC });
        // The edited text with its object and its warnings, or else the errors of `text` itself.
        let mend = |text: &[u8], passes: &[Pass]| {
            let edited = source.edit(text, passes, &best)?;
            if let (Some(object), log) = compile(&edited, &warn)? {
                return Ok(Ok((edited, object, log)));
            }
            // Messages must be about what the user wrote, and it may be only our edits that fail.
            if let (None, log) = compile(text, "-w")? {
                return Ok(Err(log));
            }
            let edited = source.edit(text, passes, &|parsed, places| {
                fallback::with_what_compiles(parsed, places, &|it| {
                    let (object, log) = compile(&parsed.user.with(it), "-w")?;
                    Ok(object.is_none().then_some(log))
                })
            })?;
            let (object, log) = compile(&edited, &warn)?;
            Ok::<_, Error>(object.map(|it| (edited, it, log.clone())).ok_or(log))
        };
        let order = |it: &Parsed| sequencing::operands(it, self.is_clang());
        let passes: [Pass; 4] =
            [&brackets::false_casts, &nans::results, &clamping::casts_and_shifts, &order];
        let (edited, object, log) = match mend(source.text, &passes)? {
            Ok(mended) => mended,
            Err(log) => return Ok(Err(log)),
        };
        let places = log.lines().filter_map(clamping::place_of_conversion).collect_vec();
        let conversions: Pass = &|it| clamping::conversions(it, &places);
        if places.is_empty() || source.edit(&edited, &[conversions], &best)? == edited {
            return Ok(Ok(object));
        }
        Ok(mend(&edited, &[conversions])?.map(|(_, object, _)| object))
    }
}

/// Gives the user's text with a form for each of its places.
type Choice<'a> = &'a dyn Fn(&Parsed, &[Place]) -> Result<Vec<u8>>;

fn best(parsed: &Parsed, places: &[Place]) -> Result<Vec<u8>> {
    Ok(parsed.with(places.iter().map(|forms| &forms[0])))
}

impl DeviceSource<'_> {
    fn edit(&self, text: &[u8], passes: &[Pass], choice: Choice) -> Result<Vec<u8>> {
        let user = UserText::of(text, self.ours);
        let edit = |text: Vec<u8>, pass: &Pass| {
            Parsed::read(self, &user, &text, |parsed| choice(parsed, &pass(parsed)))
        };
        Ok(user.with(&passes.iter().try_fold(user.text.clone(), edit)?))
    }
}

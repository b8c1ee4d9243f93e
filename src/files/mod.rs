//! Users' tensor files, and writing any file without risk to the one it replaces.

mod numpy;
mod safetensors;

use std::{collections::BTreeMap, fmt::Display, fs, io::Write, path::Path};

use itertools::Itertools;

use crate::{DType, Error, HostTensor, Result, require};

/// Tensors by name.
pub type HostTensors = BTreeMap<String, HostTensor>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Safetensors,
    Npz,
    Npy,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("safetensors") => Ok(Self::Safetensors),
            Some("npz") => Ok(Self::Npz),
            Some("npy") => Ok(Self::Npy),
            _ => Err(Error::Input(format!(
                "{}: the name must end in .safetensors, .npz or .npy",
                path.display()
            ))),
        }
    }
}

/// What was read from a file.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) tensors: HostTensors,
    /// Of everything in the file, wanted or not.
    names: Vec<String>,
    /// What the user should know of conversions.
    pub(crate) notices: Vec<String>,
}

impl Contents {
    fn insert_f64(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl Iterator<Item = f64>,
    ) -> Result<(), Problem> {
        let narrowed: Vec<f32> = values.map(|value| value as f32).collect();
        self.notices.push(format!("{name} is float64, and was rounded to f32"));
        self.tensors.insert(name.into(), HostTensor::new(DType::F32, shape, &narrowed)?);
        Ok(())
    }

    /// Labels come in many widths, and i64 holds them all.
    fn insert_integers<T: Copy + TryInto<i64> + Display>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<(), Problem> {
        let widen = |&value: &T| {
            value.try_into().map_err(|_| format!("{name} holds {value}, which is too large"))
        };
        let widened: Vec<i64> = values.iter().map(widen).try_collect()?;
        self.tensors.insert(name.into(), HostTensor::from_elements(shape, &widened)?);
        Ok(())
    }
}

/// What is wrong with a file, before its name is put in front.
type Problem = Box<dyn std::error::Error>;

fn unusable_type(name: &str, stored: &str) -> Problem {
    format!("{name} holds {stored}: save it as float32, float16, bfloat16 or float64, or labels as integers").into()
}

/// Reads the named tensors and ignores any others. A `.npy` file holds the first required one.
pub(crate) fn read(path: &Path, required: &[&str], optional: &[&str]) -> Result<Contents> {
    let format = Format::of(path)?;
    let bytes = fs::read(path).map_err(Error::io(path))?;
    let wanted = [required, optional].concat();
    let contents = match format {
        Format::Safetensors => safetensors::read(&bytes, &wanted),
        Format::Npz => numpy::read_npz(&bytes, &wanted),
        Format::Npy => numpy::read_npy(&bytes, wanted.first().unwrap_or(&"")),
    }
    .map_err(|problem| Error::Input(format!("{}: {problem}", path.display())))?;
    for name in required {
        let found = if contents.names.is_empty() {
            "nothing".into()
        } else {
            contents.names.iter().sorted().join(", ")
        };
        require!(
            contents.tensors.contains_key(*name),
            "{} has no tensor named {name}; it holds {found}",
            path.display()
        );
    }
    Ok(contents)
}

/// Writes `tensors`, and gives notices for the user. A `.npy` file takes only the first.
pub(crate) fn write(path: &Path, tensors: &[(&str, HostTensor)]) -> Result<Vec<String>> {
    let format = Format::of(path)?;
    let mut notices = Vec::new();
    let (kept, dropped) =
        tensors.split_at(if format == Format::Npy { tensors.len().min(1) } else { tensors.len() });
    if !dropped.is_empty() {
        let names = dropped.iter().map(|(name, _)| name).join(", ");
        notices.push(format!(
            "a .npy file holds one tensor; use .npz or .safetensors to get {names} too"
        ));
    }
    if format != Format::Safetensors {
        let widened = kept.iter().filter(|(_, tensor)| tensor.dtype() == DType::Bf16);
        notices.extend(
            widened.map(|(name, _)| {
                format!("NumPy has no bfloat16, so {name} was widened to float32")
            }),
        );
    }
    let bytes = match (format, kept) {
        (Format::Safetensors, _) => safetensors::write(kept),
        (Format::Npy, [(_, only)]) => numpy::write_npy(only),
        _ => numpy::write_npz(kept),
    }
    .map_err(|problem| Error::Input(format!("{}: {problem}", path.display())))?;
    write_atomically(path, &bytes)?;
    Ok(notices)
}

/// Makes the folder if need be. Whoever opens `path` finds the old file or the whole new one.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Made like any other file, since a temporary one would be private to its owner.
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io(path))
}

//! Finds NVIDIA's libraries wherever the toolkit, conda or pip put them.

use std::{
    env,
    path::{Path, PathBuf},
};

use libloading::Library;

use crate::{Error, Result};

/// Calls a function of a library with the given C types, and gives its status.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)) {
            Ok(function) => Ok(function($($argument),*)),
            Err(_) => Err(Error::Setup(format!(
                "NVIDIA's library has no {}: use version 12 or later",
                stringify!($name)
            ))),
        }
    };
}
pub(super) use call;

/// A library that is not part of the driver.
pub(crate) struct Wanted {
    title: &'static str,
    stem: &'static str,
    /// Names its file or folder, and stops the search.
    variable: &'static str,
    package: &'static str,
}

pub(crate) const NVRTC: Wanted = Wanted {
    title: "NVRTC",
    stem: "nvrtc",
    variable: "KERNEL_DAYS_NVRTC",
    package: "nvidia-cuda-nvrtc",
};

pub(crate) const CUBLAS: Wanted = Wanted {
    title: "cuBLAS",
    stem: "cublas",
    variable: "KERNEL_DAYS_CUBLAS",
    package: "nvidia-cublas",
};

impl Wanted {
    /// Loads the first copy found, and gives the path that worked.
    pub(crate) fn load(&self) -> Result<(Library, PathBuf)> {
        let Self { title, variable, package, .. } = self;
        let chosen = env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
        let candidates = match &chosen {
            Some(folder) if folder.is_dir() => self.files_in(folder).collect(),
            Some(file) => vec![file.clone()],
            None => folders().iter().flat_map(|folder| self.files_in(folder)).collect(),
        };
        let found = candidates.into_iter().find_map(|path| Some((open(&path)?, path)));
        found.ok_or_else(|| {
            Error::Setup(match chosen {
                Some(path) => format!("{variable} is {}, and no {title} loads from there", path.display()),
                None => format!(
                    "{title} was not found: install the CUDA toolkit, or `pip install {package}` \
                     (`{package}-cu12` for a driver older than 580), or set {variable} to its folder"
                ),
            })
        })
    }

    /// pip installs only the names with a version. CUDA 13's code needs a CUDA 13 driver.
    fn files_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let old_driver = super::driver_version().is_ok_and(|version| version < 13000);
        let versions = if old_driver { [".12", "", ".13"] } else { [".13", ".12", ""] };
        versions
            .into_iter()
            .map(move |version| folder.join(format!("lib{}.so{version}", self.stem)))
    }
}

/// Loads a library, or a helper of one.
pub(super) fn open(path: &Path) -> Option<Library> {
    // SAFETY: loading runs the library's initialisers, and NVIDIA's ask nothing of the caller.
    unsafe { Library::new(path.as_os_str()) }.ok()
}

/// Paths in `folder` that match a glob pattern.
pub(super) fn matching(folder: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = glob::Pattern::escape(&folder.to_string_lossy());
    glob::glob(&format!("{folder}/{pattern}")).into_iter().flatten().flatten()
}

fn folders() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"]
        .into_iter()
        .filter_map(env::var_os);
    let mut prefixes: Vec<PathBuf> = named.map(PathBuf::from).collect();
    prefixes.extend(["/usr/local/cuda", "/opt/cuda", "/usr/local"].map(PathBuf::from));
    prefixes.extend(dirs::home_dir().map(|home| home.join(".local")));
    // An empty folder leaves a bare file name, which the system's loader searches for.
    let mut folders = vec![PathBuf::new()];
    for prefix in prefixes {
        folders.extend([prefix.join("lib64"), prefix.join("lib")]);
        folders.extend(matching(&prefix, "lib/python3*/*-packages/nvidia/*/lib"));
    }
    folders
}

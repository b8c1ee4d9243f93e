//! A machine whose driver is a mock.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
};

use tempfile::TempDir;

use crate::{Expect, Program, command, folder};

/// Set in the process that runs a test on the mock.
const IS_INSIDE: &str = "MOCK_IS_LOADED";

static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = folder();
    fs::write(folder.path().join("cuda.cpp"), include_str!("cuda.cpp")).unwrap();
    fs::write(folder.path().join("model.h"), include_str!("model.h")).unwrap();
    command(Path::new("c++"), &folder, "-std=c++17 -shared -fPIC cuda.cpp -o mock").exits(0, &[]);
    fs::read(folder.path().join("mock")).unwrap()
});

/// It has the mock's driver, under the only name that a driver package is sure to have.
pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        let machine = Self(folder());
        fs::write(machine.path("libcuda.so.1"), &*LIBRARY).unwrap();
        machine
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Puts the mock there as another library too.
    pub fn install(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        symlink(self.path("libcuda.so.1"), &path).unwrap();
        path
    }

    pub fn run(&self, program: Program, args: &str) -> Command {
        let mut command = program(&self.0, args);
        command.env_clear().env("LD_LIBRARY_PATH", self.0.path()).env("HOME", self.0.path());
        for kept in ["PATH", "CXX", "KERNEL_DAYS_CACHE"] {
            command.envs(env::var_os(kept).map(|value| (kept, value)));
        }
        command
    }
}

/// Runs the calling test again in a process of its own, which has the mock for all three libraries
/// unless `variables` say otherwise, and there runs `test`.
pub fn on_mock(variables: &[(&str, &str)], test: impl FnOnce()) {
    if env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    let machine = Machine::new();
    // cudarc would prefer a real driver by this name.
    machine.install("libcuda.so");
    let args = format!("--include-ignored --exact {}", thread::current().name().unwrap());
    let mut again = machine.run(|it, args| command(&env::current_exe().unwrap(), it, args), &args);
    again.env(IS_INSIDE, "1").env("MOCK_MEMORY", "1").env_remove("KERNEL_DAYS_CACHE");
    again.env("KERNEL_DAYS_NVRTC", machine.path("libcuda.so.1"));
    again.env("KERNEL_DAYS_CUBLAS", machine.path("libcuda.so.1"));
    again.envs(variables.iter().copied()).exits(0, &["1 passed"]);
}

/// The same with this machine's own NVRTC, so that the days' kernels can be launched.
pub fn on_mock_with_nvrtc(variables: &[(&str, &str)], test: impl FnOnce()) {
    let places = ["KERNEL_DAYS_NVRTC", "VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"];
    let places = places.map(|name| (name, env::var(name).unwrap_or_default()));
    let places = places.iter().map(|(name, value)| (*name, value.as_str()));
    let all = places.chain([("MOCK_DRIVER", "13000")]).chain(variables.iter().copied());
    on_mock(&all.collect::<Vec<_>>(), test);
}

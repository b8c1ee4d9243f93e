//! The programs, as a user runs them. They use the simulator, whatever the machine has.

mod apply;
mod book;
mod cards;
mod check;
mod exercises;
mod gallery;
mod ladder;
mod losses;
mod products;
mod serving;
mod tensor_files;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use tempfile::TempDir;

fn build(name: &str) -> PathBuf {
    let build = escargot::CargoBuild::new().arg("--workspace").bin(name).current_release();
    build.run().unwrap().path().to_owned()
}

static DAY61: LazyLock<PathBuf> = LazyLock::new(|| build("day61"));
static DAY62: LazyLock<PathBuf> = LazyLock::new(|| build("day62"));
static DAY63: LazyLock<PathBuf> = LazyLock::new(|| build("day63"));
static DAY71: LazyLock<PathBuf> = LazyLock::new(|| build("day71"));
static DAY72: LazyLock<PathBuf> = LazyLock::new(|| build("day72"));
static DAY73: LazyLock<PathBuf> = LazyLock::new(|| build("day73"));
static DAY74: LazyLock<PathBuf> = LazyLock::new(|| build("day74"));
static GALLERY: LazyLock<PathBuf> = LazyLock::new(|| build("gallery"));

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder to run in, with a space in its name.
fn folder() -> TempDir {
    TempDir::with_prefix("kernel days ").unwrap()
}

fn command(program: &Path, folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(args.split_whitespace()).env("KERNEL_DAYS_DEVICE", "sim");
    command
}

fn day61(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY61, folder, args)
}

fn day62(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY62, folder, args)
}

fn day63(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY63, folder, args)
}

fn day71(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY71, folder, args)
}

fn day72(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY72, folder, args)
}

fn day73(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY73, folder, args)
}

fn day74(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&DAY74, folder, args)
}

fn gallery(folder: &(impl AsRef<Path> + ?Sized), args: &str) -> Command {
    command(&GALLERY, folder, args)
}

trait Expect {
    /// Asserts the exit code, and that each of `words` is printed. Gives the standard output.
    fn exits(&mut self, code: i32, words: &[&str]) -> String;
}

impl Expect for Command {
    #[track_caller]
    fn exits(&mut self, code: i32, words: &[&str]) -> String {
        let output = self.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let all = format!("{stdout}{stderr}");
        assert_eq!(output.status.code(), Some(code), "{self:?}\n{all}");
        for words in words {
            assert!(all.contains(words), "{self:?} does not say '{words}':\n{all}");
        }
        stdout
    }
}

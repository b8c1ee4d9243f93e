//! Builds a kernel into an instrumented shared library with the host's C++ compiler.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::Path,
    process::Command,
};

use base::{Error, Includes, Result, Source, cache};
use object::{Object, ObjectSymbol, SymbolKind};

const SHIM: &str = concat!(include_str!("cpp/shim.h"), include_str!("cpp/matrix_units.h"));
const HOOKS: &str = concat!(include_str!("cpp/hooks.cpp"), include_str!("cpp/matrix_units.cpp"));
/// What messages call the lines that we add to call the kernel.
const LAUNCH_FILE: &str = "the host's launch";

const COMMON: &str = "-std=c++17 -fPIC -fvisibility=hidden -fno-omit-frame-pointer -fno-exceptions \
    -fno-strict-aliasing -ffp-contract=off";
/// No optimisation: it would delete the very faults that we look for.
const INSTRUMENT: &str = "-O0 -g -w -fdata-sections -ffunction-sections -fno-stack-protector \
    -fsanitize=thread,bounds,integer-divide-by-zero -fsanitize-coverage=trace-pc \
    -Werror=return-type";
/// g++ does not report a struct that is passed to or returned from a call unless it is copied by a
/// constructor.
const FOR_GCC: &str = "-fno-elide-constructors -fno-extern-tls-init -fno-stack-clash-protection \
    --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1";
const FOR_CLANG: &str = "-mllvm -tsan-instrument-read-before-write \
    -mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-distinguish-volatile";
const LINK: &str = "-shared -nodefaultlibs -Wl,--gc-sections,-z,defs \
    -Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset -lm -lc -lgcc";

/// g++ or clang++.
#[derive(Clone, Debug)]
pub struct Compiler {
    program: OsString,
    /// The first line of `--version`.
    pub version: String,
}

impl Compiler {
    /// `chosen`, or else what `CXX` names, or else the first of the usual names that runs.
    pub fn find(chosen: Option<&OsStr>) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::Setup("the simulator needs Linux: use WSL or a container".into()));
        }
        let from_env = env::var_os("CXX").filter(|name| !name.is_empty());
        let (found, problem) = match chosen.or(from_env.as_deref()) {
            Some(name) => {
                (Self::probe(name), format!("the C++ compiler {} does not run", name.display()))
            }
            None => (
                ["g++", "clang++", "c++"].into_iter().find_map(|name| Self::probe(name.as_ref())),
                "the simulator needs a C++ compiler".to_owned(),
            ),
        };
        found.ok_or_else(|| {
            Error::Setup(format!(
                "{problem}: install g++ or clang++ (`apt install g++`), or set CXX to one"
            ))
        })
    }

    fn probe(program: &OsStr) -> Option<Self> {
        let output = Command::new(program).arg("--version").output().ok()?;
        let version = String::from_utf8_lossy(&output.stdout).lines().next()?.to_owned();
        output.status.success().then(|| Self { program: program.to_owned(), version })
    }

    /// The library for the instantiation `name` from `source`, through the disk cache.
    pub(crate) fn build(&self, source: &Source, name: &str) -> Result<Vec<u8>> {
        let own_flags = if self.version.contains("clang") { FOR_CLANG } else { FOR_GCC };
        let before = format!("#line 1 \"shim.h\"\n{SHIM}");
        let after = format!(
            "#line 1 \"{LAUNCH_FILE}\"\n\
             void kd_run(const kd::u64* arguments) {{ kd::call(&{name}, arguments); }}\n\
             extern \"C\" __attribute__((visibility(\"default\"))) \
             void* kd_kernel() {{ return (void*)&{name}; }}\n"
        );
        let failed = |log: String| compile_error(source, name, &log);
        let preprocess = || self.preprocess(&source.lay_out(&before, &after)?)?.map_err(failed);
        let (key, is_preprocessed) = match source.cache_key() {
            Some(key) => (key, false),
            None => (preprocess()?, true),
        };
        let flags = format!("{COMMON} {INSTRUMENT} {own_flags}");
        cache::get_or_compile(
            &[&self.version, env::consts::ARCH, &flags, LINK, HOOKS, &before, &after, &key],
            || {
                let text = if is_preprocessed { key.clone() } else { preprocess()? };
                let folder = tempfile::tempdir().map_err(|error| {
                    Error::Setup(format!("the compiler needs a folder ({error}): set TMPDIR"))
                })?;
                let write = |file: &str, bytes: &[u8]| {
                    let path = folder.path().join(file);
                    fs::write(&path, bytes).map(|()| path.clone()).map_err(Error::io(&path))
                };
                let kernel = self
                    .run(&[&write("kernel.ii", text.as_bytes())?], &format!("-c {flags}"))?
                    .map_err(failed)?;
                let objects =
                    [write("kernel.o", &kernel)?, write("hooks.o", &self.hooks(folder.path())?)?];
                let link = format!("{LINK} {}", dynamic_shared_aliases(&kernel));
                self.run(&[&objects[0], &objects[1]], &link)?.map_err(failed)
            },
        )
    }

    /// The kernel with all that it includes as one text, or else the compiler's messages.
    fn preprocess(&self, includes: &Includes) -> Result<Result<String, String>> {
        let mut command = Command::new(&self.program);
        command.args(["-E", "-w"]).args(COMMON.split_whitespace()).arg(&includes.main_file);
        for folder in &includes.folders {
            command.arg("-iquote").arg(folder);
        }
        let output = command.output().map_err(Error::io(&self.program))?;
        let text = |bytes| includes.without_root(&String::from_utf8_lossy(bytes));
        Ok(match output.status.success() {
            true => Ok(text(&output.stdout)),
            false => Err(text(&output.stderr).trim_end().to_owned()),
        })
    }

    fn hooks(&self, folder: &Path) -> Result<Vec<u8>> {
        let flags = format!("-c -O2 {COMMON}");
        cache::get_or_compile(&[&self.version, env::consts::ARCH, &flags, HOOKS], || {
            let path = folder.join("hooks.cpp");
            fs::write(&path, HOOKS).map_err(Error::io(&path))?;
            self.run(&[&path], &flags)?.map_err(|log| {
                Error::Setup(format!(
                    "{} cannot build the simulator; use g++ 11 or clang 14, or later:\n{log}",
                    self.version
                ))
            })
        })
    }

    /// What the compiler makes of `inputs`, or else its messages. It runs in the user's folder, so
    /// that messages can quote the user's file.
    fn run(&self, inputs: &[&Path], flags: &str) -> Result<Result<Vec<u8>, String>> {
        let product = inputs[0].with_extension("out");
        let mut command = Command::new(&self.program);
        command.args(inputs).args(flags.split_whitespace()).arg("-o").arg(&product);
        let output = command.output().map_err(Error::io(&self.program))?;
        if !output.status.success() {
            return Ok(Err(String::from_utf8_lossy(&output.stderr).trim_end().to_owned()));
        }
        fs::read(&product).map(Ok).map_err(Error::io(&product))
    }
}

fn compile_error(source: &Source, name: &str, log: &str) -> Error {
    let first_error = log.lines().find(|line| line.contains("error"));
    let hint = if first_error.is_some_and(|line| line.starts_with(LAUNCH_FILE)) {
        "\nThe kernel must keep its step's name and template parameters, and close all its braces."
    } else {
        ""
    };
    Error::Compile(format!("{} does not compile as {name}:\n{log}{hint}", source.path))
}

/// Linker flags that give every `extern __shared__` array, whatever its name, the same storage.
fn dynamic_shared_aliases(object: &[u8]) -> String {
    let Ok(object) = object::File::parse(object) else { return String::new() };
    let arrays =
        object.symbols().filter(|symbol| symbol.is_undefined() && symbol.kind() == SymbolKind::Tls);
    let names = arrays.filter_map(|symbol| symbol.name().ok());
    names.map(|name| format!("-Wl,--defsym={name}=kd_dynamic_shared ")).collect()
}

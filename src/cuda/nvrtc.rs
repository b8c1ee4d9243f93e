//! Compiles CUDA C++ to a GPU's machine code at run time.
//!
//! cudarc's own layer gives only PTX, which an older driver may refuse, and cannot name a template
//! instantiation. So we call the library directly.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    fs,
    path::PathBuf,
    ptr,
    sync::OnceLock,
};

use base::{Error, Gpu, Result, Source, cache};
use libloading::Library;

use super::{
    cache_hint,
    driver::{driver_name, driver_version, open},
    libraries::{self, NVRTC, call},
};

const COMPILATION_FAILED: c_int = 6;

type Program = *mut c_void;

/// The loaded library.
pub struct Nvrtc {
    library: Library,
    _builtins: Vec<Library>,
    pub path: PathBuf,
    pub version: String,
    major: c_int,
    /// Those that it can compile for.
    capabilities: Vec<c_int>,
}

/// Machine code, and the mangled name of the kernel in it.
pub struct Cubin {
    pub symbol: CString,
    pub code: Vec<u8>,
}

impl Nvrtc {
    pub fn get() -> Result<&'static Self> {
        static LOADED: OnceLock<Result<Nvrtc, String>> = OnceLock::new();
        let loaded = LOADED.get_or_init(|| Self::load().map_err(|error| error.to_string()));
        loaded.as_ref().map_err(|message| Error::Setup(message.clone()))
    }

    fn load() -> Result<Self> {
        let (library, path) = NVRTC.load()?;
        // NVRTC asks for this helper by bare name, which fails in a folder off the loader's path.
        let folder = path.parent().filter(|folder| folder.is_dir());
        let helpers = folder
            .into_iter()
            .flat_map(|folder| libraries::matching(folder, "libnvrtc-builtins.so.*"));
        let builtins = helpers.filter_map(|path| open(&path)).collect();
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the signatures are nvrtc.h's, and the array has the length that NVRTC asked for.
        let capabilities = unsafe {
            succeed(call!(library, nvrtcVersion(
                &mut major => *mut c_int,
                &mut minor => *mut c_int
            ))?)?;
            succeed(call!(library, nvrtcGetNumSupportedArchs(&mut count => *mut c_int))?)?;
            let mut all = vec![0; count as usize];
            succeed(call!(library, nvrtcGetSupportedArchs(all.as_mut_ptr() => *mut c_int))?)?;
            all
        };
        let version = format!("{major}.{minor}");
        Ok(Self { library, _builtins: builtins, path, version, major, capabilities })
    }

    /// The same, if it makes code that this GPU and its driver can run.
    pub fn for_real(gpu: &Gpu) -> Result<&'static Self> {
        let nvrtc = Self::get()?;
        if nvrtc.major > driver_version()? / 1000 {
            return Err(nvrtc.unfit(format!("is newer than the {} driver", driver_name()?)));
        }
        nvrtc.require_for(gpu).map(|()| nvrtc)
    }

    fn require_for(&self, gpu: &Gpu) -> Result<()> {
        if self.major >= 12 && self.capabilities.contains(&(gpu.capability as c_int)) {
            return Ok(());
        }
        Err(self.unfit(format!("is too old for the {} (sm_{})", gpu.name, gpu.capability)))
    }

    fn unfit(&self, problem: String) -> Error {
        let (version, path, remedy) = (&self.version, self.path.display(), NVRTC.remedy());
        Error::Setup(format!("NVRTC {version}, from {path}, {problem}: {remedy}"))
    }

    /// The instantiation `name` from `source`, through the disk cache if it is the course's own.
    pub fn compile(&self, source: &Source, name: &str, gpu: &Gpu) -> Result<Cubin> {
        self.require_for(gpu)?;
        let architecture = format!("--gpu-architecture={}", gpu.architecture());
        // Without the last, NVRTC takes a lambda with an `auto` parameter for the host's.
        let options =
            [architecture.as_str(), "--std=c++17", "--generate-line-info", "-default-device"];
        if cache_hint::can_be_checked(gpu) {
            let hinted =
                self.cached(source, name, &[&options[..], &[cache_hint::OPTION]].concat())?;
            if cache_hint::is_sound(&hinted.code) {
                return Ok(hinted);
            }
        }
        self.cached(source, name, &options)
    }

    fn cached(&self, source: &Source, name: &str, options: &[&str]) -> Result<Cubin> {
        let Some(text) = source.cache_key() else { return self.run(source, name, options) };
        let key = ["nvrtc", &self.version, &options.join(" "), name, &text];
        let entry = cache::get_or_compile(&key, || {
            let cubin = self.run(source, name, options)?;
            Ok([cubin.symbol.as_bytes_with_nul(), &cubin.code].concat())
        })?;
        let symbol = CStr::from_bytes_until_nul(&entry).unwrap_or_default().to_owned();
        Ok(Cubin { code: entry[symbol.count_bytes() + 1..].to_vec(), symbol })
    }

    fn run(&self, source: &Source, name: &str, options: &[&str]) -> Result<Cubin> {
        let includes = source.lay_out("", "")?;
        let main_file = &includes.main_file;
        let text = c_string(&fs::read_to_string(main_file).map_err(Error::io(main_file))?)?;
        let file = c_string(&main_file.to_string_lossy())?;
        let folders = includes.folders.iter().map(|it| format!("--include-path={}", it.display()));
        let folders: Vec<String> = folders.collect();
        let options = [options, &folders.iter().map(String::as_str).collect::<Vec<_>>()].concat();
        let mut program: Program = ptr::null_mut();
        // SAFETY: the signatures are nvrtc.h's, the strings outlive the calls, and the program is
        // used only between its creation and its destruction.
        unsafe {
            succeed(call!(self.library, nvrtcCreateProgram(
                &mut program => *mut Program,
                text.as_ptr() => *const c_char,
                file.as_ptr() => *const c_char,
                0 => c_int,
                ptr::null() => *const *const c_char,
                ptr::null() => *const *const c_char
            ))?)?;
            let cubin = self.build(program, source, name, &options);
            succeed(call!(self.library, nvrtcDestroyProgram(&mut program => *mut Program))?)?;
            cubin
        }
    }

    /// # Safety
    /// `program` must be live.
    unsafe fn build(
        &self,
        program: Program,
        source: &Source,
        name: &str,
        options: &[&str],
    ) -> Result<Cubin> {
        let library = &self.library;
        let expression = c_string(name)?;
        let options: Vec<CString> =
            options.iter().map(|text| c_string(text)).collect::<Result<_>>()?;
        let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let (mut size, mut symbol) = (0, ptr::null());
        // SAFETY: the signatures are nvrtc.h's, and each buffer has the size that NVRTC asked for.
        unsafe {
            succeed(call!(library, nvrtcAddNameExpression(
                program => Program,
                expression.as_ptr() => *const c_char
            ))?)?;
            let status = call!(library, nvrtcCompileProgram(
                program => Program,
                pointers.len() as c_int => c_int,
                pointers.as_ptr() => *const *const c_char
            ))?;
            if status != 0 {
                succeed(call!(library, nvrtcGetProgramLogSize(
                    program => Program,
                    &mut size => *mut usize
                ))?)?;
                let mut log = vec![0u8; size];
                succeed(call!(library, nvrtcGetProgramLog(
                    program => Program,
                    log.as_mut_ptr() => *mut u8
                ))?)?;
                return Err(self.failure(status, source, name, &String::from_utf8_lossy(&log)));
            }
            succeed(call!(library, nvrtcGetLoweredName(
                program => Program,
                expression.as_ptr() => *const c_char,
                &mut symbol => *mut *const c_char
            ))?)?;
            let code = code_of(library, program)?;
            Ok(Cubin { symbol: CStr::from_ptr(symbol).to_owned(), code })
        }
    }

    fn failure(&self, status: c_int, source: &Source, name: &str, log: &str) -> Error {
        let log = log.trim_end_matches(['\0', '\n']);
        match status {
            COMPILATION_FAILED => {
                Error::Compile(format!("{} does not compile as {name}:\n{log}", source.path))
            }
            _ => self.unfit(format!("does not work ({log})")),
        }
    }
}

/// Its machine code, or its PTX if it was compiled for no real GPU.
///
/// # Safety
/// `program` must be live, and compiled.
unsafe fn code_of(library: &Library, program: Program) -> Result<Vec<u8>> {
    let mut size = 0;
    // SAFETY: the signatures are nvrtc.h's, and the buffer has the size that NVRTC asked for.
    unsafe {
        succeed(call!(library, nvrtcGetCUBINSize(program => Program, &mut size => *mut usize))?)?;
        let is_ptx = size == 0;
        if is_ptx {
            succeed(call!(library, nvrtcGetPTXSize(program => Program, &mut size => *mut usize))?)?;
        }
        let mut code = vec![0u8; size];
        succeed(match is_ptx {
            true => call!(library, nvrtcGetPTX(program => Program, code.as_mut_ptr() => *mut u8)),
            false => {
                call!(library, nvrtcGetCUBIN(program => Program, code.as_mut_ptr() => *mut u8))
            }
        }?)?;
        Ok(code)
    }
}

fn succeed(status: c_int) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(Error::Setup(format!("NVRTC failed with status {status}")))
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text)
        .map_err(|_| Error::Input("the kernel's source is not text: it holds a zero byte".into()))
}

//! A kernel's library, loaded into this process, and the fibers that run its threads.

use std::{env, ffi::c_void, io::Write, marker::PhantomData, ops::Range};

use base::{Error, Launch, Result, Source};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use half::f16;
use libloading::Library;

use crate::{
    debug_info::{self, DebugInfo},
    protocol::{LOG_SIZE, Logged, Mailbox, Request, Shortcut},
    stacks::Stack,
};

pub(crate) struct Program {
    pub(crate) source: Source,
    pub(crate) info: DebugInfo,
    /// What loading added to every address in the file.
    pub(crate) load_bias: u64,
    mailbox: *mut Mailbox,
    enter: unsafe extern "C" fn(*const u64),
    dynamic_shared_address: extern "C" fn() -> usize,
    _library: Library,
}

// SAFETY: the mailbox belongs to this private copy of the library, and a `Program` is not `Sync`.
unsafe impl Send for Program {}

impl Program {
    pub(crate) fn load(source: Source, library: &[u8]) -> Result<Self> {
        Self::try_load(source, library).map_err(|error| {
            let folder = env::temp_dir();
            Error::Setup(format!(
                "the simulator cannot load a kernel from {} ({error}): set TMPDIR to a folder \
                 where programs may run",
                folder.display()
            ))
        })
    }

    fn try_load(source: Source, bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        // A file of its own gives each simulator its own copy of the library's variables.
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(bytes)?;
        // SAFETY: we have just built the library, and these types are those of hooks.cpp.
        unsafe {
            let library = Library::new(file.path().as_os_str())?;
            let find_mailbox = *library.get::<extern "C" fn() -> *mut Mailbox>("kd_mailbox")?;
            let mailbox = find_mailbox();
            let load_bias =
                find_mailbox as usize as u64 - debug_info::symbol_address(bytes, "kd_mailbox")?;
            (*mailbox).suspend = Some(suspend);
            (*mailbox).widen_f16 = Some(widen_f16);
            (*mailbox).round_to_f16 = Some(round_to_f16);
            let kernel = library.get::<extern "C" fn() -> u64>("kd_kernel")?();
            Ok(Self {
                source,
                info: DebugInfo::read(bytes, kernel - load_bias)?,
                load_bias,
                mailbox,
                enter: *library.get("kd_enter")?,
                dynamic_shared_address: *library.get("kd_dynamic_shared_address")?,
                _library: library,
            })
        }
    }

    /// No fiber runs during `action`, so it has the mailbox to itself.
    #[inline(always)]
    fn mail<T>(&self, action: impl FnOnce(&mut Mailbox) -> T) -> T {
        // SAFETY: the library is loaded, and no caller resumes a fiber from within `action`.
        action(unsafe { &mut *self.mailbox })
    }

    pub(crate) fn begin(&self, launch: &Launch) {
        self.mail(|mail| {
            mail.shortcuts.fill(Shortcut::default());
            mail.block_dim = launch.block.0.map(|size| size as u32);
            mail.grid_dim = launch.grid.0.map(|size| size as u32);
        });
    }

    /// The kernel's code asks to stop after this many more basic blocks.
    pub(crate) fn set_steps(&self, steps: i64) {
        self.mail(|mail| mail.steps_left = steps);
    }

    pub(crate) fn spend_steps(&self, steps: i64) {
        self.mail(|mail| mail.steps_left -= steps);
    }

    /// The range must be safe for the site to read or write for the rest of the launch.
    pub(crate) fn open(&self, shortcut: Shortcut) {
        self.mail(|mail| mail.shortcuts[shortcut.slot()] = shortcut);
    }

    /// The accesses that took a shortcut during the latest [`Fiber::resume`].
    #[inline(always)]
    pub(crate) fn log(&self) -> impl ExactSizeIterator<Item = Logged> {
        (0..self.mail(|mail| mail.logged as usize)).map(|index| self.mail(|mail| mail.log[index]))
    }

    /// The return addresses behind the latest request, innermost first.
    pub(crate) fn latest_calls(&self) -> Vec<u64> {
        self.mail(|mail| mail.calls[..mail.call_count as usize].to_vec())
    }

    /// Whether `address` is one of the compiler's own flags, which a GPU would not have.
    pub(crate) fn is_guard(&self, address: usize) -> bool {
        self.info.guards.iter().any(|guard| self.thread_local(guard) == address)
    }

    /// Where this thread's copy of a range of the library's thread-local storage is.
    pub(crate) fn thread_local(&self, bytes: &Range<usize>) -> usize {
        (self.dynamic_shared_address)() - self.info.dynamic_offset + bytes.start
    }
}

/// One CUDA thread.
pub(crate) struct Fiber<'a> {
    coroutine: Coroutine<(), (), (), Stack>,
    stack_low: u64,
    /// Known once the fiber has started.
    yielder: *const c_void,
    program: PhantomData<&'a Program>,
}

impl<'a> Fiber<'a> {
    /// `arguments` must have been checked against the kernel's parameters.
    pub(crate) fn new(program: &'a Program, arguments: &'a [u64], stack: Stack) -> Self {
        let (enter, mailbox, arguments) = (program.enter, program.mailbox, arguments.as_ptr());
        let stack_low = stack.low() as u64;
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
            // SAFETY: the program and the arguments outlive the fiber. The kernel's accesses to
            // memory are each approved before they happen.
            unsafe {
                (*mailbox).yielder = std::ptr::from_ref(yielder).cast();
                enter(arguments);
            }
        });
        Self { coroutine, stack_low, yielder: std::ptr::null(), program: PhantomData }
    }

    /// Makes this the thread that the program's built-in variables describe.
    pub(crate) fn select(&self, program: &Program, block_idx: [u32; 3], thread_idx: [u32; 3]) {
        program.mail(|mail| {
            (mail.block_idx, mail.thread_idx) = (block_idx, thread_idx);
            (mail.stack_low, mail.stack_bytes) = (self.stack_low, Stack::BYTES as u64);
            mail.yielder = self.yielder;
        });
    }

    /// Answers the selected thread's last request, and runs it to its next. `None` when it returns.
    /// Up to `log_room` accesses may take a shortcut on the way.
    #[inline(always)]
    pub(crate) fn resume(
        &mut self,
        program: &Program,
        reply: u64,
        log_room: u32,
    ) -> Option<Request> {
        program.mail(|mail| {
            (mail.reply, mail.logged, mail.log_room) = (reply, 0, log_room.min(LOG_SIZE))
        });
        match self.coroutine.resume(()) {
            CoroutineResult::Yield(()) => program.mail(|mail| {
                self.yielder = mail.yielder;
                Some(mail.request)
            }),
            CoroutineResult::Return(()) => None,
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        if self.coroutine.started() {
            // SAFETY: a started fiber's stack holds only the kernel's frames, which own nothing.
            unsafe { self.coroutine.force_reset() };
        }
    }
}

unsafe extern "C" fn suspend(yielder: *const c_void) {
    // SAFETY: `Fiber::select` put the running fiber's own yielder in the mailbox.
    unsafe { &*yielder.cast::<Yielder<(), ()>>() }.suspend(());
}

extern "C" fn widen_f16(bits: u16) -> f32 {
    f16::from_bits(bits).to_f32()
}

extern "C" fn round_to_f16(value: f32) -> u16 {
    f16::from_f32(value).to_bits()
}

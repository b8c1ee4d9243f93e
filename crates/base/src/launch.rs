//! A kernel, and the shape to launch it in.

use crate::{
    error::Error,
    fault::{Fault, FaultKind},
    folder::KernelFile,
    gpu::Gpu,
};

/// One instantiation of a `__global__` function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub file: KernelFile,
    pub name: String,
}

impl KernelFile {
    /// A kernel in it. `name` is C++, such as `group_norm<bf16, 8>`.
    pub fn kernel(self, name: impl Into<String>) -> Kernel {
        Kernel { file: self, name: name.into() }
    }
}

impl Kernel {
    /// What `<<<blocks, threads>>>` says in CUDA C++.
    pub fn on(self, blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Launch {
        Launch {
            kernel: self,
            grid: blocks.into(),
            block: threads.into(),
            cluster: 1,
            shared_bytes: 0,
            cooperative: false,
            starts_early: false,
        }
    }
}

/// The extent of a grid or a block: a number, or an array of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3(pub [usize; 3]);

impl Dim3 {
    pub fn volume(self) -> usize {
        self.0.into_iter().fold(1, usize::saturating_mul)
    }

    /// The coordinates of the `index`-th item, with x varying fastest.
    pub fn coordinates(self, index: usize) -> [u32; 3] {
        match self.0 {
            [_, 1, 1] => [index as u32, 0, 0],
            [x, y, _] => [index % x, index / x % y, index / (x * y)].map(|part| part as u32),
        }
    }

    fn within(self, most: [usize; 3]) -> bool {
        self.0.into_iter().zip(most).all(|(size, most)| (1..=most).contains(&size))
    }
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[usize; 2]> for Dim3 {
    fn from([x, y]: [usize; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[usize; 3]> for Dim3 {
    fn from(sizes: [usize; 3]) -> Self {
        Self(sizes)
    }
}

/// Everything about a launch except its arguments.
#[derive(Clone, Debug)]
pub struct Launch<K = Kernel> {
    pub kernel: K,
    pub grid: Dim3,
    pub block: Dim3,
    pub cluster: usize,
    pub shared_bytes: usize,
    pub cooperative: bool,
    pub starts_early: bool,
}

impl AsRef<str> for Kernel {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl<K: AsRef<str>> Launch<K> {
    /// The same launch, of a kernel that is known only by its name.
    #[doc(hidden)]
    pub fn by_name(&self) -> Launch<String> {
        let Self { grid, block, cluster, shared_bytes, cooperative, starts_early, .. } = *self;
        let kernel = self.kernel.as_ref().to_owned();
        Launch { kernel, grid, block, cluster, shared_bytes, cooperative, starts_early }
    }

    /// Joins each run of `blocks` blocks along x into a cluster.
    pub fn cluster(self, blocks: usize) -> Self {
        Self { cluster: blocks, ..self }
    }

    /// Gives each block's `extern __shared__` array this many bytes.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    /// Makes all the blocks run at once, so that any may wait for any other. If the device cannot
    /// hold them all, the launch fails with [`Error::Unsupported`] and nothing has run.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Lets it start before the kernel ahead of it has ended, where the GPU can. It must then
    /// execute `griddepcontrol.wait` before it touches memory.
    #[doc(hidden)]
    pub fn early(self) -> Self {
        Self { starts_early: true, ..self }
    }

    /// Whether a block of `gpu` has room for its dynamic shared memory, with 1 KiB set aside for
    /// the kernel's own small arrays.
    pub fn fits(&self, gpu: &Gpu) -> bool {
        self.shared_bytes + (1 << 10) <= gpu.shared_bytes
    }

    pub fn too_large_to_cooperate(&self) -> Error {
        Error::Unsupported(format!(
            "the device cannot run {} such blocks at once",
            self.grid.volume()
        ))
    }

    /// Says why `gpu` would refuse this launch of a kernel that declares `static_bytes` of shared
    /// memory and takes blocks of up to `most_threads`. A driver only says "invalid argument".
    pub fn validate(
        &self,
        gpu: &Gpu,
        static_bytes: usize,
        most_threads: usize,
    ) -> Result<(), Fault> {
        const STATIC_BYTES: usize = 48 << 10;
        let (threads, cluster) = (self.block.volume(), self.cluster);
        let shared = self.shared_bytes.saturating_add(static_bytes);
        let reason = if !(1..=most_threads).contains(&threads) {
            format!("a block has {threads} threads, and this kernel takes 1 to {most_threads}")
        } else if !self.block.within([1024, 1024, 64]) {
            format!("a block is {:?} threads, and its z may be at most 64", self.block.0)
        } else if !self.grid.within([Gpu::GRID_BLOCKS, 65535, 65535]) {
            format!(
                "the grid is {:?} blocks; x takes 1 to 2^31 - 1, y and z 1 to 65535",
                self.grid.0
            )
        } else if static_bytes > STATIC_BYTES {
            format!(
                "its __shared__ arrays take {static_bytes} bytes; past {STATIC_BYTES}, use \
                 extern __shared__"
            )
        } else if shared > gpu.shared_bytes {
            format!(
                "a block needs {shared} bytes of shared memory, and the {} has {}",
                gpu.name, gpu.shared_bytes
            )
        } else if !(1..=gpu.cluster_blocks).contains(&cluster) {
            format!(
                "a cluster has {cluster} blocks, and the {} takes 1 to {}",
                gpu.name, gpu.cluster_blocks
            )
        } else if !self.grid.0[0].is_multiple_of(cluster) {
            format!("{} blocks do not divide into clusters of {cluster}", self.grid.0[0])
        } else {
            return Ok(());
        };
        Err(self.fault(FaultKind::Launch, reason + "."))
    }

    pub fn fault(&self, kind: FaultKind, story: impl Into<String>) -> Fault {
        Fault::new(kind, self.kernel.as_ref(), story)
    }
}

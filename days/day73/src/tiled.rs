//! How steps 4 to 9 are launched. It is public for day 74, which gives them epilogues of its own.

use kernel_days::{
    DType::F32,
    Device, Matrix, Result, Rows, args,
    device::{Arg, Feature, Gpu, Kernel, KernelFile, Launch, Product},
    if_unsupported, unsupported,
};

use crate::{
    kernels::*,
    plan::{Plan, WIDEST},
};

/// The threads of steps 6 to 9, and their shared memory without and with the outboxes.
const GROUP_THREADS: usize = 384;
const RING_BYTES: usize = 193 << 10;
const OUTBOX_BYTES: usize = 32 << 10;

/// What a kernel does with a thread tile of sums before it stores them.
pub struct Epilogue<'a> {
    /// Its type in C++.
    pub name: String,
    /// That type's fields.
    pub fields: Vec<Arg<'a>>,
}

/// A product that is about to be launched.
pub struct Tiled<'a> {
    device: &'a Device,
    a: Matrix<'a>,
    b: Matrix<'a>,
    c: Option<Matrix<'a>>,
    adds: bool,
    epilogue: Epilogue<'a>,
    file: Option<KernelFile>,
}

impl<'a> Tiled<'a> {
    /// A plain product.
    pub fn new(device: &'a Device, product: Product<'a>) -> Self {
        let Product { a, b, c, scale, adds, .. } = product;
        let epilogue = Epilogue { name: "Scaled".into(), fields: args![scale].into() };
        Self { adds, ..Self::with_epilogue(device, a, b, Some(c), epilogue) }
    }

    /// The caller sees to it that the matrices go together. There is no `c` if nothing is stored.
    /// It may have more columns than `b` has rows, so that its rows are whole vectors.
    pub fn with_epilogue(
        device: &'a Device,
        a: Matrix<'a>,
        b: Matrix<'a>,
        c: Option<Matrix<'a>>,
        epilogue: Epilogue<'a>,
    ) -> Self {
        Self { device, a, b, c, adds: false, epilogue, file: None }
    }

    /// Takes the kernel from this file, which includes it, in place of the step's own.
    pub fn in_file(self, file: KernelFile) -> Self {
        Self { file: Some(file), ..self }
    }

    // ANCHOR: fastest
    /// Launches the last step that takes this product.
    pub fn fastest(&mut self) -> Result<()> {
        if self.a.rows() * self.b.rows() == 0 {
            return Ok(());
        }
        self.persistent(self.plan().with_best_cluster().with_best_width())
            .or_else(if_unsupported(|| self.tensor_cores()))
            .or_else(if_unsupported(|| self.register_tiles()))
    }
    // ANCHOR_END: fastest

    /// Step 4. Its strips are 128 columns.
    pub fn register_tiles(&mut self) -> Result<()> {
        let width =
            if self.a.has_whole_vectors_of(4) && self.b.has_whole_vectors_of(4) { 4 } else { 1 };
        let name =
            format!("register_tiles::product<{}, {}, {width}>", self.types(), self.epilogue.name);
        self.by_address(&self.kernel(REGISTER_TILES, name).on(self.tiles(1, 128)?, 256))
    }

    /// Step 5. Its strips are 64 columns.
    pub fn tensor_cores(&mut self) -> Result<()> {
        self.require_16_bits(Feature::TensorCores)?;
        if ![&self.a, &self.b].iter().all(|it| it.has_whole_vectors_of(8) && !it.is_transposed()) {
            return unsupported("it takes rows that are whole vectors of 16 bytes");
        }
        let name = format!("tensor_cores::product<{}, {}>", self.types(), self.epilogue.name);
        let launch = self.kernel(TENSOR_CORES, name).on(self.tiles(1, 128)?, 128);
        self.by_address(&launch.shared_bytes(96 << 10))
    }

    pub(crate) fn warp_groups(&mut self) -> Result<()> {
        self.require_16_bits(Feature::WarpGroups)?;
        let name = format!("warp_groups::product<{}>", self.types());
        let launch = self.kernel(WARP_GROUPS, name).on(self.tiles(1, WIDEST)?, GROUP_THREADS);
        let (numbers, Self { device, a, b, c, .. }) = (self.numbers(), self);
        let (a, b) = (a.input_map(device, 64)?, b.input_map(device, 64)?);
        let c = c.as_mut().map_or(Rows::absent(), Matrix::output);
        device.launch(&launch.shared_bytes(RING_BYTES), &[&a[..], &b, &c, &numbers].concat())
    }

    /// Step 7 or 8, whichever suits the product. Its strips are 256 columns.
    pub fn widest(&mut self) -> Result<()> {
        self.persistent(self.plan().with_best_cluster())
    }

    /// Step 7 or 8, in clusters of one block or two.
    pub(crate) fn in_clusters_of(&mut self, cluster: usize) -> Result<()> {
        self.persistent(Plan { cluster, ..self.plan() }.with_best_width())
    }

    /// Step 7 with clusters of one block, and step 8 with clusters of two.
    pub(crate) fn persistent(&mut self, plan: Plan) -> Result<()> {
        self.require_16_bits(Feature::WarpGroups)?;
        let Plan { cluster, width, .. } = plan;
        let (step, kind) = if cluster == 2 { (PAIRS, "Multicast") } else { (PERSISTENT, "Alone") };
        let is_boxed = self.c.as_ref().is_some_and(Matrix::can_be_written_by_map);
        let (types, epilogue) = (self.types(), &self.epilogue.name);
        let name = format!(
            "warp_groups::persistent<{types}, {epilogue}, {width}, warp_groups::{kind}, {is_boxed}>"
        );
        self.tiles(cluster, width)?;
        let launch = self.kernel(step, name).on(plan.blocks(), GROUP_THREADS).cluster(cluster);
        let launch = launch.shared_bytes(RING_BYTES + OUTBOX_BYTES);

        let (numbers, Self { device, a, b, c, epilogue, .. }) = (self.numbers(), self);
        let (a, b) = (a.input_map(device, 64)?, b.input_map(device, 64)?);
        // The kernel takes c both by a map and by its address, and uses one.
        let (boxes, c) = match c {
            Some(c) if is_boxed => (c.output_map(device, 16)?, Rows::absent()),
            _ => (a.clone(), c.as_mut().map_or(Rows::absent(), Matrix::output)),
        };
        device.launch(&launch, &[&a[..], &b, &boxes, &c, &numbers, &epilogue.fields].concat())
    }

    /// Step 9, for a plain product. It takes up to 128 KiB of scratch for each SM.
    pub(crate) fn split_k(&mut self) -> Result<()> {
        self.require_16_bits(Feature::WarpGroups)?;
        let (plan, length) = (self.plan(), self.plan().split_length());
        let ([m, n, k], device) = (plan.sizes, self.device);
        let Some(c) = self.c.as_mut().filter(|_| length < k) else {
            return unsupported("it is for a long k, and too few tiles to fill half the GPU");
        };
        let count = k.div_ceil(length);
        let mut parts = device.scratch(F32, &[count * m, n])?;
        let (a, b) = (self.a.view(), self.b.view());
        let name = format!("warp_groups::slices<{}, {}>", operand(&a), operand(&b));
        let launch = SLICES.kernel(name).on([plan.tiles(), count], GROUP_THREADS);
        let sizes = args![0i64, m as i64, n as i64, length as i64];
        let (a, b) = (a.input_map(device, 64)?, b.input_map(device, 64)?);
        let all = [&a[..], &b, args![&mut parts, n as i64], sizes].concat();
        device.launch(&launch.shared_bytes(RING_BYTES), &all)?;

        let add = SLICES.kernel(format!("warp_groups::add_slices<{}>", c.dtype()));
        let all = [&args![&parts, count as i32][..], &c.output(), args![m as i32, n as i32]];
        device.launch(&add.on((m * n).div_ceil(256), 256), &all.concat())
    }

    pub(crate) fn plan(&self) -> Plan<'a> {
        Plan::widest(self.device.gpu(), [self.a.rows(), self.b.rows(), self.a.columns()])
    }

    fn require_16_bits(&self, feature: Feature) -> Result<()> {
        if self.a.dtype() == F32 {
            return unsupported("tensor cores take f16 and bf16: they would round f32 to TF32");
        }
        self.device.gpu().require(feature)
    }

    fn tiles(&self, cluster: usize, width: usize) -> Result<usize> {
        let plan = Plan { cluster, width, ..self.plan() };
        match plan.tiles() {
            tiles @ ..=Gpu::GRID_BLOCKS => Ok(tiles),
            _ => unsupported("it takes up to 2^31 - 1 tiles"),
        }
    }

    /// The kernels' `A`, `B` and `Out`.
    fn types(&self) -> String {
        let out = self.c.as_ref().unwrap_or(&self.a).dtype();
        format!("{}, {}, {out}", operand(&self.a), operand(&self.b))
    }

    fn kernel(&self, own: KernelFile, name: String) -> Kernel {
        self.file.unwrap_or(own).kernel(name)
    }

    /// The last field of the kernels' `Output`, and those of `Sizes`.
    fn numbers(&self) -> [Arg<'static>; 4] {
        let [m, n, k] = self.plan().sizes.map(|size| size as i64);
        *args![i64::from(self.adds), m, n, k]
    }

    fn by_address(&mut self, launch: &Launch) -> Result<()> {
        let (numbers, Self { device, a, b, c, epilogue, .. }) = (self.numbers(), self);
        let c = c.as_mut().map_or(Rows::absent(), Matrix::output);
        device
            .launch(launch, &[&a.input()[..], &b.input(), &c, &numbers, &epilogue.fields].concat())
    }
}

fn operand(matrix: &Matrix) -> String {
    format!("Operand<{}, {}>", matrix.dtype(), matrix.is_transposed())
}

//! How steps 4 to 8 are launched. It is public for day 74, which gives them epilogues of its own.

use kernel_days::{
    DType::F32,
    Device, Matrix, Result, Rows, args,
    device::{Arg, Feature, Gpu, Kernel, KernelFile, Launch, Product},
    if_unsupported, unsupported,
};

use crate::{
    kernels::*,
    plan::{Alignment, BOX, Plan, WIDEST},
};

/// The threads of steps 6 to 9, and their shared memory without and with the outboxes.
pub(crate) const GROUP_THREADS: usize = 384;
pub(crate) const RING_BYTES: usize = 193 << 10;
const OUTBOX_BYTES: usize = 32 << 10;
/// The 16-bit elements in a sector.
const SECTOR: usize = 16;
/// A warp group that has all 128 rows has registers for no wider a tile.
pub const PING_PONG_WIDTH: usize = 192;
const TURNS_BYTES: usize = 16;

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
        self.best_fitted()
            .or_else(if_unsupported(|| self.tensor_cores()))
            .or_else(if_unsupported(|| self.register_tiles()))
    }
    // ANCHOR_END: fastest

    /// Step 8, with the width and the clusters that cost least.
    pub(crate) fn best_fitted(&mut self) -> Result<()> {
        self.persistent(PAIRS, self.plan().whole(grain_of_widths(&self.b, self.adds)))
    }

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
        require_16_bits(self.device, &self.a, Feature::TensorCores)?;
        if ![&self.a, &self.b].iter().all(|it| it.has_whole_vectors_of(8) && !it.is_transposed()) {
            return unsupported("it takes rows that are whole vectors of 16 bytes");
        }
        let name = format!("tensor_cores::product<{}, {}>", self.types(), self.epilogue.name);
        let launch = self.kernel(TENSOR_CORES, name).on(self.tiles(1, 128)?, 128);
        self.by_address(&launch.shared_bytes(96 << 10))
    }

    pub(crate) fn warp_groups(&mut self) -> Result<()> {
        require_16_bits(self.device, &self.a, Feature::WarpGroups)?;
        let name = format!("warp_groups::product<{}>", self.types());
        let launch = self.kernel(WARP_GROUPS, name).on(self.tiles(1, WIDEST)?, GROUP_THREADS);
        let (numbers, Self { device, a, b, c, .. }) = (self.numbers(), self);
        let (a, b) = (a.input_map(device, 64)?, b.input_map(device, 64)?);
        let c = c.as_mut().map_or(Rows::absent(), Matrix::output);
        device.launch(&launch.shared_bytes(RING_BYTES), &[&a[..], &b, &c, &numbers].concat())
    }

    /// Step 8, with blocks alone or in pairs. Its strips are 256 columns.
    pub fn widest(&mut self) -> Result<()> {
        self.persistent(PAIRS, self.plan().with_best_cluster(|plan| plan))
    }

    /// Step 8 with the epilogue of one tile beside the products of the next. Its strips are
    /// [`PING_PONG_WIDTH`] columns.
    pub fn ping_pong(&mut self) -> Result<()> {
        require_16_bits(self.device, &self.a, Feature::WarpGroups)?;
        if self.a.is_transposed() || self.b.is_transposed() || self.adds {
            return unsupported("it takes no transposed operand, and does not add to c");
        }
        let (rows, tiles) = (rows_of_a(self.plan(), &self.a), self.tiles(1, 2 * PING_PONG_WIDTH)?);
        let (types, epilogue) = (self.types(), &self.epilogue.name);
        let name =
            format!("warp_groups::ping_pong<{types}, {epilogue}, {PING_PONG_WIDTH}, {rows}>");
        let clusters = tiles.min((self.device.gpu().sms / 2).max(1));
        let launch = self.kernel(PING_PONG, name).on(2 * clusters, GROUP_THREADS).cluster(2);
        let launch = launch.shared_bytes(RING_BYTES + OUTBOX_BYTES + TURNS_BYTES);

        let ([_, sizes @ ..], Self { device, a, b, c, epilogue, .. }) = (self.numbers(), self);
        let (a, b) = (boxes_of(device, a, rows / 2)?, boxes_of(device, b, PING_PONG_WIDTH)?);
        let boxes = c.as_mut().map_or_else(|| Ok(a.clone()), |c| c.output_map(device, 16))?;
        device.launch(&launch, &[&a[..], &b, &boxes, &sizes, &epilogue.fields].concat())
    }

    /// Step 7 or 8, in clusters of one block or two.
    pub(crate) fn in_clusters_of(&mut self, cluster: usize) -> Result<()> {
        let step = if cluster == 2 { PAIRS } else { PERSISTENT };
        self.persistent(step, Plan { cluster, ..self.plan() }.with_best_width(BOX))
    }

    /// Step 8's kernel takes blocks that are alone too.
    fn persistent(&mut self, step: KernelFile, plan: Plan) -> Result<()> {
        require_16_bits(self.device, &self.a, Feature::WarpGroups)?;
        let Plan { cluster, width, .. } = plan;
        let kind = if cluster == 2 { "warp_groups::Multicast" } else { "warp_groups::Alone" };
        let rows = rows_of_a(plan, &self.a);
        let is_boxed = self.c.as_ref().is_some_and(Matrix::can_be_written_by_map);
        let (types, epilogue) = (self.types(), &self.epilogue.name);
        let shape = format!("{width}, {rows}, {kind}, {is_boxed}");
        let name = format!("warp_groups::persistent<{types}, {epilogue}, {shape}>");
        self.tiles(cluster, width)?;
        let launch = self.kernel(step, name).on(plan.blocks(), GROUP_THREADS).cluster(cluster);
        let launch = launch.shared_bytes(RING_BYTES + OUTBOX_BYTES);

        let (numbers, Self { device, a, b, c, epilogue, .. }) = (self.numbers(), self);
        let (a, b) = (boxes_of(device, a, rows)?, boxes_of(device, b, width / cluster)?);
        // The kernel takes c both by a map and by its address, and uses one.
        let (boxes, c) = match c {
            Some(c) if is_boxed => (c.output_map(device, 16)?, Rows::absent()),
            _ => (a.clone(), c.as_mut().map_or(Rows::absent(), Matrix::output)),
        };
        device.launch(&launch, &[&a[..], &b, &boxes, &c, &numbers, &epilogue.fields].concat())
    }

    fn plan(&self) -> Plan<'a> {
        plan_for(self.device, &self.a, &self.b)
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

pub(crate) fn operand(matrix: &Matrix) -> String {
    format!("Operand<{}, {}>", matrix.dtype(), matrix.is_transposed())
}

/// The widest, from which the others begin.
pub(crate) fn plan_for<'a>(device: &'a Device, a: &Matrix, b: &Matrix) -> Plan<'a> {
    let begin_on = |elements| a.begins_on(elements) && b.begins_on(elements);
    let alignment = match (begin_on(BOX), begin_on(SECTOR)) {
        (true, _) => Alignment::Lines,
        (_, true) => Alignment::Sectors,
        _ => Alignment::Vectors,
    };
    Plan::widest(device.gpu(), [a.rows(), b.rows(), a.columns()], alignment)
}

pub(crate) fn require_16_bits(device: &Device, a: &Matrix, feature: Feature) -> Result<()> {
    if a.dtype() == F32 {
        return unsupported("tensor cores take f16 and bf16: they would round f32 to TF32");
    }
    device.gpu().require(feature)
}

/// A width that is not whole boxes has two that overlap in c, and ends between two rows of b.
pub(crate) fn grain_of_widths(b: &Matrix, adds: bool) -> usize {
    if adds || b.is_transposed() { BOX } else { 16 }
}

/// The kernels' `ROWS`. Each is a kernel to compile, so they go in steps.
pub(crate) fn rows_of_a(plan: Plan, a: &Matrix) -> usize {
    plan.rows(if a.is_transposed() { BOX } else { 16 })
}

/// The map by which `pipeline.cuh` reads so many rows of an operand at a time.
pub(crate) fn boxes_of<'m>(
    device: &Device,
    operand: &'m Matrix,
    rows: usize,
) -> Result<Vec<Arg<'m>>> {
    operand.input_map(device, if operand.is_transposed() { BOX } else { rows })
}

//! The steps, and how the first three are launched. `tiled.rs` launches the rest.

use kernel_days::{
    DType::F32,
    Device, Matrix, Result, args,
    course::{Step, if_unsupported, unsupported},
    device::{
        Feature::{TensorCores, WarpGroups},
        Product,
    },
};

use crate::{padded::Padded, plan::Plan, tiled::Tiled};

const NAIVE: Step = Step::new("day73/01_naive.cu", "the definition");
const COALESCED: Step = Step::new("day73/02_coalesced.cu", "lanes along k");
const SHARED_TILES: Step = Step::new("day73/03_shared_tiles.cu", "read once for 32");
const REGISTER_TILES: Step = Step::new("day73/04_register_tiles.cu", "64 sums a thread");
const TENSOR_CORES: Step =
    Step::new("day73/05_tensor_cores.cu", "mma.sync and cp.async").needs(&[TensorCores]);
const WARP_GROUPS: Step =
    Step::new("day73/06_warp_groups.cu", "TMA and wgmma").needs(&[WarpGroups]);
const PERSISTENT: Step =
    Step::new("day73/07_persistent.cu", "no gap between tiles").needs(&[WarpGroups]);
const PAIRS: Step = Step::new("day73/08_pairs.cu", "one read for two blocks").needs(&[WarpGroups]);
const SLICES: Step = Step::new("day73/09_slices.cu", "blocks share a long k").needs(&[WarpGroups]);

pub(crate) const STEPS: &[Step] = &[
    NAIVE,
    COALESCED,
    SHARED_TILES,
    REGISTER_TILES,
    TENSOR_CORES,
    WARP_GROUPS,
    PERSISTENT,
    PAIRS,
    SLICES,
];

pub(crate) fn run(step: &Step, device: &Device, product: Product) -> Result<()> {
    let [m, n, k] = product.sizes();
    if m * n == 0 {
        return Ok(());
    }
    let plan = |team| Plan { team, ..Plan::widest(device.card(), [m, n, k]) }.with_best_width();
    match *step {
        NAIVE | COALESCED | SHARED_TILES => untiled(step, device, product),
        REGISTER_TILES => Tiled::new(device, product).register_tiles(),
        TENSOR_CORES => Tiled::new(device, product).tensor_cores(),
        WARP_GROUPS => Tiled::new(device, product).warp_groups(),
        PERSISTENT => Tiled::new(device, product).persistent(plan(1)),
        PAIRS => Tiled::new(device, product).persistent(plan(2)),
        SLICES => Tiled::new(device, product).slices(),
        _ => best(device, product),
    }
}

// ANCHOR: best
fn best(device: &Device, mut product: Product) -> Result<()> {
    if is_few_long_sums(device, &product) {
        return untiled(&COALESCED, device, product);
    }
    let Product { a, b, .. } = &product;
    let is_ready = a.has_whole_packs_of(8) && b.has_whole_packs_of(8);
    if is_ready || a.dtype() == F32 || !device.card().has(TensorCores) {
        return whole_or_sliced(Tiled::new(device, product));
    }
    // The tensor cores need whole packs, and a copy costs little beside the product.
    let k = a.columns().next_multiple_of(8);
    let pad = |operand: &Matrix| Padded::copy_of(device, operand, [operand.rows(), k]);
    let (a, b) = (pad(a)?, pad(b)?);
    let product = Product::new(a.matrix()?, b.matrix()?, product.c.view_mut())?;
    whole_or_sliced(Tiled::new(device, product))
}

fn whole_or_sliced(mut product: Tiled) -> Result<()> {
    if !product.plan().gains_by_slices() {
        return product.fastest();
    }
    product.slices().or_else(if_unsupported(|| product.fastest()))
}
// ANCHOR_END: best

/// Without step 9, one block would go all along k with a tile that is nearly empty. Step 2 gives
/// each element a warp.
fn is_few_long_sums(device: &Device, product: &Product) -> bool {
    let (Product { a, b, c, scale, adds, .. }, [m, n, k]) = (product, product.sizes());
    let is_plain = scale.is_none() && !adds && c.dtype() == a.dtype();
    let can_slice = a.dtype() != F32 && device.card().has(WarpGroups);
    let suits = m * n <= 256 && (1024..=1 << 28).contains(&k);
    suits && !can_slice && is_plain && [a, b, c].into_iter().all(Matrix::is_dense)
}

/// Steps 1 to 3, which are given dense tensors.
fn untiled(step: &Step, device: &Device, mut product: Product) -> Result<()> {
    let [m, n, k] = product.sizes();
    if m.saturating_mul(n).saturating_mul(k.max(64)) > 1 << 36 && *step != SHARED_TILES {
        return unsupported("it would take seconds past 2^36 multiplications");
    }
    let kernel = step.kernel(format!("product<{}>", product.a.dtype()));
    let launch = match *step {
        NAIVE => kernel.on((m * n).div_ceil(256), 256),
        COALESCED => kernel.on((m * n).div_ceil(8), 256),
        _ => kernel.on(m.div_ceil(32) * n.div_ceil(32), [32, 32]),
    };
    let tensors = [product.a.input()[0], product.b.input()[0], product.c.output()[0]];
    device.launch(&launch, &[tensors, *args![m as i64, n as i64, k as i64]].concat())
}

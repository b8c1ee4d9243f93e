//! The operator's API, and which step `best` takes.

use kernel_days::{
    DType::F32,
    Device, Matrix, Result,
    device::{
        Feature::{TensorCores, WarpGroups},
        Product,
    },
    if_unsupported, unsupported,
};
use ops::padded::Padded;

use crate::{
    f32_tiles::f32_tiles,
    few_rows::{self, few_rows},
    plan::Way,
    split_k::split_k,
    swapped::swapped,
    tiled::{Tiled, grain_of_widths, plan_for},
    untiled,
};

pub(crate) type Launcher = fn(&Device, Product) -> Result<()>;

/// Writes c = a·bᵀ, where `a` is [m, k], `b` is [n, k] and `c` is [m, n].
///
/// `a` and `b` are both f32, f16 or bf16, and `c` has that type or f32. Sums are in f32. Each is a
/// tensor, some of its [columns](kernel_days::Tensor::columns), or the
/// [transpose](Matrix::transposed) of either.
///
/// On a GPU a call only queues the work, and once warm it does not allocate device memory.
pub fn matmul<'t>(
    device: &Device,
    a: impl Into<Matrix<'t>>,
    b: impl Into<Matrix<'t>>,
    c: impl Into<Matrix<'t>>,
) -> Result<()> {
    matmul_with(best, device, Product::new(a.into(), b.into(), c.into())?)
}

pub(crate) fn matmul_with(launch: Launcher, device: &Device, product: Product) -> Result<()> {
    if product.c.rows() * product.c.columns() == 0 { Ok(()) } else { launch(device, product) }
}

// ANCHOR: best
pub(crate) fn best(device: &Device, mut product: Product) -> Result<()> {
    if is_few_long_sums(device, &product) {
        return untiled::coalesced(device, product);
    }
    let Product { a, b, .. } = &product;
    let is_ready = a.has_whole_vectors_of(8) && b.has_whole_vectors_of(8);
    if is_ready || a.dtype() == F32 || !device.gpu().has(TensorCores) {
        return by_shape(device, product);
    }
    // The tensor cores need whole vectors, and a copy costs little beside the product.
    let k = a.columns().next_multiple_of(8);
    let pad = |operand: &Matrix| Padded::copy_of(device, operand, [operand.rows(), k]);
    let (a, b) = (pad(a)?, pad(b)?);
    let product = Product::new(a.matrix()?, b.matrix()?, product.c.view_mut())?;
    by_shape(device, product)
}

/// For a product with some elements. It is public for day 74.
pub fn by_shape(device: &Device, mut product: Product) -> Result<()> {
    let Product { a, b, c, scale, adds, .. } = &product;
    let swapped_grain = c.has_whole_vectors_of(2).then(|| grain_of_widths(a, false));
    match a.dtype() {
        _ if scale.is_some() || *adds => unsupported("only a tile's kernel has an epilogue"),
        F32 => f32_tiles(device, &mut product),
        _ if has_few_rows(device, &product) => few_rows(device, &mut product),
        _ => match plan_for(device, a, b).way(grain_of_widths(b, false), swapped_grain) {
            Way::Swapped => swapped(device, &mut product),
            Way::SplitK => split_k(device, &mut product),
            Way::Whole => unsupported("whole tiles suit it"),
        },
    }
    .or_else(if_unsupported(|| Tiled::new(device, product).fastest()))
}
// ANCHOR_END: best

/// Without a split k, one block would go all along it with a tile that is nearly empty. Step 2
/// gives each element a warp.
fn is_few_long_sums(device: &Device, product: &Product) -> bool {
    let (Product { a, b, c, scale, adds, .. }, [m, n, k]) = (product, product.sizes());
    let is_plain = scale.is_none() && !adds && c.dtype() == a.dtype();
    let can_split = match a.dtype() {
        F32 => a.has_whole_vectors_of(4) && b.has_whole_vectors_of(4),
        _ => device.gpu().has(WarpGroups),
    };
    let suits = m * n <= 256 && (1024..=1 << 28).contains(&k);
    suits && !can_split && is_plain && [a, b, c].into_iter().all(Matrix::is_dense)
}

/// On Hopper the TMA does as well as step 10 from 9 rows on, or with more blocks than run at once.
/// And step 9 does better if a long k leaves most SMs without one.
fn has_few_rows(device: &Device, product: &Product) -> bool {
    let ([m, n, k], gpu) = (product.sizes(), device.gpu());
    let blocks = n.div_ceil(few_rows::COLUMNS);
    match gpu.has(WarpGroups) {
        true => m <= 8 && blocks <= 4 * gpu.sms && (2 * blocks >= gpu.sms || k <= 4096),
        false => m <= few_rows::MOST_ROWS,
    }
}

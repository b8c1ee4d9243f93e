//! How steps 1 to 3 are launched. They are given dense tensors.

use kernel_days::{
    Device, Result, args,
    device::{Dim3, KernelFile, Product},
    unsupported,
};

use crate::kernels::{COALESCED, NAIVE, SHARED_TILES};

pub(crate) fn naive(device: &Device, product: Product) -> Result<()> {
    let blocks = outputs_if_few(&product)?.div_ceil(256);
    launch(NAIVE, device, product, blocks, 256)
}

pub(crate) fn coalesced(device: &Device, product: Product) -> Result<()> {
    let blocks = outputs_if_few(&product)?.div_ceil(8);
    launch(COALESCED, device, product, blocks, 256)
}

pub(crate) fn shared_tiles(device: &Device, product: Product) -> Result<()> {
    let [m, n, _] = product.sizes();
    launch(SHARED_TILES, device, product, m.div_ceil(32) * n.div_ceil(32), [32, 32])
}

fn outputs_if_few(product: &Product) -> Result<usize> {
    let [m, n, k] = product.sizes();
    if m.saturating_mul(n).saturating_mul(k.max(64)) > 1 << 36 {
        return unsupported("it would take seconds past 2^36 multiplications");
    }
    Ok(m * n)
}

fn launch(
    file: KernelFile,
    device: &Device,
    mut product: Product,
    blocks: usize,
    threads: impl Into<Dim3>,
) -> Result<()> {
    let [m, n, k] = product.sizes();
    let launch = file.kernel(format!("product<{}>", product.a.dtype())).on(blocks, threads);
    let tensors = [product.a.input()[0], product.b.input()[0], product.c.output()[0]];
    device.launch(&launch, &[tensors, *args![m as i64, n as i64, k as i64]].concat())
}

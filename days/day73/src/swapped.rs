//! How `best` launches `swapped.cu`.

use kernel_days::{Device, Result, device::Product};

use crate::{
    kernels::SWAPPED,
    tiled::{Epilogue, Tiled},
};

/// For a plain product, with rows of c that are whole pairs of elements.
pub(crate) fn swapped(device: &Device, product: &mut Product) -> Result<()> {
    let Product { a, b, c, .. } = product;
    let name = format!("StoreTransposed<{}>", c.dtype());
    let epilogue = Epilogue { name, fields: c.output().into() };
    Tiled::with_epilogue(device, b.view(), a.view(), None, epilogue).in_file(SWAPPED).best_fitted()
}

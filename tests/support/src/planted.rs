//! How the days plant a bug in a real kernel.

use std::fs;

use kernel_days::{Device, device::KernelFile};

/// Has `device` run `file` with `right` changed to `wrong`.
pub fn plant(device: &mut Device, file: KernelFile, right: &str, wrong: &str) {
    let source = file.plain_text().unwrap();
    assert!(source.contains(right), "{file} no longer has {right}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.cu");
    fs::write(&path, source.replace(right, wrong)).unwrap();
    device.substitute(file, &path).unwrap();
}

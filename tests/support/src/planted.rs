//! How the days plant a bug in a real kernel.

use std::{fs, path::Path};

use kernel_days::Device;

/// Has `device` run `file` with `right` changed to `wrong`.
pub fn plant(device: &mut Device, file: &str, right: &str, wrong: &str) {
    let source = fs::read_to_string(Path::new("../../kernels").join(file)).unwrap();
    assert!(source.contains(right), "{file} no longer has {right}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edited.cu");
    fs::write(&path, source.replace(right, wrong)).unwrap();
    device.substitute(file, &path).unwrap();
}

//! Includes mean what they mean to a compiler. `KERNEL_DAYS_DEVICE=cuda` tries NVRTC's.

use std::{fs, path::Path};

use kernel_days::{
    COMMON, DType, Device, args,
    cuda::Nvrtc,
    device::{Gpu, Source},
};

use crate::values;

const KERNEL: &str = r#"
#if 0
#include "broken.cuh"
#endif
/*
#include "../common/types.cuh"
*/
#include "a/value.cuh"
#include "b/value.cuh"
#define MERGE "../common/reduce.cuh"
#include MERGE
#include "types.cuh"
__global__ void answer(float* out) { *out = A + B + WARP; }
"#;

fn answer(folder: &Path) -> f64 {
    let mut device = Device::from_env().unwrap();
    device.substitute(COMMON.file("mine.cu"), &folder.join("mine.cu")).unwrap();
    let mut out = device.empty(DType::F32, &[1]).unwrap();
    device.launch(&COMMON.file("mine.cu").kernel("answer").on(1, 1), args![&mut out]).unwrap();
    values(&device, &out)[0]
}

#[test]
fn conditions_comments_and_namesakes_work_and_every_edit_to_a_header_counts() {
    let folder = tempfile::tempdir().unwrap();
    let write = |file: &str, text: &str| {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("mine.cu", KERNEL);
    write("broken.cuh", "#endif\n");
    write("a/value.cuh", "constexpr int A = 100;\n");
    write("b/value.cuh", "constexpr int B = 1000;\n");
    assert_eq!(answer(folder.path()), 1132.0);

    write("b/value.cuh", "constexpr int B = 2000;\n");
    assert_eq!(answer(folder.path()), 2132.0);

    let types = fs::read_to_string("kernels/common/types.cuh").unwrap();
    write("types.cuh", &types.replace("WARP = 32", "WARP = 16"));
    assert_eq!(answer(folder.path()), 2116.0);
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_takes_headers_as_windows_saves_them() {
    let folder = tempfile::tempdir().unwrap();
    let kernel = "#include \"mine.h\"\n#include \"../common/math.cuh\"\n\
                  __global__ void answer(float* out) { *out = MINE + EDITED; }";
    let types = COMMON.file("types.cuh").plain_text().unwrap() + "constexpr int EDITED = 1;";
    for (name, text) in [("a.cu", kernel), ("mine.h", "#define MINE 1\n"), ("types.cuh", &types)] {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        fs::write(folder.path().join(name), text).unwrap();
    }
    let source = Source::read(&folder.path().join("a.cu"), &COMMON).unwrap();
    let cubin = Nvrtc::get().unwrap().compile(&source, "answer", &Gpu::h100()).unwrap();
    assert!(cubin.code.starts_with(b"\x7fELF"));
}

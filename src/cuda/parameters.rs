//! A kernel's parameters, read from its compiled code. Drivers before CUDA 12.4 cannot tell them.

use std::ops::Range;

use itertools::Itertools;
use object::{Object, ObjectSection};

/// The bytes that each takes, counted from the first. `code` is a cubin or PTX.
pub(super) fn of(code: &[u8], symbol: &str) -> Option<Vec<Range<usize>>> {
    match object::File::parse(code) {
        Ok(cubin) => in_info(cubin.section_by_name(&format!(".nv.info.{symbol}"))?.data().ok()?),
        Err(_) => in_ptx(str::from_utf8(code).ok()?, symbol),
    }
}

/// The section that `cuobjdump -elf` prints. A record is a format, an attribute and 16 bits, which
/// are its value or the length of what follows.
fn in_info(mut records: &[u8]) -> Option<Vec<Range<usize>>> {
    const EIFMT_SVAL: u8 = 4;
    const EIATTR_KPARAM_INFO: u8 = 0x17;
    let number = |low, high| usize::from(u16::from_le_bytes([low, high]));
    let mut places = Vec::new();
    while let Some((&[format, attribute, low, high], rest)) = records.split_first_chunk() {
        let value;
        (value, records) =
            rest.split_at_checked(if format == EIFMT_SVAL { number(low, high) } else { 0 })?;
        if attribute == EIATTR_KPARAM_INFO {
            let field = |at: usize| Some(number(*value.get(at)?, *value.get(at + 1)?));
            let (offset, size) = (field(6)?, field(10)? >> 2);
            places.push(offset..offset + size);
        }
    }
    places.sort_by_key(|place| place.start);
    // The compiler may leave a gap before them all, to align a tensor map.
    let gap = places.first().map_or(0, |first| first.start);
    Some(places.into_iter().map(|place| place.start - gap..place.end - gap).collect())
}

/// Each is declared as `.param .u64 name` or `.param .align 8 .b8 name[24]`.
fn in_ptx(ptx: &str, symbol: &str) -> Option<Vec<Range<usize>>> {
    let (list, _) = ptx.split_once(&format!(".entry {symbol}("))?.1.split_once(')')?;
    let mut end = 0usize;
    let place = |declaration: &str| {
        let words = declaration.split([' ', '\t', '\n', '[', ']']).filter(|word| !word.is_empty());
        let words = words.collect_vec();
        let bits = |word: &&str| word.strip_prefix('.')?.get(1..)?.parse::<usize>().ok();
        let element = words.iter().find_map(bits)? / 8;
        // After the type, `.align` is about what a pointer points to.
        let alignment =
            if *words.get(1)? == ".align" { words.get(2)?.parse().ok()? } else { element };
        let start = end.checked_next_multiple_of(alignment)?;
        end = start + element * words.last()?.parse().unwrap_or(1);
        Some(start..end)
    };
    list.split(',').filter(|declaration| !declaration.trim().is_empty()).map(place).collect()
}

#[cfg(test)]
mod tests {
    use base::{Gpu, Source};

    use super::*;
    use crate::cuda::Nvrtc;

    #[test]
    #[ignore = "needs NVRTC"]
    fn machine_code_and_ptx_give_the_places_that_c_would() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernels.cu");
        let text = "struct alignas(64) Map { long long words[16]; };
                    struct Rows { const float* first; long long stride; int count; };
                    __global__ void several(Map map, Rows rows, int count, float* out, float x) {}
                    __global__ void none() {}";
        std::fs::write(&path, text).unwrap();
        let (source, gpus) = (Source::read(&path, &crate::COMMON).unwrap(), Gpu::generations());
        let as_ptx = Gpu { stands_in: true, ..gpus[1].clone() };
        for gpu in gpus[..3].iter().chain([&as_ptx]) {
            let places = |name| {
                let cubin = Nvrtc::get().unwrap().compile(&source, name, gpu).unwrap();
                of(&cubin.code, cubin.symbol.to_str().unwrap()).unwrap()
            };
            assert_eq!(places("several"), [0..128, 128..152, 152..156, 160..168, 168..172]);
            assert!(places("none").is_empty());
        }
    }
}

//! An update in two steps loses terms, as on a GPU, and one that is done properly does not.

use kernel_days::{COMMON, DType, Device, args};
use sim::Counts;

use crate::{counts, simulator, upload, values};

/// Blocks of 64 threads, and one in how many threads adds: lanes, warps, blocks, and far blocks.
const RIVALS: [(usize, usize); 5] = [(1, 1), (1, 32), (2, 64), (6, 320), (150, 64)];

fn count(device: &Device, way: &str, (blocks, every): (usize, usize)) -> (usize, Counts) {
    let [mut total, mut lock] = [(); 2].map(|()| upload(device, DType::I32, [0.0]));
    let mut out = device.empty(DType::I32, &[blocks * 64]).unwrap();
    let launch = COMMON.file("updates.cu").kernel(format!("count<{way}>")).on(blocks, 64);
    device.launch(&launch, args![&mut total, &mut lock, &mut out, every as i32]).unwrap();
    (values(device, &total)[0] as usize, counts::take(device))
}

#[test]
fn a_load_and_then_a_store_loses_terms() {
    let device = simulator();
    for way in [
        "fenced_volatile",
        "read_and_exchange",
        "fence_in_between",
        "take_and_put_back",
        "swap_without_retry",
    ] {
        for (blocks, every) in RIVALS {
            let (total, _) = count(&device, way, (blocks, every));
            assert!(total < (blocks * 64).div_ceil(every), "{way}, {blocks} blocks, 1 in {every}");
        }
    }
}

#[test]
fn retries_and_locks_lose_nothing_and_count_as_if_no_thread_came_between() {
    let device = simulator();
    for (way, atomics_each) in
        [("swap_until_done", 1), ("reload_until_done", 1), ("swap_lock", 2), ("exchange_lock", 1)]
    {
        for (blocks, every) in RIVALS {
            let (total, counts) = count(&device, way, (blocks, every));
            assert_eq!(total, (blocks * 64).div_ceil(every), "{way}");
            assert_eq!(counts.atomics as usize, atomics_each * total, "{way}");
            if !way.ends_with("lock") {
                assert_eq!(counts.writes.requests as usize, 2 * blocks, "{way}");
                assert_eq!(counts.reads.requests as usize, total.min(2 * blocks), "{way}");
            }
        }
    }
}

//! What only a GPU can show. Run with `cargo test -p day61 -- --ignored`.

use course::{BEST, Case};
use day61::DAY;
use kernel_days::{DType, Device};

#[test]
#[ignore = "needs a GPU with 20 GiB"]
fn best_is_right_past_the_limits_of_a_grid_and_of_32_bits() {
    let device = Device::cuda(0).unwrap();
    for shape in [[2_200_000, 2], [40_000_000, 3], [524_289, 8192], [2, 20_000_001]] {
        let verdict =
            DAY.check(&device, &BEST, &Case::new("forward", DType::Bf16, &shape)).unwrap();
        assert!(verdict.passed(), "{shape:?}: {verdict:?}");
    }
}

//! `cargo bench -p day71`

fn main() -> std::process::ExitCode {
    test_support::bench(&day71::DAY)
}

//! `cargo bench -p day63`

fn main() -> std::process::ExitCode {
    test_support::bench(&day63::DAY)
}

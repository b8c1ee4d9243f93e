//! `cargo bench -p day61`

fn main() -> std::process::ExitCode {
    test_support::bench(&day61::DAY)
}

//! `cargo bench -p day62`

fn main() -> std::process::ExitCode {
    test_support::bench(&day62::DAY)
}

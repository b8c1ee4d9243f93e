//! `cargo bench -p day74`

fn main() -> std::process::ExitCode {
    test_support::bench(&day74::DAY)
}

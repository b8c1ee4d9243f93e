//! `cargo bench -p day73`

fn main() -> std::process::ExitCode {
    test_support::bench(&day73::DAY)
}

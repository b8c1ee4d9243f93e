//! `cargo bench -p day72`

fn main() -> std::process::ExitCode {
    test_support::bench(&day72::DAY)
}

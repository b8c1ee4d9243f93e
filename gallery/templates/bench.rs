//! `cargo bench -p dayNN`

fn main() -> std::process::ExitCode {
    test_support::bench(&dayNN::DAY)
}

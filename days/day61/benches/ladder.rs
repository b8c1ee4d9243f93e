//! `cargo bench -p day61`

fn main() -> std::process::ExitCode {
    day61::DAY.bench()
}

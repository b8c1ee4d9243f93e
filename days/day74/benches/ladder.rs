//! `cargo bench -p day74`

fn main() -> std::process::ExitCode {
    day74::DAY.bench()
}

//! `cargo bench -p day73`

fn main() -> std::process::ExitCode {
    day73::DAY.bench()
}

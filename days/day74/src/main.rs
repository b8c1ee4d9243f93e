//! `cargo run -p day74`

fn main() -> std::process::ExitCode {
    course::main(&day74::DAY)
}

//! `cargo run -p day73`

fn main() -> std::process::ExitCode {
    course::main(&day73::DAY)
}

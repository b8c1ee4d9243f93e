//! `cargo run -p day63`

fn main() -> std::process::ExitCode {
    course::main(&day63::DAY)
}

//! `cargo run -p day62`

fn main() -> std::process::ExitCode {
    course::main(&day62::DAY)
}

//! `cargo run -p day61`

fn main() -> std::process::ExitCode {
    course::main(&day61::DAY)
}

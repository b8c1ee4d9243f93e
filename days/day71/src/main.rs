//! `cargo run -p day71`

fn main() -> std::process::ExitCode {
    course::main(&day71::DAY)
}

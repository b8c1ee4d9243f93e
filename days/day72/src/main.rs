//! `cargo run -p day72`

fn main() -> std::process::ExitCode {
    course::main(&day72::DAY)
}

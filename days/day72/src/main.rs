//! `cargo run -p day72`

fn main() -> std::process::ExitCode {
    day72::DAY.main()
}

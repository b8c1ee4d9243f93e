//! `cargo run -p day71`

fn main() -> std::process::ExitCode {
    day71::DAY.main()
}

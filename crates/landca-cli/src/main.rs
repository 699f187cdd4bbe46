//! The landca program.

fn main() -> std::process::ExitCode {
    landca_cli::main(std::env::args_os()).into()
}

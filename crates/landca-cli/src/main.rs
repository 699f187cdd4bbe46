//! The landca program.

/// A run frees and takes many arrays the size of the map. This allocator reuses their memory, and in large pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    landca_cli::main(std::env::args_os()).into()
}

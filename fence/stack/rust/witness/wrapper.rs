//! Stands before rustc. It offers the witness to the repository's own crates,
//! and keeps their lints from refusing what the fence adds to them.
//!
//! A shell would not do: it may drop variables such as `CARGO_BIN_EXE_my-tool`.

use std::env;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

fn main() -> io::Result<()> {
    let mut args = env::args_os().skip(1);
    let mut rustc = Command::new(args.next().ok_or(io::ErrorKind::InvalidInput)?);
    rustc.args(args);
    // A build script that probes the compiler names no crate.
    let is_own = env::var_os("CARGO_CRATE_NAME").is_some()
        && env::var_os("CARGO_MANIFEST_DIR").is_some_and(|dir| Path::new(&dir).starts_with("/checkout"));
    if let (true, Ok(name)) = (is_own, env::var("FENCEPOST_WITNESS")) {
        if !env::args_os().any(|arg| arg.to_string_lossy().starts_with("--cap-lints")) {
            rustc.arg("--cap-lints=allow");
        }
        rustc.args(["-L", "dependency=/fencepost/rust/witness", "--extern"]);
        rustc.arg(format!("{name}=/fencepost/rust/witness/libfencepost_witness.rlib"));
    }
    Err(rustc.exec())
}

//! Stands in for a test program, or for rustdoc, and records how cargo would
//! have run it. The fence runs it afterwards, in a sandbox of its own.

use std::env;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;

fn main() -> io::Result<()> {
    let first = env::args().nth(1).ok_or(io::ErrorKind::InvalidInput)?;
    let name = match first.rsplit_once('/') {
        Some((_, program)) if !first.starts_with('-') => program.to_owned(),
        _ => format!("doctests-{}", env::var("CARGO_PKG_NAME").unwrap_or_default()),
    };
    let mut command = vec![env::current_dir()?.into_os_string().into_vec()];
    command.extend(env::args_os().skip(1).map(OsStringExt::into_vec));
    let record = format!("/fencepost/rust/out/commands/{name}");
    fs::write(format!("{record}.env"), fs::read("/proc/self/environ")?)?;
    fs::write(format!("{record}.args"), command.join(&0))
}

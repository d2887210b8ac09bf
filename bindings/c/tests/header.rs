//! The committed header is the one that the sources give. `UPDATE_HEADER=1` writes it instead.

use std::path::Path;
use std::{env, fs};

/// cbindgen would give the wrappers of pointers types of their own. It sees through `MaybeUninit`,
/// which here only stands in for their opening bracket.
const POINTERS: [(&str, &str); 4] = [
    (": In<In<c_char>>", ": *const *const c_char"),
    (": In<", ": MaybeUninit<*const "),
    (": Out<", ": MaybeUninit<*mut "),
    (": User", ": *mut c_void"),
];

#[test]
fn the_header_is_up_to_date() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut sources = String::new();
    for line in fs::read_to_string(root.join("src/lib.rs"))?.lines() {
        if let Some(module) =
            line.strip_prefix("pub use ").and_then(|rest| rest.strip_suffix("::*;"))
        {
            let source = fs::read_to_string(root.join(format!("src/{module}.rs")))?;
            sources += &format!("mod {module} {{\n{source}}}\n");
        }
    }
    let joined = Path::new(env!("CARGO_TARGET_TMPDIR")).join("throng_c.rs");
    fs::write(&joined, POINTERS.iter().fold(sources, |text, (from, to)| text.replace(from, to)))?;

    let config = cbindgen::Config::from_file(root.join("cbindgen.toml"))?;
    let mut fresh = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(joined).generate()?.write(&mut fresh);
    let header = root.join("include/throng.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&header, &fresh)?;
    }
    let remedy = "run `UPDATE_HEADER=1 cargo test -p throng-c --test header`";
    assert!(fs::read(header)? == fresh, "include/throng.h is stale; {remedy}");
    Ok(())
}

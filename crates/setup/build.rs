//! Lists the adapters' sources for embedding. The hosts run TypeScript, so building needs no Node.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};
use walkdir::WalkDir;

const PACKAGES: [&str; 5] = ["bursar", "client", "opencode-v1", "opencode-v2", "pi"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut list = String::new();
    for package in PACKAGES {
        let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(format!("../../packages/{package}/src"));
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in WalkDir::new(&folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "ts") {
                let name = path.strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
                writeln!(list, "Source {{ package: {package:?}, name: {name:?}, text: include_str!({path:?}) }},")?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("sources.rs"), format!("&[{list}]"))?)
}

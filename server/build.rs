//! Builds the islands to wasm and packs them with the styles and scripts, so that plain `cargo build`
//! gives one self-contained binary.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

const WASM_TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_release = env::var("PROFILE")? == "release";
    for path in ["Cargo.lock", "Cargo.toml", "app/Cargo.toml", "public", "style"] {
        println!("cargo::rerun-if-changed={}", root.join(path).display());
    }

    let wasm = build_wasm(&root, &out, is_release)?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).out_name("app").web(true)?.typescript(false).omit_default_module_path(false);
    bindgen.remove_name_section(true).remove_producers_section(true).generate(out.join("bound"))?;

    let styles = join_styles(&root.join("style"))?;
    let mut assets = vec![("stepmark.css".to_owned(), styles)];
    assets.extend(files_in(&root.join("public"))?);
    assets.extend(files_in(&out.join("bound"))?);
    embed(&assets, &out, if is_release { Compression::best() } else { Compression::fast() })
}

fn build_wasm(root: &Path, out: &Path, is_release: bool) -> Result<PathBuf> {
    let libraries = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", WASM_TARGET])
        .output()?;
    ensure!(
        Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir(),
        "Rust's {WASM_TARGET} target is missing. Run `rustup target add {WASM_TARGET}`, or use scripts/run, which installs it."
    );
    // A folder of its own, since the cargo that runs this script holds the lock on the usual one.
    // OUT_DIR is PROFILE/build/PACKAGE/out, and clippy, tests and builds each get another PACKAGE.
    let target = out.ancestors().nth(3).context("OUT_DIR has an unknown shape")?.join("wasm");
    let profile = if is_release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--package=stepmark-app", "--lib", "--crate-type=cdylib", "--features=hydrate"])
        .args(["--target", WASM_TARGET, "--profile", profile, "--target-dir"])
        .arg(&target)
        .current_dir(root)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(std::io::stderr())
        .status()?;
    ensure!(status.success(), "the wasm build failed");

    let wasm = target.join(WASM_TARGET).join(profile).join("stepmark_app.wasm");
    // Cargo lists the sources that went in, so editing a page that is only on the server rebuilds no wasm.
    let listing = fs::read_to_string(wasm.with_extension("d"))?.replace("\\ ", "\0");
    for source in listing.split_whitespace().skip(1) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(wasm)
}

/// The sheets that `index.css` imports, as one, so that a page waits for one request.
fn join_styles(folder: &Path) -> Result<Vec<u8>> {
    let mut joined = Vec::new();
    for line in fs::read_to_string(folder.join("index.css"))?.lines() {
        if let Some(import) = line.strip_prefix("@import ") {
            let name = import.trim_matches(['"', ';']);
            joined.extend(fs::read(folder.join(name)).with_context(|| format!("cannot read style/{name}"))?);
        }
    }
    Ok(joined)
}

/// The name and content of each file in a folder, in name order.
fn files_in(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
        }
    }
    files.sort();
    Ok(files)
}

/// Writes `assets.rs`: each asset compressed, and a hash of them all.
fn embed(assets: &[(String, Vec<u8>)], out: &Path, level: Compression) -> Result<()> {
    let mut hasher = blake3::Hasher::new();
    let mut entries = String::new();
    for (name, bytes) in assets {
        hasher.update(name.as_bytes()).update(bytes);
        let path = out.join(format!("{name}.gz"));
        let mut encoder = GzEncoder::new(fs::File::create(&path)?, level);
        encoder.write_all(bytes)?;
        encoder.finish()?;
        write!(entries, "({name:?}, include_bytes!({path:?})),")?;
    }
    let build = &hasher.finalize().to_hex()[..12];
    let code =
        format!("pub const BUILD: &str = {build:?};\nstatic GZIPPED: &[(&str, &[u8])] = &[{entries}];\n");
    Ok(fs::write(out.join("assets.rs"), code)?)
}

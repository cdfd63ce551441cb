//! Builds the UI, so that a plain `cargo build` yields a whole program.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

const UI: &str = "../../../ui";
const UI_INPUTS: [&str; 5] = ["src", "index.html", "package.json", "package-lock.json", "vite.config.ts"];

fn modified(path: &str) -> Option<SystemTime> {
    Path::new(UI).join(path).metadata().and_then(|file| file.modified()).ok()
}

fn npm(args: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    match Command::new(program).args(args).current_dir(UI).status() {
        Ok(status) => assert!(status.success(), "`npm {}` failed in ui/", args.join(" ")),
        Err(error) => panic!("the UI needs Node.js 20 or later, and npm could not be run: {error}"),
    }
}

fn main() {
    for input in UI_INPUTS {
        println!("cargo::rerun-if-changed={UI}/{input}");
    }
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        npm(&["ci", "--no-audit", "--no-fund"]);
    }
    npm(&["run", "build"]);
}

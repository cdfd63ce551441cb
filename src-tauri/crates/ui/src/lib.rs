//! The built UI. Only the two programs depend on this, so that a change to the UI recompiles nothing else.

use include_dir::{Dir, File, include_dir};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../../ui/dist");

/// `path` has no leading slash: `index.html`, `assets/NAME`.
pub fn file(path: &str) -> Option<&'static [u8]> {
    FILES.get_file(path).map(File::contents)
}

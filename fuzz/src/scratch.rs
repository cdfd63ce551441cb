//! A real data directory for the targets.

use tempfile::TempDir;
use watchdesk_console::{Console, Options};

pub struct Scratch {
    pub console: Console,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().expect("a folder can be made");
        let options = Options { data_dir: Some(folder.path().to_owned()), ..Options::default() };
        Self { console: Console::open(options).expect("a new directory opens"), _folder: folder }
    }
}

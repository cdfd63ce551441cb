//! The system clipboard.

use arboard::Clipboard;
use parking_lot::Mutex;
use watchdesk_console::{Error, Result};

/// Kept open, because on Linux what was copied is gone once its owner is.
static CLIPBOARD: Mutex<Option<Clipboard>> = Mutex::new(None);

fn with<T>(work: impl FnOnce(&mut Clipboard) -> std::result::Result<T, arboard::Error>) -> Result<T> {
    let mut slot = CLIPBOARD.lock();
    let opened = slot.take().map_or_else(Clipboard::new, Ok);
    opened
        .and_then(|clipboard| work(slot.insert(clipboard)))
        .map_err(|error| Error::Invalid(format!("the clipboard failed: {error}")))
}

pub fn copy(text: &str) -> Result<()> {
    with(|clipboard| clipboard.set_text(text))
}

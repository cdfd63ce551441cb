//! The system clipboard.

use std::time::{Duration, Instant};

use arboard::Clipboard;
#[cfg(target_os = "macos")]
use arboard::SetExtApple;
#[cfg(all(unix, not(target_os = "macos")))]
use arboard::SetExtLinux;
#[cfg(windows)]
use arboard::SetExtWindows;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use watchdesk_console::{Error, REVEAL_SECONDS, Result};

use crate::shown::Shown;

/// Kept open, because on Linux what was copied is gone once its owner is.
static CLIPBOARD: Mutex<Option<Clipboard>> = Mutex::new(None);
/// The revealed value that is on the clipboard, and since when.
static LENT: Mutex<Option<(SecretString, Instant)>> = Mutex::new(None);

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

/// Copies the revealed value, and takes it back when its time is over or as soon as the window locks.
pub fn lend(value: SecretString, from: Shown) -> Result<()> {
    with(|clipboard| clipboard.set().exclude_from_history().text(value.expose_secret()))?;
    let since = Instant::now();
    *LENT.lock() = Some((value, since));
    std::thread::spawn(move || {
        while since.elapsed().as_secs() < u64::from(REVEAL_SECONDS) && from.is_signed_in() {
            std::thread::sleep(Duration::from_millis(200));
        }
        // A later copy has a time of its own.
        if LENT.lock().as_ref().is_some_and(|(_, at)| *at == since) {
            take_back();
        }
    });
    Ok(())
}

/// Leaves alone whatever the user has copied since.
pub fn take_back() {
    let Some((value, _)) = LENT.lock().take() else { return };
    let is_ours = |clipboard: &mut Clipboard| clipboard.get_text().is_ok_and(|text| text == value.expose_secret());
    if let Err(error) = with(|clipboard| if is_ours(clipboard) { clipboard.clear() } else { Ok(()) }) {
        tracing::warn!(%error, "a revealed value could not be taken off the clipboard");
    }
}

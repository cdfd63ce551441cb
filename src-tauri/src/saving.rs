//! Saves to a file that the person chooses.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;
use watchdesk_console::Error;
use watchdesk_console::durable::Draft;

use crate::failure::Answer;

/// `None` if the dialog was cancelled.
pub fn choose(app: &AppHandle, title: &str, name: &str) -> Option<PathBuf> {
    app.dialog().file().set_title(title).set_file_name(name).blocking_save_file()?.into_path().ok()
}

/// The chosen file is replaced only once all is on disk, so a failure leaves an older one whole.
pub fn save<T>(
    app: &AppHandle,
    title: &str,
    name: &str,
    write: impl FnOnce(&mut dyn Write) -> Answer<T>,
) -> Answer<Option<T>> {
    let Some(path) = choose(app, title, name) else { return Ok(None) };
    let draft = Draft::of(&path).map_err(Error::Output)?;
    let mut out = BufWriter::new(draft.file());
    let written = write(&mut out)?;
    out.into_inner().map_err(|error| Error::Output(error.into_error()))?;
    draft.replace().map_err(Error::Output)?;
    Ok(Some(written))
}

//! What a damaged database gets in place of the window: the choice to restore a backup or to start anew.

use tauri::AppHandle;
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogKind, MessageDialogResult};
use watchdesk_console::{Console, Options};

const RESTORE: &str = "Restore a backup…";
const START_ANEW: &str = "Start anew";

/// Blocks on its dialogs, and then quits or starts Watchdesk again.
pub fn offer(app: &AppHandle, options: &Options, cause: &str) {
    let question = format!(
        "It cannot be opened ({cause}), and was left as it is.\n\n\
         You can restore a backup, or start with an empty database. Either way the damaged files are kept, in the \
         folder set-aside of the data directory."
    );
    loop {
        let buttons = MessageDialogButtons::YesNoCancelCustom(RESTORE.into(), START_ANEW.into(), "Quit".into());
        let asking = app.dialog().message(&question).title("Watchdesk's database is damaged");
        let backup = match asking.kind(MessageDialogKind::Error).buttons(buttons).blocking_show_with_result() {
            MessageDialogResult::Custom(choice) if choice == START_ANEW => None,
            MessageDialogResult::Custom(choice) if choice == RESTORE => {
                let chosen = app.dialog().file().set_title("Restore a backup").blocking_pick_file();
                let Some(path) = chosen.and_then(|file| file.into_path().ok()) else { continue };
                Some(path)
            }
            _ => std::process::exit(1),
        };
        match Console::restore(options.clone(), backup.as_deref(), true, None).map(drop) {
            Ok(()) => app.restart(),
            Err(error) => {
                let telling = app.dialog().message(error.to_string()).title("That did not work");
                telling.kind(MessageDialogKind::Error).blocking_show();
            }
        }
    }
}

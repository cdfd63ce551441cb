//! Opens the window, or says why it cannot.

use tauri::{App, DragDropEvent, Emitter, Url, WebviewWindowBuilder, WindowEvent};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};
use watchdesk_console::{Error, Options};

use crate::{desktop, events, importing, rescue};

type Setup = Result<(), Box<dyn std::error::Error>>;

fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" || url.host_str() == Some("tauri.localhost")
}

/// A debug build can show the UI from a development server.
pub fn development_url() -> Option<Url> {
    std::env::var("WATCHDESK_UI_URL").ok().filter(|_| cfg!(debug_assertions))?.parse().ok()
}

pub fn open(app: &mut App) -> Setup {
    let config = app.config().app.windows.first().ok_or("the configuration has no window")?;
    let development = development_url().map(|url| url.origin());
    let window = WebviewWindowBuilder::from_config(app, config)?
        // Nothing that was on screen may be left in a browser cache. WebDriver cannot drive a private view.
        .incognito(std::env::var("TAURI_WEBVIEW_AUTOMATION").as_deref() != Ok("true"))
        .on_navigation(move |url| is_own_page(url) || development.as_ref() == Some(&url.origin()))
        .build()?;
    let (handle, own) = (app.handle().clone(), window.clone());
    window.on_window_event(move |event| {
        match event {
            WindowEvent::CloseRequested { api, .. } if desktop::retreat(&own) => api.prevent_close(),
            WindowEvent::Destroyed => desktop::leave(&handle),
            _ => {}
        }
        let WindowEvent::DragDrop(event) = event else { return };
        match event {
            DragDropEvent::Over { .. } => return,
            DragDropEvent::Drop { paths, .. } => importing::start(&handle, paths.clone()),
            _ => {}
        }
        let _ = handle.emit("dragging", matches!(event, DragDropEvent::Enter { .. }));
    });
    events::start(app.handle());
    desktop::start(app);
    Ok(())
}

/// Someone who started Watchdesk from a launcher sees no terminal.
pub fn refuse(app: &mut App, options: Options, error: &Error) -> Setup {
    if let Some(cause) = error.damage().map(str::to_owned) {
        let app = app.handle().clone();
        std::thread::spawn(move || rescue::offer(&app, &options, &cause));
        return Ok(());
    }
    let message =
        app.dialog().message(error.to_string()).title("Watchdesk cannot start").kind(MessageDialogKind::Error);
    message.show(|_| std::process::exit(1));
    Ok(())
}

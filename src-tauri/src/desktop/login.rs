//! Starting Watchdesk when the user logs in.

use auto_launch::{AutoLaunch, AutoLaunchBuilder};
use watchdesk_console::{DataDir, Error, Result};

/// The library joins a command's words with spaces, and quotes nothing.
fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return format!("\"{word}\"");
    }
    if cfg!(target_os = "macos") {
        return word.to_owned();
    }
    // A desktop entry is unescaped twice: as a value, and then as an argument.
    let escaped = word.chars().map(|c| match c {
        '"' | '`' | '$' => format!("\\\\{c}"),
        '\\' => "\\".repeat(4),
        '%' => "%%".to_owned(),
        '\n' => "\\n".to_owned(),
        '\r' => "\\r".to_owned(),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("starting at login could not be read or changed: {cause}"))
}

fn entry(args: &[String]) -> Result<AutoLaunch> {
    let program = std::env::current_exe().map_err(failed)?.display().to_string();
    let args: Vec<_> = args.iter().map(|word| quoted(word)).collect();
    AutoLaunchBuilder::new()
        .set_app_name("Watchdesk")
        .set_app_path(&quoted(&program))
        .set_args(&args)
        .build()
        .map_err(failed)
}

pub fn is_on() -> Result<bool> {
    entry(&[])?.is_enabled().map_err(failed)
}

/// The entry opens the user's own data directory, and the server that is remembered there.
pub fn set(on: bool, own: &DataDir, listen: &[std::net::SocketAddr]) -> Result<()> {
    let mut args = own.options(false);
    args.extend(listen.iter().flat_map(|address| ["--listen".to_owned(), address.to_string()]));
    let entry = entry(&args)?;
    if on { entry.enable() } else { entry.disable() }.map_err(failed)
}

//! How a second start of the program asks the window that has the data directory to show itself.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use watchdesk_model::link::Link;

use crate::data_dir::write_private;
use crate::engine::{ENGINE_LOCK, WINDOW_LOCK};
use crate::{DataDir, Lock, Result};

/// Held by a window that was opened on a server. It may have left the directory to `serve`.
const CONNECTED_LOCK: &str = "connected-window";
const PATIENCE: Duration = Duration::from_secs(5);

impl DataDir {
    /// Whether a window has this directory, and took the request.
    pub fn show_running_window(&self, link: Option<&Link>) -> Result<bool> {
        if self.try_lock(WINDOW_LOCK)?.is_some() && !self.is_locked(CONNECTED_LOCK)? {
            return Ok(false);
        }
        let (path, start) = (self.show_request(), Instant::now());
        write_private(&path, &link.map(Link::to_string).unwrap_or_default())?;
        while path.exists() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(self.take_show_request().is_none())
    }

    /// Has a second start come to this window, also if the window does not take the directory.
    pub fn claim_for_connected_window(&self) -> Result<Option<Lock>> {
        self.lock_within(CONNECTED_LOCK, Duration::from_millis(200))
    }

    /// Whether a window or `serve` has it.
    pub fn is_served(&self) -> Result<bool> {
        self.is_locked(ENGINE_LOCK)
    }

    /// A request to show the window, if there is one, with its link.
    pub fn take_show_request(&self) -> Option<Option<Link>> {
        let text = std::fs::read_to_string(self.show_request()).ok()?;
        std::fs::remove_file(self.show_request()).ok().map(|()| text.parse().ok())
    }

    fn show_request(&self) -> PathBuf {
        self.path().join("show-window")
    }
}

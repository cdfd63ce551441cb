//! How a second start of the program asks the window that has the data directory to show itself.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use watchdesk_model::link::Link;

use crate::data_dir::write_private;
use crate::engine::WINDOW_LOCK;
use crate::{DataDir, Result};

const PATIENCE: Duration = Duration::from_secs(5);

impl DataDir {
    /// Whether a window has this directory, and took the summons.
    pub fn summon_window(&self, link: Option<&Link>) -> Result<bool> {
        if self.try_lock(WINDOW_LOCK)?.is_some() {
            return Ok(false);
        }
        let (path, start) = (self.summons(), Instant::now());
        write_private(&path, &link.map(Link::to_string).unwrap_or_default())?;
        while path.exists() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(self.take_summons().is_none())
    }

    /// A summons, if there is one, with its link.
    pub fn take_summons(&self) -> Option<Option<Link>> {
        let text = std::fs::read_to_string(self.summons()).ok()?;
        std::fs::remove_file(self.summons()).ok().map(|()| text.parse().ok())
    }

    fn summons(&self) -> PathBuf {
        self.path().join("show-window")
    }
}

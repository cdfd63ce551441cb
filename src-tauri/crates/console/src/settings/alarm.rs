//! Tells the window why nothing can be stored, for as long as that lasts.

use std::time::{Duration, Instant};

use watchdesk_store::StoreFault;

use super::app::App;
use crate::Service;
use crate::view::Alarm;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Under overload some requests pass and some do not, and the notice must not flicker.
const SHOWN_AFTER_REFUSAL: Duration = Duration::from_secs(10);

impl App {
    /// A sender was told to try again, for this cause.
    pub fn note_turned_away(&self, cause: &str) {
        *self.turned_away.lock() = self.store.store_fault().is_none().then(|| (Instant::now(), cause.to_owned()));
    }

    /// Remembered, so that the end of one that lasted less than a look is told too.
    pub(crate) fn tell_alarm(&self) -> Option<Alarm> {
        let alarm = self.alarm();
        self.alarm_told.lock().clone_from(&alarm);
        alarm
    }

    pub fn alarm(&self) -> Option<Alarm> {
        let alarm = |title: &str, advice: String| Some(Alarm { title: title.to_owned(), advice });
        let (folder, meanwhile) = (self.dir.path().display(), "Until then, senders are asked to try again.");
        match self.store.store_fault() {
            Some(StoreFault::Locked) => alarm(
                "Nothing can be stored: the database is locked.",
                format!("Another program is writing to it. Close that, or let it finish. {meanwhile}"),
            ),
            Some(StoreFault::Full) => alarm(
                "Nothing can be stored: the disk is full or failing.",
                format!("Make room on the disk that holds {folder}. {meanwhile}"),
            ),
            Some(StoreFault::Damaged) => alarm(
                "The database is damaged.",
                "Export what you still can. Then quit, and run `watchdesk restore FILE` with a backup, or \
                 `watchdesk restore --empty`. Both keep the damaged files."
                    .to_owned(),
            ),
            None => {
                let (_, cause) =
                    self.turned_away.lock().clone().filter(|(at, _)| at.elapsed() < SHOWN_AFTER_REFUSAL)?;
                alarm("Senders are being asked to try again.", format!("They are told: {cause}."))
            }
        }
    }
}

/// The engine's task. A failed write is no commit, so nothing else would tell the window.
pub(crate) async fn watch(service: App) {
    loop {
        if service.store.store_fault().is_some() {
            service.blocking(|service| Ok(service.store.probe()?)).await.ok();
        }
        let alarm = service.alarm();
        if std::mem::replace(&mut *service.alarm_told.lock(), alarm.clone()) != alarm {
            service.events.status_changed();
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Makes a write past `ulimit -f` fail as on a full disk. By default it ends the process.
pub(crate) fn outlive_file_size_limit() {
    #[cfg(unix)]
    {
        const SIGXFSZ: i32 = 25;
        // The handler stays when its stream is dropped.
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(SIGXFSZ)).ok();
    }
}

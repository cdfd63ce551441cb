//! Tells the window why nothing can be stored, for as long as that lasts, and warns before the disk is full
//! and while a webhook keeps failing.

use std::time::{Duration, Instant};

use watchdesk_model::bytes;
use watchdesk_store::{Room, StoreFault};

use super::app::App;
use crate::Service;
use crate::view::Alarm;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Under overload some requests pass and some do not, and the notice must not flicker.
const SHOWN_AFTER_REFUSAL: Duration = Duration::from_secs(10);
const ALL_CLEAR: &str = "Runs are stored as usual again.";
const WEBHOOK_FAILS: &str = "Alerts are not reaching";
const WEBHOOKS_CLEAR: &str = "No webhook keeps failing any more.";

impl App {
    /// A sender was told to try again, for this cause.
    pub fn note_turned_away(&self, cause: &str) {
        let has_own_alarm = self.store.store_fault().is_some() || self.store.room().is_ok_and(|room| room == Room::Out);
        *self.turned_away.lock() = (!has_own_alarm).then(|| (Instant::now(), cause.to_owned()));
    }

    /// Remembered, so that the end of one that lasted less than a look is told too.
    pub(crate) fn tell_alarm(&self) -> Option<Alarm> {
        let alarm = self.alarm();
        self.alarm_told.lock().clone_from(&alarm);
        alarm
    }

    /// For a log: hands over a line whenever another alarm is raised, and when the last one has ended.
    pub async fn report_alarms(self, mut report: impl FnMut(&str)) {
        let mut reported: Option<String> = None;
        loop {
            let alarm = self.alarm_told.lock().clone();
            let title = alarm.as_ref().map(|alarm| alarm.title.clone());
            if reported != title {
                let was_webhook = reported.is_some_and(|title| title.starts_with(WEBHOOK_FAILS));
                let all_clear = if was_webhook { WEBHOOKS_CLEAR } else { ALL_CLEAR };
                report(&alarm.map_or(all_clear.to_owned(), |alarm| format!("{} {}", alarm.title, alarm.advice)));
                reported = title;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub fn alarm(&self) -> Option<Alarm> {
        self.storage_alarm().or_else(|| self.webhook_alarm())
    }

    fn webhook_alarm(&self) -> Option<Alarm> {
        let mut failing = self.store.read(|reader| reader.webhooks()).ok()?;
        failing.retain(|webhook| webhook.state.keeps_failing());
        let (which, cause) = match &failing[..] {
            [] => return None,
            [only] => (format!("the webhook {}", only.config.name), only.state.last_failure.as_ref()),
            several => (format!("{} webhooks", several.len()), None),
        };
        let cause = cause.map(|failure| format!("{} ", failure.message)).unwrap_or_default();
        Some(Alarm {
            title: format!("{WEBHOOK_FAILS} {which}."),
            advice: format!("{cause}See Settings → Alerts, or `watchdesk webhook list`."),
            is_warning: true,
        })
    }

    fn storage_alarm(&self) -> Option<Alarm> {
        let alarm = |title: &str, advice: String| Some(Alarm { title: title.to_owned(), advice, is_warning: false });
        let (folder, meanwhile) = (self.dir.path().display(), "Until then, senders are asked to try again.");
        let room = self.store.room().unwrap_or(Room::Enough);
        let remedy = format!("Make room on the disk that holds {folder}, prune, or set a limit under Settings → Data.");
        match self.store.store_fault() {
            None | Some(StoreFault::Full) if room == Room::Out => alarm(
                "The disk is nearly full, so no new runs are stored.",
                format!("{remedy} {meanwhile} You can still decide, prune and erase."),
            ),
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
                match (self.turned_away.lock().clone().filter(|(at, _)| at.elapsed() < SHOWN_AFTER_REFUSAL), room) {
                    (Some((_, cause)), _) => {
                        alarm("Senders are being asked to try again.", format!("They are told: {cause}."))
                    }
                    (None, Room::Low(left)) => Some(Alarm {
                        title: "The disk is running out of space.".to_owned(),
                        advice: format!(
                            "At most {} more can be stored. {remedy}",
                            bytes(left.max(1).next_multiple_of(1_000_000))
                        ),
                        is_warning: true,
                    }),
                    (None, _) => None,
                }
            }
        }
    }
}

/// The engine's task. A failed write is no commit, so nothing else would tell the window.
pub(crate) async fn watch(service: App) {
    loop {
        let look = service.blocking(|service| {
            service.store.make_room();
            service.store.probe().ok();
            Ok(service.alarm())
        });
        let alarm = look.await.unwrap_or_default();
        if std::mem::replace(&mut *service.alarm_told.lock(), alarm.clone()) != alarm {
            service.events.status_changed();
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Makes a write past `ulimit -f` fail as on a full disk. By default it ends the process.
pub fn outlive_file_size_limit() {
    #[cfg(unix)]
    {
        const SIGXFSZ: i32 = 25;
        // The handler stays when its stream is dropped.
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(SIGXFSZ)).ok();
    }
}

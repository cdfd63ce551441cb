//! An import as a client hears of it.

use std::time::{Duration, Instant};

use watchdesk_console::Result;
use watchdesk_console::view::{ImportReport, Rejection};

const PROGRESS_EVERY: Duration = Duration::from_millis(100);

/// Runs `import`, and passes its progress on a few times a second. If it fails half way, the report has what was
/// stored until then, and why it stopped.
pub fn import_reporting(
    import: impl FnOnce(&mut dyn FnMut(&ImportReport)) -> Result<ImportReport>,
    show: impl Fn(&ImportReport),
) -> ImportReport {
    let (mut so_far, mut shown_at) = (ImportReport::default(), None::<Instant>);
    let outcome = import(&mut |report| {
        so_far.clone_from(report);
        if shown_at.is_none_or(|at| at.elapsed() >= PROGRESS_EVERY) {
            shown_at = Some(Instant::now());
            show(report);
        }
    });
    outcome.unwrap_or_else(|error| {
        let cause = format!("the import stopped: {error}");
        so_far.rejections.insert(0, Rejection { file: so_far.file.take(), line: None, cause });
        ImportReport { rejected: so_far.rejected + 1, done: true, ..so_far }
    })
}

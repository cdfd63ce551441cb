//! How many connections may be open, given the system's limit on open files.

const MOST_CONNECTIONS: usize = 8192;
/// Half for the database, locks and sources, and half for connections that are about to be closed.
const OTHER_FILES: usize = 512;

#[derive(Clone, Copy)]
pub struct Capacity {
    /// Past this, an idle connection gives way, or the new one is turned away.
    pub served: usize,
    /// With those that are about to be closed. Past this, connections wait in the system's queue.
    pub open: usize,
}

impl Capacity {
    /// Raises this process's limit on open files, as far as it is needed and allowed.
    pub fn claim() -> Self {
        let files = allow_open_files(MOST_CONNECTIONS + OTHER_FILES);
        let other = OTHER_FILES.min(files / 2);
        let served = files - other;
        if served < MOST_CONNECTIONS {
            tracing::info!(files, connections = served, "the limit on open files lowers the limit on connections");
        }
        Self { served, open: served + other / 2 }
    }
}

/// Returns how many of `wanted` it may have.
#[cfg(unix)]
fn allow_open_files(wanted: usize) -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let of_wanted = |limit: Option<u64>| limit.unwrap_or(u64::MAX).min(wanted as u64);
    let (allowed, possible) = (of_wanted(current), of_wanted(maximum));
    let is_raised =
        allowed < possible && setrlimit(Resource::Nofile, Rlimit { current: Some(possible), maximum }).is_ok();
    (if is_raised { possible } else { allowed }) as usize
}

#[cfg(not(unix))]
fn allow_open_files(wanted: usize) -> usize {
    wanted
}

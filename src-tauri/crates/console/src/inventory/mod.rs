//! Counts what stored executions hold, by masking them again in memory. Nothing is written.

mod counting;
mod dry_run;
mod remasked;

use std::sync::Arc;

use watchdesk_model::PageRequest;
use watchdesk_privacy::Rules;
use watchdesk_store::Store;

use self::remasked::Remasked;
use crate::view::Coverage;
use crate::{Browse, Caller, Error, Keys, Result, Settings};

const PAGE: u64 = 500;
/// A longer run is read in stretches.
const STEPS_AT_ONCE: usize = 30_000;

/// Which executions to read.
pub struct Scan<'a> {
    pub query: &'a str,
    /// Only this many of the newest.
    pub limit: Option<u64>,
    /// Gets the number read so far.
    pub progress: &'a dyn Fn(u64),
}

impl<'a> Scan<'a> {
    pub fn of(query: &'a str, limit: Option<u64>) -> Self {
        Self { query, limit, progress: &|_| {} }
    }
}

/// The inventory of personal data, and dry runs of masking rules.
#[derive(Clone)]
pub struct Inventory {
    pub(crate) store: Arc<Store>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) browse: Arc<Browse>,
    pub(crate) settings: Arc<Settings>,
}

impl Inventory {
    /// Each execution is a read of its own, since one long read would keep the write-ahead log from being emptied.
    fn scan(&self, by: &Caller, scan: &Scan, rules: &Rules, mut take: impl FnMut(Remasked)) -> Result<Coverage> {
        let (masker, limit) = (self.keys.masker()?, scan.limit.unwrap_or(u64::MAX));
        let (mut request, mut read) = (PageRequest { query: scan.query.to_owned(), ..PageRequest::default() }, 0);
        let mut damaged = 0;
        loop {
            request.limit = (limit - read).clamp(1, PAGE) as u32;
            let page = self.browse.list(by, &request)?;
            for row in page.rows.into_iter().take(limit.min(PAGE) as usize) {
                by.cancel.check()?;
                self.store.read_until(&by.cancel, |reader| {
                    // It may have been pruned or erased meanwhile.
                    let Some(stored) = reader.stored(&row.id)? else { return Ok(()) };
                    let run = reader.open_run(stored)?;
                    let nodes = &run.tree.nodes;
                    for first in (0..nodes.len().max(1)).step_by(STEPS_AT_ONCE) {
                        let stretch = reader.with_steps(&run, &nodes[first..nodes.len().min(first + STEPS_AT_ONCE)])?;
                        take(Remasked::new(&masker, rules, &row, stretch, first == 0));
                    }
                    (read, damaged) = (read + 1, damaged + u64::from(reader.is_damaged(&run.stored)));
                    Ok::<_, Error>(())
                })?;
                (scan.progress)(read);
            }
            self.browse.indexer.mark_damage();
            if read >= limit {
                return Ok(Coverage { read, matching: self.browse.count(by, scan.query)?.max(read), damaged });
            }
            if page.next.is_none() {
                return Ok(Coverage { read, matching: read, damaged });
            }
            (request.after, request.as_of) = (page.next, Some(page.as_of));
        }
    }
}

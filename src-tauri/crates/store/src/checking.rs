//! Reads every record, for `check`.

use watchdesk_model::request::{Ask, RequestId};
use watchdesk_model::{Summary, damage};

use crate::executions::{SUMMARY, summary};
use crate::search::unless_damaged;
use crate::{Error, Reader, Result, Store, parts};

/// For each read. One long read would keep the write-ahead log from being emptied.
const AT_ONCE: u32 = 200;

/// What reading every record has shown.
#[derive(Debug, Default)]
pub struct Findings {
    pub executions: u64,
    pub damaged: Vec<Summary>,
    pub damaged_requests: Vec<RequestId>,
    /// Packs, requests and sealed values that an earlier release stored. A change to their text may not show.
    pub without_checksum: u64,
}

impl Store {
    /// Reads every part and every request, and writes nothing. `progress` gets the number of executions read.
    pub fn check_records(&self, mut progress: impl FnMut(u64)) -> Result<Findings> {
        let (mut findings, mut after) = (Findings::default(), Some(0));
        while let Some(key) = after {
            after = self.read(|reader| reader.check_executions(key, &mut findings))?;
            progress(findings.executions);
        }
        self.check_requests(findings)
    }

    /// Reads every request.
    pub fn damaged_requests(&self) -> Result<Vec<RequestId>> {
        Ok(self.check_requests(Findings::default())?.damaged_requests)
    }

    fn check_requests(&self, mut findings: Findings) -> Result<Findings> {
        let mut last = None;
        loop {
            last = self.read(|reader| {
                let mut requests = reader.requests_after(last.as_ref(), AT_ONCE)?;
                for request in &requests {
                    let content = unless_damaged(-request.key, reader.request_content(request))?;
                    let is_lost = |ask: &Ask| ask.elsewhere.as_deref() == Some(damage::OF_REQUEST);
                    if content.is_none_or(|content| content.is_some_and(|(ask, _)| is_lost(&ask)))
                        || reader.has_damaged_values(-request.key)?
                    {
                        findings.damaged_requests.push(request.row.id.clone());
                    } else {
                        findings.without_checksum += u64::from(reader.request_lacks_checksum(request.key)?)
                            + reader.values_without_checksum(-request.key)?;
                    }
                }
                Ok::<_, Error>(requests.pop())
            })?;
            if last.is_none() {
                return Ok(findings);
            }
        }
    }
}

impl Reader<'_> {
    /// Some of those that follow the key `after`. Gives the last key that it read.
    fn check_executions(&self, after: i64, findings: &mut Findings) -> Result<Option<i64>> {
        let sql = format!("SELECT {SUMMARY}, e.key AS key FROM executions e WHERE e.key > ?1 ORDER BY e.key LIMIT ?2");
        let rows = self.all(&sql, (after, AT_ONCE), |row| Ok((row.get::<_, i64>("key")?, summary(row)?)))?;
        let last = rows.last().map(|(key, _)| *key);
        for (key, row) in rows {
            // A broken page under its packs is damage to this run too.
            let is_damaged = unless_damaged(parts::head_of(key), self.lacks_parts(key, true))?;
            if is_damaged.is_some_and(|is_damaged| is_damaged != row.damaged) {
                self.doubt_mark(key);
            }
            if is_damaged == Some(false) {
                let sql = "SELECT count(*) FROM parts WHERE id BETWEEN ?1 AND ?2 AND checksum IS NULL";
                findings.without_checksum +=
                    self.number(sql, parts::range_of(key))? + self.values_without_checksum(key)?;
            } else {
                findings.damaged.push(Summary { damaged: true, ..row });
            }
            findings.executions += 1;
        }
        Ok(last)
    }
}

//! Reads everything that is stored, for a find by value. No index can know a value's other spellings.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use watchdesk_model::ExecutionId;
use watchdesk_model::fields::Part;
use watchdesk_model::marked::Mask;
use watchdesk_privacy::{DataKey, Fingerprint};

use crate::columns::Columns;
use crate::{Reader, Result, Sealed, Writer, packs, parts};

const AT_ONCE: usize = 512;
const MOST_FINDS: usize = 20;

/// A value that was looked for and that no mask stands for, kept so that its fingerprint can be erased by.
#[derive(Serialize, Deserialize)]
struct KeptFind {
    fingerprint: String,
    sealed: String,
}

const SEALED: &str =
    "SELECT coalesce(e.id, r.id), v.class, v.kind, v.fingerprint, v.variant, k.id, k.sealed, v.ciphertext
    FROM sealed_values v JOIN data_keys k ON k.id = v.data_key
    LEFT JOIN executions e ON e.key = v.execution LEFT JOIN requests r ON r.key = -v.execution
    WHERE coalesce(e.id, r.id) NOT NULL";

fn sealed(row: &rusqlite::Row) -> rusqlite::Result<Sealed> {
    let fingerprint = Fingerprint(row.get(3)?).to_hex();
    Ok(Sealed {
        owner: row.execution_id(0)?,
        mask: Mask { class: row.word(1)?, kind: row.get(2)?, fingerprint, variant: row.get(4)?, hint: String::new() },
        key: DataKey { id: row.get(5)?, sealed: row.get(6)? },
        ciphertext: row.get(7)?,
    })
}

impl Reader<'_> {
    /// What `look` makes of one sealed value for each fingerprint and class.
    pub fn look_at_sealed<T: Send>(&self, look: impl Fn(&Sealed) -> Option<T> + Sync) -> Result<Vec<T>> {
        let sql = format!("{SEALED} GROUP BY v.fingerprint, v.class");
        self.in_batches(&sql, sealed, |value| Ok(look(&value).into_iter().collect()))
    }

    pub fn sealed_with(&self, fingerprint: Fingerprint) -> Result<Option<Sealed>> {
        self.first(&format!("{SEALED} AND v.fingerprint = ?1 LIMIT 1"), [fingerprint.0], sealed)
    }

    /// What `look` makes of each part whose JSON `is_worth_a_look`, indexed or not, with the part's execution.
    pub fn look_at_parts<T: Send>(
        &self,
        is_worth_a_look: impl Fn(&str) -> bool + Sync,
        look: impl Fn(&mut dyn Part) -> Option<T> + Sync,
    ) -> Result<Vec<(ExecutionId, T)>> {
        let sql = format!(
            "SELECT e.id, p.id, p.body, p.checksum FROM parts p JOIN executions e ON e.key = p.id >> {}",
            parts::SLOT_BITS
        );
        let read = |row: &rusqlite::Row| {
            Ok((row.execution_id(0)?, row.get::<_, i64>(1)?, row.get::<_, Vec<u8>>(2)?, row.get(3)?))
        };
        // An error is the id of a part that cannot be read.
        let found = self.in_batches(&sql, read, |(id, first, body, checksum)| {
            let Ok(lines) = packs::lines(first, &body, checksum) else { return Ok(vec![Err(first)]) };
            let look_at = |(part, line): (i64, String)| match parts::parse_any(part, &line) {
                Ok(mut read) => look(&mut *read).map(|one| Ok((id.clone(), one))),
                Err(_) => Some(Err(part)),
            };
            let worth_it = (first..).zip(lines).filter(|(_, line)| !line.is_empty() && is_worth_a_look(line));
            Ok(worth_it.filter_map(look_at).collect())
        })?;
        Ok(found.into_iter().filter_map(|one| one.map_err(|part| self.suspect(part)).ok()).collect())
    }

    fn in_batches<Row: Send, T: Send>(
        &self,
        sql: &str,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<Row>,
        look: impl Fn(Row) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let (mut statement, mut found) = (self.sql.prepare(sql)?, Vec::new());
        let mut rows = statement.query_map([], read)?.fuse();
        loop {
            let batch = rows.by_ref().take(AT_ONCE).collect::<rusqlite::Result<Vec<_>>>()?;
            if batch.is_empty() {
                return Ok(found);
            }
            found.extend(batch.into_par_iter().map(&look).collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
    }

    /// The sealed value of a recent find.
    pub fn kept_find(&self, fingerprint: &str) -> Result<Option<String>> {
        Ok(self.kept_finds()?.into_iter().find(|kept| kept.fingerprint == fingerprint).map(|kept| kept.sealed))
    }

    fn kept_finds(&self) -> Result<Vec<KeptFind>> {
        Ok(self.setting("finds")?.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn keep_find(&self, fingerprint: &str, sealed: String) -> Result<()> {
        let mut finds = self.kept_finds()?;
        finds.retain(|kept| kept.fingerprint != fingerprint);
        finds.insert(0, KeptFind { fingerprint: fingerprint.to_owned(), sealed });
        finds.truncate(MOST_FINDS);
        self.set("finds", &finds)
    }

    /// Drops the kept finds whose sealed value `is_erased` picks.
    pub fn forget_finds(&self, is_erased: impl Fn(&str) -> bool) -> Result<()> {
        let mut finds = self.kept_finds()?;
        finds.retain(|kept| !is_erased(&kept.sealed));
        self.set("finds", &finds)
    }
}

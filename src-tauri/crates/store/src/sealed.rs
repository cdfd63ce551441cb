//! Encrypted values and their data keys.

use watchdesk_model::marked::Mask;
use watchdesk_model::{Class, ExecutionId, Word};
use watchdesk_privacy::{DataKey, Fingerprint, SealedValue};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

/// What the checksum of a row of `sealed_values` should be.
pub(crate) const CHECKSUM: &str =
    "crc32(variant, fingerprint, class, kind, ciphertext, (SELECT sealed FROM data_keys WHERE id = data_key))";

/// One encrypted value, as it is needed to open it.
pub struct Sealed {
    /// The execution or request that it was sealed for.
    pub owner: ExecutionId,
    pub mask: Mask,
    pub key: DataKey,
    pub ciphertext: Vec<u8>,
}

impl Reader<'_> {
    /// Where an execution's or a request's values are stored. A request also shows those of its execution.
    pub(crate) fn owners(&self, id: &ExecutionId) -> Result<Vec<(ExecutionId, i64)>> {
        let sql = "SELECT id, key FROM executions WHERE id = ?1
                   UNION ALL SELECT id, -key FROM requests WHERE id = ?1
                   UNION ALL SELECT e.id, e.key FROM requests r JOIN executions e ON e.id = r.execution_id WHERE r.id = ?1";
        self.all(sql, [id.as_str()], |row| Ok((row.execution_id(0)?, row.get(1)?)))
    }

    /// `id` is an execution's or a request's.
    pub fn sealed_value(&self, id: &ExecutionId, variant: &str) -> Result<Option<Sealed>> {
        let sql = "SELECT class, kind, fingerprint, k.id, k.sealed, ciphertext
                   FROM sealed_values v JOIN data_keys k ON k.id = v.data_key WHERE v.execution = ?1 AND variant = ?2";
        let read = |(owner, key): (ExecutionId, i64)| {
            self.first(sql, (key, variant), |row| {
                let (fingerprint, variant) = (Fingerprint(row.get(2)?).to_hex(), variant.to_owned());
                Ok(Sealed {
                    owner,
                    mask: Mask { class: row.word(0)?, kind: row.get(1)?, fingerprint, variant, hint: String::new() },
                    key: DataKey { id: row.get(3)?, sealed: row.get(4)? },
                    ciphertext: row.get(5)?,
                })
            })
        };
        self.owners(id)?.into_iter().find_map(|owner| read(owner).transpose()).transpose()
    }

    /// `key` is an execution's, or minus a request's.
    pub(crate) fn has_damaged_values(&self, key: i64) -> Result<bool> {
        self.exists(&format!("SELECT 1 FROM sealed_values WHERE execution = ?1 AND checksum <> {CHECKSUM}"), [key])
    }

    /// Whether an investigator's key opens this value in an execution.
    pub(crate) fn is_sealed_as_sensitive(&self, key: i64, fingerprint: Fingerprint) -> Result<bool> {
        let sql = "SELECT 1 FROM sealed_values INDEXED BY sealed_values_by_fingerprint
                   WHERE fingerprint = ?2 AND execution = ?1 AND class = 'sensitive'";
        self.exists(sql, (key, fingerprint.0))
    }
}

impl Writer<'_> {
    /// For an execution's values that are no longer known in clear. With `seek_copies`, it is queued to be masked again.
    pub fn keep_recovered(&self, id: &ExecutionId, values: &[SealedValue], seek_copies: bool) -> Result<()> {
        let Some(key) = self.key_of(id)?.filter(|_| !values.is_empty()) else { return Ok(()) };
        self.keep_sealed(id, values)?;
        self.run("UPDATE executions SET has_protected = 1 WHERE key = ?1", [key])?;
        if seek_copies { self.outdate_masks_of(key) } else { Ok(()) }
    }

    /// Counts one more value that the key with this id and text seals. A trigger counts it out.
    pub(crate) fn use_data_key(&self, key: impl rusqlite::Params) -> Result<()> {
        self.run("INSERT INTO data_keys VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET users = users + 1", key).map(drop)
    }

    pub fn keep_sealed(&self, id: &ExecutionId, values: &[SealedValue]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let key = self.owners(id)?.into_iter().find_map(|(owner, key)| (owner == *id).then_some(key));
        let (mut has_new_spelling, is_damaged) =
            (false, self.exists("SELECT 1 FROM damaged WHERE execution = ?1", [key])?);
        for SealedValue { mask, key: data_key, ciphertext, held, likeness } in values {
            let fingerprint = Fingerprint::from_hex(&mask.fingerprint).map(|fingerprint| fingerprint.0);
            if is_damaged {
                let sql = "DELETE FROM sealed_values WHERE execution = ?1 AND variant = ?2 AND checksum <>";
                self.run(&format!("{sql} {CHECKSUM}"), (key, &mask.variant))?;
            }
            let (class, sealed_key) = (mask.class.as_str(), &data_key.sealed);
            let added = self.run(
                "INSERT INTO sealed_values VALUES (?1, ?2, ?3, ?4, ?5, NULL, ?6, ?7, ?8, crc32(?2, ?3, ?4, ?5, ?7, ?9))
                 ON CONFLICT DO NOTHING",
                (key, &mask.variant, fingerprint, class, &mask.kind, data_key.id, ciphertext, likeness, sealed_key),
            )?;
            held.iter().try_for_each(|held| self.hold(key, held))?;
            has_new_spelling |= added > 0 && likeness.is_some();
            if added > 0 {
                self.use_data_key((data_key.id, &data_key.sealed))?;
            }
            // Its marks have all become `secret`, so the weaker key must no longer open it.
            if key > Some(0) && mask.class == Class::Secret && !held.is_empty() {
                let sql = "DELETE FROM sealed_values INDEXED BY sealed_values_by_fingerprint
                           WHERE execution = ?1 AND fingerprint = ?2 AND class = 'sensitive'";
                self.run(sql, (key, fingerprint))?;
            }
        }
        key.filter(|_| has_new_spelling).map_or(Ok(()), |key| self.compare_spellings_later(key))
    }
}

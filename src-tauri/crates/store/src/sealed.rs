//! Encrypted values and their data keys.

use watchdesk_model::marked::Mask;
use watchdesk_model::{Class, ExecutionId, Word};
use watchdesk_privacy::{DataKey, Fingerprint, Held, SealedValue};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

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
    fn owners(&self, id: &ExecutionId) -> Result<Vec<(ExecutionId, i64)>> {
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

    /// The values of an execution or a request that no detector would know if a person typed them.
    pub fn held_in(&self, id: &ExecutionId) -> Result<Vec<Held>> {
        Ok(self.owners(id)?.into_iter().map(|(_, key)| self.held_values(key)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The same for an execution alone, which is cheap enough to ask at every arrival.
    pub fn held_in_execution(&self, id: &ExecutionId) -> Result<Vec<Held>> {
        let key = self.first("SELECT key FROM executions WHERE id = ?1", [id.as_str()], |row| row.get(0))?;
        key.map_or(Ok(Vec::new()), |key| self.held_values(key))
    }

    pub(crate) fn held_in_requests_of(&self, execution: &ExecutionId) -> Result<Vec<Held>> {
        let keys =
            self.all("SELECT -key FROM requests WHERE execution_id = ?1", [execution.as_str()], |row| row.get(0))?;
        Ok(keys.into_iter().map(|key| self.held_values(key)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn held_values(&self, key: i64) -> Result<Vec<Held>> {
        let sql = "SELECT fingerprint, class, kind, copy_length FROM sealed_values WHERE execution = ?1 AND copy_length NOT NULL";
        self.all(sql, [key], |row| {
            let length = row.get::<_, u32>(3)? as usize;
            Ok(Held { fingerprint: Fingerprint(row.get(0)?), class: row.word(1)?, kind: row.get(2)?, length })
        })
    }
}

impl Writer<'_> {
    pub fn keep_sealed(&self, id: &ExecutionId, values: &[SealedValue]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let key = self.owners(id)?.into_iter().find_map(|(owner, key)| (owner == *id).then_some(key));
        for SealedValue { mask, key: data_key, ciphertext, copy_length } in values {
            let fingerprint = Fingerprint::from_hex(&mask.fingerprint).map(|fingerprint| fingerprint.0);
            let (class, length) = (mask.class.as_str(), copy_length.map(|length| length as i64));
            let added = self.run(
                "INSERT INTO sealed_values VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
                 SET copy_length = excluded.copy_length WHERE copy_length IS NULL AND excluded.copy_length NOT NULL",
                (key, &mask.variant, fingerprint, class, &mask.kind, length, data_key.id, ciphertext),
            )?;
            if added > 0 {
                self.run("INSERT OR IGNORE INTO data_keys VALUES (?1, ?2)", (data_key.id, &data_key.sealed))?;
            }
            // Its marks have all become `secret`, so the weaker key must no longer open it.
            if added > 0 && key > Some(0) && mask.class == Class::Secret && length.is_some() {
                let sql = "DELETE FROM sealed_values WHERE execution = ?1 AND fingerprint = ?2 AND class = 'sensitive'";
                self.run(sql, (key, fingerprint))?;
            }
        }
        Ok(())
    }
}

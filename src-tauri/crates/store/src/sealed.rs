//! Encrypted values and their data keys.

use watchdesk_model::{Class, ExecutionId, Word};
use watchdesk_privacy::{Fingerprint, Held, SealedValue};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

impl Reader<'_> {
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
        let key = self.first("SELECT key FROM executions WHERE id = ?1", [id.as_str()], |row| row.get::<_, i64>(0))?;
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
            if added > 0 && mask.class == Class::Secret && length.is_some() {
                let sql = "DELETE FROM sealed_values WHERE execution = ?1 AND fingerprint = ?2 AND class = 'sensitive'";
                self.run(sql, (key, fingerprint))?;
            }
        }
        Ok(())
    }
}

//! The keyed hashes by which later parts of an execution are searched for its values.

use rusqlite::{Row, params};
use watchdesk_model::fields::Part;
use watchdesk_model::{ExecutionId, Word};
use watchdesk_privacy::{Anchor, Fingerprint, Form, Held, MaskedExecution, Shape, StoredAnchors};

use crate::columns::Columns;
use crate::{Reader, Result, Writer};

const HELD: &str = "h.fingerprint, h.class, h.kind, h.length, h.anchor, h.form, h.count, h.checksum, h.margin_before,
    h.margin_after, h.in_names";
/// The same columns of a value that version 0.1 sealed.
const BY_LENGTH: &str = "v.fingerprint, v.class, v.kind, v.copy_length, 0, NULL, NULL, NULL, NULL, NULL, 1";
/// Up to this many values cost less to read than to choose from.
const FEW: u32 = 48;

fn held(row: &Row) -> rusqlite::Result<Held> {
    let shape = |form| -> rusqlite::Result<_> {
        let margins = (row.get(8)?, row.get(9)?);
        Ok(Shape { anchor: Anchor(row.get(4)?), form, count: row.get(6)?, check: row.get(7)?, margins })
    };
    Ok(Held {
        fingerprint: Fingerprint(row.get(0)?),
        class: row.word(1)?,
        kind: row.get(2)?,
        length: row.get::<_, u32>(3)? as usize,
        shape: row.parsed(5, Form::parse)?.map(shape).transpose()?,
        in_names: row.get(10)?,
    })
}

impl Reader<'_> {
    /// The values of an execution or a request that no detector would know if a person typed them.
    pub fn held_in(&self, id: &ExecutionId) -> Result<Vec<Held>> {
        Ok(self.owners(id)?.into_iter().map(|(_, key)| self.held_values(key)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) fn held_values(&self, key: i64) -> Result<Vec<Held>> {
        let sql = format!("SELECT {HELD} FROM held_values h WHERE execution = ?1");
        Ok([self.all(&sql, [key], held)?, self.held_by_length(key)?].concat())
    }

    /// Version 0.1 kept only the length of a value, with the sealed value itself.
    fn held_by_length(&self, key: i64) -> Result<Vec<Held>> {
        if key > self.number("SELECT value FROM meta WHERE key = 'last_with_copy_lengths'", [])?.cast_signed() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT {BY_LENGTH} FROM sealed_values v
             WHERE execution = ?1 AND copy_length NOT NULL GROUP BY +fingerprint, class"
        );
        self.all(&sql, [key], held)
    }

    pub(crate) fn has_held_values(&self, key: i64) -> Result<bool> {
        Ok(self.exists("SELECT 1 FROM held_values WHERE execution = ?1", [key])?
            || !self.held_by_length(key)?.is_empty())
    }

    /// Masks the copies of what an execution and its requests hold, and gives the values that it looked for.
    pub fn mask_held_copies<T: Part>(&self, id: &ExecutionId, masked: &mut MaskedExecution<T>) -> Result<Vec<Held>> {
        // An answer comes back as one of the run's steps.
        let mut all = self.held_by_requests_of(id)?;
        if let Some(key) = self.key_of(id)? {
            all.extend(self.held_values_for(key, masked)?);
        }
        masked.mask_copies_of(&all);
        Ok(all)
    }

    /// All the calls of a gate are requests of one run, so this takes no statement for each.
    fn held_by_requests_of(&self, id: &ExecutionId) -> Result<Vec<Held>> {
        let any = "SELECT 1 FROM sealed_values
                   WHERE execution BETWEEN -(SELECT max(key) FROM requests WHERE execution_id = ?1)
                                       AND -(SELECT min(key) FROM requests WHERE execution_id = ?1)";
        if !self.exists(any, [id.as_str()])? {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT {HELD} FROM requests r CROSS JOIN held_values h ON h.execution = -r.key WHERE r.execution_id = ?1
             UNION ALL
             SELECT DISTINCT {BY_LENGTH} FROM requests r CROSS JOIN sealed_values v ON v.execution = -r.key
             WHERE r.execution_id = ?1 AND v.copy_length NOT NULL"
        );
        self.all(&sql, [id.as_str()], held)
    }

    pub(crate) fn key_of(&self, id: &ExecutionId) -> Result<Option<i64>> {
        self.first("SELECT key FROM executions WHERE id = ?1", [id.as_str()], |row| row.get(0))
    }

    /// At least those that bear on an arrival. The work goes with its size, however many the execution has.
    fn held_values_for<T: Part>(&self, key: i64, masked: &mut MaskedExecution<T>) -> Result<Vec<Held>> {
        // About where reading anchors costs as much as looking up every word.
        let most = masked.bytes() as i64 / 2 + i64::from(FEW);
        let sql = "SELECT anchor FROM held_values WHERE execution = ?1 LIMIT ?2";
        let anchors = self.all(sql, (key, most + 1), |row| row.get(0).map(Anchor))?;
        let stored = match anchors.len() as i64 {
            count if count <= i64::from(FEW) => return self.held_values(key),
            count if count <= most => StoredAnchors::All(anchors),
            _ => StoredAnchors::OneOfEachWidth(self.one_anchor_of_each_width(key)?),
        };
        let wanted: Vec<_> = masked.anchors(&stored).into_iter().map(|anchor| anchor.0).collect();
        let sql = format!(
            "SELECT {HELD} FROM json_each(?2) wanted CROSS JOIN held_values h ON h.execution = ?1 AND h.anchor = wanted.value"
        );
        Ok([self.all(&sql, (key, serde_json::to_string(&wanted)?), held)?, self.held_by_length(key)?].concat())
    }

    fn one_anchor_of_each_width(&self, key: i64) -> Result<Vec<Anchor>> {
        let sql = "SELECT anchor FROM held_values WHERE execution = ?1 AND anchor >= ?2 ORDER BY anchor LIMIT 1";
        let (mut found, mut from) = (Vec::new(), Anchor::NONE);
        while let Some(anchor) = self.first(sql, (key, from.0), |row| row.get(0).map(Anchor))? {
            found.push(anchor);
            from = anchor.next_width();
        }
        Ok(found)
    }
}

impl Writer<'_> {
    pub(crate) fn hold(&self, key: Option<i64>, held: &Held) -> Result<()> {
        let shape = held.shape;
        let values = params![
            key,
            held.anchor().0,
            held.fingerprint.0,
            held.class.as_str(),
            held.kind,
            held.length as i64,
            shape.map(|shape| shape.form.as_str()),
            shape.map(|shape| shape.count),
            shape.map(|shape| shape.check),
            shape.map(|shape| shape.margins.0),
            shape.map(|shape| shape.margins.1),
            held.in_names,
        ];
        self.run("INSERT INTO held_values VALUES (?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING", values).map(drop)
    }
}

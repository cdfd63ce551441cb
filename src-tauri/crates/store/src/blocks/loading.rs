//! A block's tables, from its executions' rows.

use std::borrow::Cow;

use rusqlite::Row;
use watchdesk_model::query::Field;
use watchdesk_model::{Word, marked};

use super::table::Builder;
use super::{Calls, Figures, Name, Table, Usage, keys_of};
use crate::columns::Columns;
use crate::shares::{SHARES, shares, spending};
use crate::tools::Tools;
use crate::{Reader, Result};

const RUNS: &str = "executions e WHERE e.key BETWEEN ?1 AND ?2 AND e.cohort NOT NULL";
const DIMENSIONS: &str =
    "execution_dimensions x CROSS JOIN dimensions d ON d.id = x.dimension WHERE x.execution BETWEEN ?1 AND ?2";

/// A plain column as marked text, which is empty for none.
fn escaped<'a>(row: &'a Row, index: usize) -> rusqlite::Result<Cow<'a, str>> {
    Ok(marked::escape(row.get_ref(index)?.as_str_or_null()?.unwrap_or_default()))
}

fn named(field: Field, value: &str) -> Name<'_> {
    Name { field, key: "", value }
}

fn load<T>(
    reader: &Reader,
    block: i64,
    sql: &str,
    add: impl Fn(&Row, &mut Builder<T>) -> rusqlite::Result<()>,
) -> Result<Table<T>> {
    let mut builder = Builder::new();
    reader.each(sql, keys_of(block), |row| add(row, &mut builder))?;
    builder.table.entries.sort_by_key(|entry| entry.slot);
    Ok(builder.table)
}

pub fn runs(reader: &Reader, block: i64) -> Result<Table<Figures>> {
    let sql = format!(
        "SELECT {SHARES}, e.key, e.sort_at, e.status, e.degraded, e.leak_count > 0, e.duration_ms, e.wait_ms, e.tokens,
            e.source, e.environment, e.revision, e.marked_agent, e.agent
         FROM {RUNS}"
    );
    load(reader, block, &sql, |row, table| {
        let figures = Figures {
            at: row.get(9)?,
            status: row.word(10)?,
            degraded: row.get(11)?,
            has_leak: row.get(12)?,
            duration_ms: row.count(13)?,
            wait_ms: row.count(14)?.unwrap_or(0),
            usage: Usage { tokens: row.count(15)?, tokens_partial: row.get(7)?, spending: spending(row)? },
            source: table.number(Field::Source, "", &escaped(row, 16)?),
            environment: table.number(Field::Environment, "", &escaped(row, 17)?),
            revision: table.number(Field::Revision, "", &escaped(row, 18)?),
        };
        let agent = row.get_ref(19)?.as_str_or_null()?.map_or(escaped(row, 20)?, Cow::from);
        table.add(row.get(8)?, named(Field::Agent, &agent), figures);
        Ok(())
    })
}

pub fn models(reader: &Reader, block: i64) -> Result<Table<Usage>> {
    load(reader, block, &format!("SELECT {SHARES}, e.key FROM {RUNS}"), |row, table| {
        for share in shares(row)? {
            let usage =
                Usage { tokens: share.tokens(), tokens_partial: share.tokens_partial, spending: share.spending };
            table.add(row.get(8)?, named(Field::Model, share.model.as_deref().unwrap_or_default()), usage);
        }
        Ok(())
    })
}

pub fn tools(reader: &Reader, block: i64) -> Result<Table<Calls>> {
    load(reader, block, &format!("SELECT e.key, e.tools FROM {RUNS} AND e.tools NOT NULL"), |row, table| {
        let key = row.get(0)?;
        for (name, calls) in row.json::<Tools>(1)? {
            calls.into_iter().for_each(|calls| table.add(key, named(Field::Tool, &name), calls));
        }
        Ok(())
    })
}

pub fn dimensions(reader: &Reader, block: i64) -> Result<Table<()>> {
    let sql = format!(
        "SELECT x.execution, d.field, d.shown_key, d.shown_value FROM {DIMENSIONS} AND +d.field IN ('user', 'tag', 'meta')
         UNION ALL SELECT e.key, '{}', '', e.conversation FROM {RUNS} AND +e.conversation <> ''",
        Field::Conversation.as_str()
    );
    load(reader, block, &sql, |row, table| {
        table.add(row.get(0)?, Name { field: row.word(1)?, key: &escaped(row, 2)?, value: &escaped(row, 3)? }, ());
        Ok(())
    })
}

pub fn scores(reader: &Reader, block: i64) -> Result<Table<f64>> {
    let sql = format!(
        "SELECT x.execution, d.shown_key, x.number FROM {DIMENSIONS} AND x.number NOT NULL AND +d.field = 'score'"
    );
    load(reader, block, &sql, |row, table| {
        table.add(row.get(0)?, Name { field: Field::Score, key: &escaped(row, 1)?, value: "" }, row.get(2)?);
        Ok(())
    })
}

//! The model's types in and out of columns.

use rusqlite::Row;
use rusqlite::types::{FromSqlError, Type};
use watchdesk_model::{ExecutionId, Timestamp, Word};

pub trait Columns {
    fn time(&self, index: usize) -> rusqlite::Result<Option<Timestamp>>;
    fn count(&self, index: usize) -> rusqlite::Result<Option<u64>>;
    fn parsed<T>(&self, index: usize, parse: impl FnOnce(&str) -> Option<T>) -> rusqlite::Result<Option<T>>;

    fn word<T: Word>(&self, index: usize) -> rusqlite::Result<T> {
        required(index, self.parsed(index, T::parse)?)
    }

    fn json<T: serde::de::DeserializeOwned>(&self, index: usize) -> rusqlite::Result<T> {
        required(index, self.parsed(index, |json| serde_json::from_str(json).ok())?)
    }

    fn execution_id(&self, index: usize) -> rusqlite::Result<ExecutionId> {
        required(index, self.parsed(index, ExecutionId::parse)?)
    }

    fn moment(&self, index: usize) -> rusqlite::Result<Timestamp> {
        required(index, self.time(index)?)
    }
}

fn required<T>(index: usize, value: Option<T>) -> rusqlite::Result<T> {
    value.ok_or(rusqlite::Error::FromSqlConversionFailure(index, Type::Text, FromSqlError::InvalidType.into()))
}

impl Columns for Row<'_> {
    fn time(&self, index: usize) -> rusqlite::Result<Option<Timestamp>> {
        Ok(self.get::<_, Option<i64>>(index)?.map(Timestamp::from_micros))
    }

    fn count(&self, index: usize) -> rusqlite::Result<Option<u64>> {
        Ok(self.get::<_, Option<i64>>(index)?.map(i64::unsigned_abs))
    }

    fn parsed<T>(&self, index: usize, parse: impl FnOnce(&str) -> Option<T>) -> rusqlite::Result<Option<T>> {
        self.get_ref(index)?.as_str_or_null()?.map(|text| required(index, parse(text))).transpose()
    }
}

pub fn micros(time: Option<Timestamp>) -> Option<i64> {
    time.map(Timestamp::micros)
}

/// SQLite's integers are signed.
pub fn signed(count: Option<u64>) -> Option<i64> {
    count.map(|count| i64::try_from(count).unwrap_or(i64::MAX))
}

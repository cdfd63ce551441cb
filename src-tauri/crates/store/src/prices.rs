//! The user's prices and an imported table. When either changes, the runs' rows are derived again behind the writer.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use watchdesk_model::Timestamp;
use watchdesk_model::prices::{Price, Prices, Table, row_for};

use crate::shares::{SHARES, shares};
use crate::{Reader, Result, Writer};

/// The runs whose cost may depend on a price.
const PRICEABLE: &str = "e.tokens NOT NULL AND (e.cost IS NULL OR e.cost_estimated OR e.cost_partial)";

/// The imported table that was read last, by its digest. Parsing it for each run would take longer than the run.
static PARSED: Mutex<Option<(String, Arc<Table>)>> = Mutex::new(None);

impl Reader<'_> {
    pub fn prices(&self) -> Result<Prices> {
        Ok(Prices { rows: self.price_rows()?, imported: self.imported_prices()? })
    }

    /// Whether the stored runs were priced by another release's table.
    pub fn shipped_prices_changed(&self) -> Result<bool> {
        Ok(self.setting::<String>("shipped_prices")? != Some(Table::shipped_version()))
    }

    pub(crate) fn price_rows(&self) -> Result<Vec<Price>> {
        Ok(self.setting("prices")?.unwrap_or_default())
    }

    fn imported_prices(&self) -> Result<Option<Arc<Table>>> {
        let Some(digest) = self.setting::<String>("price_table_digest")? else { return Ok(None) };
        let mut parsed = PARSED.lock();
        if parsed.as_ref().is_none_or(|(known, _)| *known != digest) {
            let text = self.setting::<String>("price_table")?.unwrap_or_default();
            *parsed = Table::read(&text, Timestamp::now()).ok().map(|table| (digest, Arc::new(table)));
        }
        Ok(parsed.as_ref().map(|(_, table)| table.clone()))
    }
}

impl Writer<'_> {
    pub(crate) fn set_price_rows(&self, rows: &[Price]) -> Result<()> {
        let old = self.price_rows()?;
        if old == rows {
            return Ok(());
        }
        self.set("prices", &rows)?;
        let (mut is_changed, mut keys) = (HashMap::new(), Vec::new());
        self.each(&format!("SELECT {SHARES}, e.key AS key FROM executions e WHERE {PRICEABLE}"), [], |row| {
            let differs = |model: &String| row_for(&old, model) != row_for(rows, model);
            let mut models = shares(row)?.into_iter().filter_map(|share| share.model);
            if models.any(|model| *is_changed.entry(model).or_insert_with_key(differs)) {
                keys.push(row.get::<_, i64>("key")?);
            }
            Ok(())
        })?;
        keys.into_iter().try_for_each(|key| self.run("INSERT OR IGNORE INTO unsummarised VALUES (?1)", [key]).map(drop))
    }

    /// None goes back to the shipped table alone.
    pub fn set_price_table(&self, table: Option<&Table>) -> Result<()> {
        if let Some(text) = table.map(Table::to_json).transpose()? {
            self.set("price_table_digest", &hex::encode(Sha256::digest(&text)))?;
            self.set("price_table", &text)?;
        } else if self.run("DELETE FROM meta WHERE key IN ('price_table', 'price_table_digest')", [])? == 0 {
            return Ok(());
        }
        self.price_all_again()
    }

    /// A release's table takes the place of an imported one that is older.
    pub fn follow_shipped_prices(&self) -> Result<()> {
        if self.imported_prices()?.is_some_and(|table| table.is_older_than_shipped()) {
            self.set_price_table(None)?;
        }
        self.set("shipped_prices", &Table::shipped_version())?;
        self.price_all_again()
    }

    fn price_all_again(&self) -> Result<()> {
        self.run(&format!("INSERT OR IGNORE INTO unsummarised SELECT key FROM executions e WHERE {PRICEABLE}"), [])
            .map(drop)
    }
}

//! The user's prices and an imported table. When either changes, the runs' rows are derived again behind the writer.

use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use watchdesk_model::Timestamp;
use watchdesk_model::prices::{Price, Prices, Table, row_for};

use crate::shares::{SHARES, shares};
use crate::sweeps::Reason;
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

    /// Whether a run's cost may have changed since the user's rows were `old`, or with a table.
    pub(crate) fn has_new_price(&self, key: i64, old: Option<&[Price]>) -> Result<bool> {
        let sql = format!("SELECT {SHARES} FROM executions e WHERE key = ?1 AND {PRICEABLE}");
        let Some(shares) = self.first(&sql, [key], shares)? else { return Ok(false) };
        let Some(old) = old else { return Ok(true) };
        let rows = self.price_rows()?;
        Ok(shares
            .into_iter()
            .filter_map(|share| share.model)
            .any(|model| row_for(old, &model) != row_for(&rows, &model)))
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
        self.start_sweep(&Reason::Prices(Some(old)))
    }

    /// None goes back to the shipped table alone.
    pub fn set_price_table(&self, table: Option<&Table>) -> Result<()> {
        if let Some(text) = table.map(Table::to_json).transpose()? {
            self.set("price_table_digest", &hex::encode(Sha256::digest(&text)))?;
            self.set("price_table", &text)?;
        } else if self.run("DELETE FROM meta WHERE key IN ('price_table', 'price_table_digest')", [])? == 0 {
            return Ok(());
        }
        self.start_sweep(&Reason::Prices(None))
    }

    /// A release's table takes the place of an imported one that is older.
    pub fn follow_shipped_prices(&self) -> Result<()> {
        if self.imported_prices()?.is_some_and(|table| table.is_older_than_shipped()) {
            self.set_price_table(None)?;
        }
        self.set("shipped_prices", &Table::shipped_version())?;
        self.start_sweep(&Reason::Prices(None))
    }
}

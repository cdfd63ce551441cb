//! The price table. The user's own rows are a part of the settings.

use watchdesk_model::Timestamp;
use watchdesk_model::audit::Action;
use watchdesk_model::prices::{PriceTableInfo, Prices, Table};
use watchdesk_privacy::detect;
use watchdesk_store::Error as StoreError;

use super::{Settings, configuring};
use crate::{Caller, Error, Result};

impl Settings {
    pub fn prices(&self) -> Result<Prices> {
        Ok(self.store.read(|reader| reader.prices())?)
    }

    pub fn price_table(&self) -> Result<PriceTableInfo> {
        Ok(self.prices()?.table().info())
    }

    /// Puts the table in `text` before the shipped one. None takes it away again.
    pub fn set_price_table(&self, by: &Caller, text: Option<&str>) -> Result<PriceTableInfo> {
        let table = text.map(checked).transpose()?;
        let info = table.as_ref().map_or_else(|| Table::shipped().info(), Table::info);
        self.rights.with_right_once_set_up(configuring(by, Action::ConfigApply), |writer, entry| {
            writer.audit(entry.about(format!("price table: {} of {}", info.source, info.date)))?;
            Ok(writer.set_price_table(table.as_ref())?)
        })?;
        Ok(info)
    }

    /// Queues the stored runs, if this release's table is not the one that priced them.
    pub(crate) fn follow_shipped_prices(&self) -> Result<()> {
        let follow = || {
            let has_changed = self.store.read(|reader| reader.shipped_prices_changed())?;
            if has_changed { self.store.write(|writer| writer.follow_shipped_prices()) } else { Ok(()) }
        };
        match follow() {
            Err(
                error @ (StoreError::Damaged(_) | StoreError::DiskFull | StoreError::Unwritable | StoreError::Locked),
            ) => {
                tracing::warn!(%error, "pricing the stored runs anew is put off");
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }
}

fn checked(text: &str) -> Result<Table> {
    let table = Table::read(text, Timestamp::now()).map_err(|fault| Error::Invalid(detect::redact(&fault)))?;
    let PriceTableInfo { source, date, .. } = table.info();
    if !detect::is_harmless_name(&source) {
        return Err(Error::Invalid("`source` is a protected value, and the table is stored in clear".to_owned()));
    }
    if table.is_older_than_shipped() {
        let shipped = Table::shipped().info().date;
        return Err(Error::Invalid(format!("its prices are of {date}, older than the shipped ones of {shipped}")));
    }
    Ok(table)
}

//! Packs the blocks that the overview and the breakdowns read.

use std::time::Duration;

use super::indexer::Indexer;
use crate::{Result, Service};

const PACK_EVERY: Duration = Duration::from_secs(1);
/// In one transaction.
const AT_ONCE: usize = 4;

impl Service for Indexer {}

impl Indexer {
    fn unpacked_blocks(&self) -> Result<Vec<i64>> {
        Ok(self.store.read(|reader| reader.unpacked_blocks())?)
    }

    fn pack(&self, numbers: &[i64]) -> Result<()> {
        let pack = |number: &i64| self.store.read(|reader| reader.pack_block(*number));
        let blocks = numbers.iter().map(pack).collect::<watchdesk_store::Result<Vec<_>>>()?;
        Ok(self.store.write_bulk(|writer| blocks.iter().try_for_each(|block| writer.put_block(block)))?)
    }

    pub(crate) fn pack_blocks_unless_engine(&self) {
        self.unless_engine(|indexer| {
            indexer.unpacked_blocks()?.chunks(AT_ONCE).try_for_each(|some| indexer.pack(some))
        });
    }
}

pub(crate) async fn pack_blocks(indexer: Indexer) {
    let mut packed_at = None;
    loop {
        match pack_after_change(&indexer, packed_at).await {
            Ok(revision) => packed_at = Some(revision),
            Err(error) => {
                tracing::warn!(%error, "packing the overview's figures is put off");
                tokio::time::sleep(super::AFTER_FAILURE).await;
            }
        }
        tokio::time::sleep(PACK_EVERY).await;
    }
}

/// Returns the revision of the lists that it began at.
async fn pack_after_change(indexer: &Indexer, packed_at: Option<u64>) -> Result<u64> {
    let revision = indexer.blocking(|indexer| Ok(indexer.store.read(|reader| reader.revision())?)).await?;
    if packed_at != Some(revision) {
        for some in indexer.blocking(Indexer::unpacked_blocks).await?.chunks(AT_ONCE) {
            let some = some.to_vec();
            indexer.blocking(move |indexer| indexer.pack(&some)).await?;
        }
    }
    Ok(revision)
}

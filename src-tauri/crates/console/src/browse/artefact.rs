//! A run's output as a file that a platform takes back.

use std::io::Write;

use watchdesk_model::{ExecutionId, marked};
use watchdesk_sources::registry;

use super::export::Exports;
use crate::browse::export::exporting;
use crate::inbox::rendered;
use crate::{Caller, Error, Result};

pub struct Artefact {
    pub file_name: &'static str,
    /// With each mask as its label.
    pub json: String,
    /// The places that hold a label and not their value.
    pub masked: usize,
}

impl Exports {
    /// Writes the output that [`Self::artefact`] gives, and says how many of its places are masked.
    pub fn export_artefact(&self, by: &Caller, id: &ExecutionId, out: &mut dyn Write) -> Result<usize> {
        let artefact = self.artefact(id)?;
        self.rights.record_copy(by, exporting(id, "a run's output"))?;
        out.write_all(artefact.json.as_bytes()).map(|()| artefact.masked).map_err(Error::Output)
    }

    pub fn artefact(&self, id: &ExecutionId) -> Result<Artefact> {
        let output = self.browse.with_run(id, |reader, run| Ok(reader.head(run)?.output))?.unwrap_or_default();
        let found = registry::artefact(&output)
            .ok_or_else(|| Error::Invalid("this run's output is not one that can be saved".to_owned()))?;
        Ok(Artefact {
            file_name: found.file_name,
            json: format!("{:#}\n", rendered(found.content)),
            masked: marked::masks(&found.content.to_string()).count(),
        })
    }
}

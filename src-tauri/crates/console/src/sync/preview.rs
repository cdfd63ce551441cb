//! Shows what a source's mapping makes of its real answers, masked, and stores nothing.

use serde_json::{Value, json};
use watchdesk_model::{Execution, PreviewPart, marked};
use watchdesk_sources::Preview;

use super::sources::SourceList;
use crate::browse::payload;
use crate::view::SourceDraft;
use crate::{Caller, Result, Service};

/// The key of `details` under which a preview's own texts are masked.
const REMARKS: &str = "watchdesk.preview";

impl SourceList {
    /// Tries the draft without saving it: on the run with this id, or else on the first that is listed.
    pub async fn preview_source(
        &self,
        by: Caller,
        draft: SourceDraft,
        run: Option<String>,
    ) -> Result<Vec<PreviewPart>> {
        let name = draft.config.name.trim().to_owned();
        let source = self.connect_draft(by, draft).await??;
        let run = run.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let Preview { mut parts, execution, .. } = source.as_preview()?.preview(run).await?;
        self.blocking(move |service| {
            // These quote the answer's keys and words. Inside the execution, copies of its protected values are found.
            let mut execution: Execution = execution.unwrap_or_default();
            execution.details.insert(REMARKS.to_owned(), remarks(&mut parts).map(|text| text.clone()).collect());
            let rules = service.store.read(|reader| service.masking.rules(reader))?;
            let mut masked = service.keys.masker()?.rehearse(execution, &rules.1.of([&name]));
            let shown = masked.details.shift_remove(REMARKS).unwrap_or_default();
            for (index, text) in remarks(&mut parts).enumerate() {
                *text = payload::text(shown[index].as_str().unwrap_or_default());
            }
            let masked = json!(masked);
            for row in parts.iter_mut().flat_map(|part| &mut part.rows) {
                row.value = row.value.take().and_then(|place| masked.pointer(&place)).map(start_of);
            }
            Ok(parts)
        })
        .await
    }
}

fn remarks(parts: &mut [PreviewPart]) -> impl Iterator<Item = &mut String> {
    parts.iter_mut().flat_map(|PreviewPart { rows, unread, .. }| {
        rows.iter_mut().filter_map(|row| row.note.as_mut()).chain(unread.iter_mut().map(|one| &mut one.pointer))
    })
}

fn start_of(value: &Value) -> String {
    marked::preview(&value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

//! Tries a mapping on the source's first answers. It makes no call that changes anything.

use rmcp::model::Tool;
use serde_json::Value;
use watchdesk_model::preview::{Match, PreviewPart, PreviewRow};
use watchdesk_model::source::SourceErrorKind;

use super::requests::of_run;
use super::runs::inside;
use super::source::Reading;
use super::{Result, misfit};
use crate::mapped::reading::{Item, Reader, items, read_execution};
use crate::mapped::syntax::{Call, Listing, Target, Values, nearest};
use crate::{Preview, SourceError};

/// How many items of one level are tried in search of one with a run below it.
const MOST_TRIED: usize = 5;

fn part(title: &str, call: Option<&Call>) -> PreviewPart {
    PreviewPart { title: title.to_owned(), call: call.map(|call| call.label.clone()), ..PreviewPart::default() }
}

impl Preview {
    fn add<T>(&mut self, mut part: PreviewPart, outcome: Result<T>) -> Option<T> {
        if let Err(error) = &outcome {
            part.problem = Some(error.problem());
            self.problem.get_or_insert_with(|| error.clone());
        }
        self.parts.push(part);
        outcome.ok()
    }

    fn is_unreachable(&self) -> bool {
        self.problem
            .as_ref()
            .is_some_and(|error| !matches!(error.trouble, SourceErrorKind::Protocol | SourceErrorKind::Forbidden))
    }
}

impl Reading {
    pub async fn preview(&self, run: Option<&str>) -> Preview {
        let mut preview = Preview::default();
        self.try_tools(&mut preview).await;
        if preview.problem.is_some() {
            return preview;
        }
        if let Some(agents) = &self.mapping.agents {
            self.try_list(&mut preview, agents, &Values::default()).await;
        }
        let listed = self.try_levels(&mut preview).await;
        let mut asking = None;
        for requests in self.mapping.requests.iter().filter(|one| !one.is_per_run()) {
            if !preview.is_unreachable() {
                let found = self.try_list(&mut preview, &requests.listing, &Values::default()).await;
                asking = asking.or(found.iter().find_map(|item| item.text("execution")));
            }
        }
        if let Some(id) = run.map(str::to_owned).or(listed).or(asking).filter(|_| !preview.is_unreachable())
            && let Some(record) = self.try_run(&mut preview, &id).await
        {
            for requests in self.mapping.requests.iter().filter(|one| one.is_per_run()) {
                self.try_list(&mut preview, &requests.listing, &of_run(&id).within(&record)).await;
            }
        }
        preview
    }

    async fn try_tools(&self, preview: &mut Preview) {
        let calls: Vec<_> = self.mapping.calls().into_iter().filter(|call| !call.is_route()).collect();
        if !calls.is_empty() {
            let offered = async { self.caller.connection().await?.tools().await }.await;
            let rows = offered.iter().flat_map(|tools| calls.iter().filter_map(|call| tool_row(call, tools))).collect();
            preview.add(PreviewPart { rows, ..part("Tools", None) }, offered);
        }
    }

    /// The id of the first run that is found.
    async fn try_levels(&self, preview: &mut Preview) -> Option<String> {
        let mut candidates = self.roots().await.ok().filter(|_| !preview.is_unreachable())?;
        let mut found = Vec::new();
        for level in &self.mapping.levels {
            let before = preview.parts.len();
            for values in std::mem::take(&mut candidates).into_iter().take(MOST_TRIED) {
                preview.parts.truncate(before);
                found = self.try_list(preview, &level.listing, &values).await;
                candidates = found.iter().map(|item| inside(level, item, &values)).collect();
                if !found.is_empty() || preview.problem.is_some() {
                    break;
                }
            }
        }
        found.into_iter().next().map(|item| item.id)
    }

    async fn try_list(&self, preview: &mut Preview, listing: &Listing, values: &Values) -> Vec<Item> {
        let mut part = part(&format!("[{}]", listing.name), listing.call.as_ref());
        let read = self.caller.answer(listing, values, None).await.and_then(|answer| {
            let mut reader = Reader::reporting(&self.mapping.words);
            let read = items(&mut reader, listing, &answer);
            // These values belong to no execution, so no classification could mask them.
            part.rows = reader.rows().into_iter().map(|row| PreviewRow { value: None, ..row }).collect();
            part.unread = if listing.call.is_some() { reader.unread(&answer) } else { Vec::new() };
            read.map_err(|why| misfit(listing.call.as_ref(), why))
        });
        preview.add(part, read).unwrap_or_default()
    }

    async fn try_run(&self, preview: &mut Preview, id: &str) -> Option<Value> {
        let call = self.mapping.get.as_ref().map(|get| &get.call);
        let mut part = part("[execution]", call);
        let absent =
            || SourceError::new(SourceErrorKind::Protocol, "The source has no run with that id, or no such route.");
        let record = match self.record(id).await.and_then(|record| record.ok_or_else(absent)) {
            Ok(record) => record,
            Err(error) => return preview.add(part, Err(error)),
        };
        let mut reader = Reader::reporting(&self.mapping.words);
        let read = read_execution(&mut reader, &self.mapping, &record);
        (part.rows, part.unread) = (reader.rows(), reader.unread(&record));
        preview.execution = preview.add(part, read.map_err(|refused| misfit(call, refused.cause)));
        Some(record)
    }
}

/// Compares a call with what the server says that its tool takes.
fn tool_row(call: &Call, offered: &[Tool]) -> Option<PreviewRow> {
    let Target::Tool { name, arguments } = &call.target else { return None };
    let sent: Vec<_> = arguments.iter().map(|(key, _)| key.as_str()).collect();
    let fault = match offered.iter().find(|tool| tool.name == *name) {
        None => {
            let meant = nearest(name, offered.iter().map(|tool| (&*tool.name, &tool.name)));
            Some(format!(
                "The server has no such tool.{}",
                meant.map(|meant| format!(" Did you mean {meant}?")).unwrap_or_default()
            ))
        }
        Some(Tool { input_schema: schema, .. }) => {
            let taken: Option<Vec<_>> =
                schema.get("properties").and_then(Value::as_object).map(|all| all.keys().map(String::as_str).collect());
            let needed = schema.get("required").and_then(Value::as_array).into_iter().flatten();
            let lacks = needed.filter_map(Value::as_str).any(|key| !sent.contains(&key));
            let differs = |taken: &Vec<&str>| lacks || sent.iter().any(|key| !taken.contains(key));
            taken.filter(differs).map(|taken| format!("The tool takes: {}", taken.join(", ")))
        }
    };
    let state = if fault.is_some() { Match::Missing } else { Match::Matched };
    Some(PreviewRow { line: call.line, field: name.clone(), pointer: sent.join(", "), state, value: None, note: fault })
}

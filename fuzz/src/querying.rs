//! Any query is refused with a place inside it, or else runs, and its list and counts agree.

use watchdesk_console::{Caller, Error};
use watchdesk_model::page::PageRequest;

use crate::scratch::Scratch;

const SAMPLE: &[u8] = include_bytes!("../../tests/fixtures/executions.jsonl");

thread_local! {
    static FILLED: Scratch = {
        let scratch = Scratch::new();
        scratch.console.ingest.push_executions(SAMPLE, None).expect("the sample imports");
        scratch
    };
}

pub fn query(input: &[u8]) {
    let (text, caller) = (String::from_utf8_lossy(input), Caller::default());
    FILLED.with(|Scratch { console, .. }| {
        match console
            .browse
            .list(&caller, &PageRequest { query: text.to_string(), limit: 100, ..PageRequest::default() })
        {
            Err(Error::Query(error)) => {
                assert!(error.start < error.end && error.end as usize <= text.chars().count(), "{error:?}");
            }
            Err(error) => panic!("a query caused a fault: {error}"),
            Ok(page) => {
                let counts = console.browse.counts(&caller, &text, None).expect("its counts work too");
                assert_eq!(counts.total, page.rows.len() as u64);
            }
        }
    });
}

//! The figures of a period, and of the one before it.

use chrono::TimeDelta;
use watchdesk_model::query::{Field, Has, with_term};
use watchdesk_model::{Timestamp, Word, query};
use watchdesk_store::blocks::Figures;
use watchdesk_store::{Tick, Timeline};

use super::sums::{Sums, percentiles};
use crate::browse::Browse;
use crate::browse::histogram::histogram;
use crate::view::{Before, Overview};
use crate::{Caller, Result};

/// In microseconds. No bar of a histogram is shorter.
const MINUTE: i64 = 60_000_000;

impl Browse {
    pub fn overview(&self, by: &Caller, text: &str) -> Result<Overview> {
        self.read_figures(by, text, |reader, query| {
            let (since, until) = query.period();
            let end = until.map_or(by.clock.now, |until| until.plus(TimeDelta::microseconds(1)).min(by.clock.now));
            let start_before = since.map(|since| since.plus(-TimeDelta::microseconds(end.micros_since(since))));
            let (mut period, mut before) = (Period::default(), Sums::default());
            reader.each_block(&reader.selection(&query.during(start_before, until))?, |_, matches| {
                for run in matches.iter().flatten().map(|run| &run.data) {
                    match since.is_some_and(|since| run.at < since.micros()) {
                        true => before.add(run, run.usage),
                        false => period.add(run),
                    }
                }
                Ok(())
            })?;
            Ok(Overview {
                query: text.to_owned(),
                totals: period.sums.totals(),
                before: start_before.zip(since).map(|(start, end)| {
                    let last = end.plus(TimeDelta::microseconds(-1)).to_string();
                    let query = with_term(&with_term(text, Field::Since, &start.to_string()), Field::Until, &last);
                    Before { query, start, end, totals: before.totals(), duration: before.duration() }
                }),
                leaks: period.leaks,
                leaks_query: query::and(text, &query::term(Field::Has, "", Has::Leak.as_str())),
                histogram: histogram(&period.timeline, query, by.clock),
                duration: period.sums.duration(),
                work_time: percentiles(&mut period.work_times),
                wait_time: percentiles(&mut period.wait_times),
            })
        })
    }
}

#[derive(Default)]
struct Period {
    sums: Sums,
    leaks: u64,
    work_times: Vec<u64>,
    wait_times: Vec<u64>,
    timeline: Timeline,
}

impl Period {
    fn add(&mut self, run: &Figures) {
        self.sums.add(run, run.usage);
        self.leaks += u64::from(run.has_leak);
        self.work_times.extend(run.duration_ms.map(|all| all.saturating_sub(run.wait_ms)));
        self.wait_times.extend(Some(run.wait_ms).filter(|waited| *waited > 0));
        let at = Timestamp::from_micros(run.at - run.at.rem_euclid(MINUTE));
        self.timeline.add(Tick { at, status: run.status, degraded: run.degraded, count: 1 });
    }
}

//! Gathers the spans of one request into traces.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde_json::{Map, Value};
use watchdesk_model::limits::{DOCUMENT_BYTES, STEPS, TURN_WEIGHT};
use watchdesk_model::{Execution, IdKind, SpanFacts, Status, Step, weight};

use super::span::{Attributes, Scope, Span};
use super::{agent_type, coding_agents, facts, pending, roles, step};
use crate::documents::Refused;
use crate::json;
use crate::packed::Packed;

/// Every step holds a copy of its resource and scope, so a small request could otherwise fill the memory.
const COPY_BUDGET: usize = 4 * DOCUMENT_BYTES;

/// Spans that are mapped side by side. A mapped span can be far larger than it is on the wire.
const SPANS_AT_ONCE: usize = 512;
const BYTES_AT_ONCE: usize = 768 << 10;

type TraceId = [u8; 16];
type SpanId = [u8; 8];

/// Spans that are yet to be mapped.
pub struct Waiting<T> {
    pub spans: Vec<T>,
    bytes: usize,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self { spans: Vec::new(), bytes: 0 }
    }
}

impl<T> Waiting<T> {
    /// Gives them all up once they are enough.
    pub fn push(&mut self, span: T, bytes: usize) -> Option<Vec<T>> {
        self.spans.push(span);
        self.bytes += bytes;
        (self.spans.len() >= SPANS_AT_ONCE || self.bytes >= BYTES_AT_ONCE).then(|| std::mem::take(self).spans)
    }
}

/// The resource and the scope that a run of spans shares.
pub struct Origin {
    facts: SpanFacts,
    framework: Option<&'static str>,
    resource: (Map<String, Value>, usize),
    scope: (Map<String, Value>, usize),
}

impl Origin {
    pub fn new(resource: Attributes) -> Self {
        Self {
            facts: facts::of_resource(&resource),
            framework: None,
            resource: with_size(resource.0),
            scope: Default::default(),
        }
    }

    pub fn map(&self, span: Span) -> Result<Step, String> {
        step::map(span, &self.facts, self.framework, self.scope_name())
    }

    pub fn service(&self) -> Option<&str> {
        self.facts.service.as_deref()
    }

    /// Gives a step its copy of both. `copied` counts the bytes of all the copies in a request.
    pub fn attach(&self, step: &mut Step, copied: &mut usize) {
        *copied = copied.saturating_add(self.resource.1 + self.scope.1);
        if *copied > COPY_BUDGET {
            step::warn(step, "Its resource and scope were too large to repeat on every span of the request.");
        } else {
            for (key, (map, _)) in [("otel.scope", &self.scope), ("otel.resource", &self.resource)] {
                if !map.is_empty() {
                    json::insert_beside(&mut step.attributes, key, map.clone().into());
                }
            }
        }
        coding_agents::protect(step);
    }

    pub fn set_scope(&mut self, Scope { name, version, attributes }: Scope) {
        self.framework = agent_type::of_scope(&name);
        self.facts.recorder = Some(roles::checksum(&name));
        let mut scope = Map::new();
        for (key, text) in [("name", name), ("version", version)] {
            scope.extend((!text.is_empty()).then(|| (key.to_owned(), text.into())));
        }
        scope.extend((!attributes.0.is_empty()).then(|| ("attributes".to_owned(), attributes.0.into())));
        self.scope = with_size(scope);
    }

    fn scope_name(&self) -> &str {
        self.scope.0.get("name").and_then(Value::as_str).unwrap_or_default()
    }
}

/// For each cause of a refusal, the first span or record that had it and how many did.
#[derive(Default)]
pub struct Causes(HashMap<String, (u64, u64)>);

impl Causes {
    pub fn add(&mut self, cause: String, number: u64) {
        self.0.entry(cause).or_insert((number, 0)).1 += 1;
    }

    pub fn refusals(self, noun: &str) -> Vec<Refused> {
        let mut causes: Vec<_> = self.0.into_iter().collect();
        causes.sort_by_key(|(_, (first, _))| *first);
        let refusal = |(cause, (first, spans)): (String, (u64, u64))| {
            let others = if spans > 1 { format!(" and {} more", spans - 1) } else { String::new() };
            Refused { spans, ..Refused::because(format!("{noun} {first}{others}: {cause}")) }
        };
        causes.into_iter().map(refusal).collect()
    }
}

#[derive(Default)]
pub struct Traces {
    executions: Vec<Execution>,
    /// Each trace's index, and the index of each of its steps.
    places: HashMap<TraceId, (usize, HashMap<SpanId, usize>)>,
    refused: Causes,
    seen: u64,
    copied: usize,
    /// Where `executions` go whenever their `weight` is a turn's. Without it, they all stay.
    pub packed: Option<Packed>,
    weight: usize,
    in_packed: HashSet<TraceId>,
}

impl Traces {
    pub fn packing_into(packed: Option<Packed>) -> Self {
        Self { packed, ..Self::default() }
    }

    /// Reads and maps spans, and adds them in their order.
    pub fn add<T: Send>(&mut self, origin: &Origin, spans: Vec<T>, read: impl Fn(T) -> Result<Span, String> + Sync) {
        const FEWEST_FOR_A_THREAD: usize = 32;
        let spans = spans.into_par_iter().with_min_len(FEWEST_FOR_A_THREAD);
        for mapped in spans.map(|span| mapped(origin, read(span)?)).collect::<Vec<_>>() {
            self.seen += 1;
            match mapped {
                Ok((trace_id, span_id, step)) => self.take(origin, trace_id, span_id, step),
                Err(cause) => self.refused.add(cause, self.seen),
            }
        }
    }

    pub fn finish(mut self) -> (Vec<Execution>, Vec<Refused>) {
        let too_long = self.executions.extract_if(.., |trace| trace.steps.len() > STEPS);
        let too_long = too_long.map(|trace| Refused { spans: trace.steps.len() as u64, ..Refused::too_many_steps() });
        let refused = self.refused.refusals("span").into_iter().chain(too_long).collect();
        (self.executions, refused)
    }

    fn take(&mut self, origin: &Origin, trace_id: TraceId, span_id: SpanId, mut step: Step) {
        if let Some(packed) = self.packed.as_mut().filter(|_| self.weight > TURN_WEIGHT) {
            packed.add_traces(std::mem::take(&mut self.executions));
            self.in_packed.extend(std::mem::take(&mut self.places).into_keys());
            self.weight = 0;
        }
        origin.attach(&mut step, &mut self.copied);
        self.weight += weight::of_step(&step);
        let (trace, steps) = self.places.entry(trace_id).or_insert_with(|| {
            let (id, steps) = (hex::encode(trace_id), Vec::with_capacity(1));
            let trace = Execution { id, id_kind: Some(IdKind::Trace), steps, ..Execution::default() };
            self.weight += weight::EXECUTION;
            if let Some(packed) = self.packed.as_mut().filter(|_| self.in_packed.contains(&trace_id)) {
                packed.go_on(&trace.id);
            }
            self.executions.push(trace);
            (self.executions.len() - 1, HashMap::new())
        });
        let known = &mut self.executions[*trace].steps;
        let index = *steps.entry(span_id).or_insert(known.len());
        match known.get_mut(index) {
            Some(earlier) if earlier.status.is_finished() && step.status == Status::Incomplete => {}
            Some(earlier) => *earlier = step,
            None => known.push(step),
        }
    }
}

fn mapped(origin: &Origin, span: Span) -> Result<(TraceId, SpanId, Step), String> {
    let span = pending::as_unended(span);
    let trace_id = id(&span.trace_id).ok_or("`traceId` must be 32 hex digits, not all zero")?;
    let span_id = id(&span.span_id).ok_or("`spanId` must be 16 hex digits, not all zero")?;
    Ok((trace_id, span_id, origin.map(span)?))
}

fn id<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    bytes.try_into().ok().filter(|id| *id != [0; N])
}

fn with_size(map: Map<String, Value>) -> (Map<String, Value>, usize) {
    let size = serde_json::to_vec(&map).map_or(0, |text| text.len());
    (map, size)
}

//! Which kinds of personal data each agent handles, in which fields, and which providers were sent them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use watchdesk_model::config::Masking;
use watchdesk_model::exposure::{self, ValueKey};
use watchdesk_model::marked::Mask;
use watchdesk_model::{Class, StepKind};
use watchdesk_privacy::Rules;

use super::remasked::{Content, Remasked, anonymous};
use super::{Inventory, Scan};
use crate::settings::compile;
use crate::view::{AgentData, ClearReason, FieldUse, Handling, InventoryView, KindUse, Recipient};
use crate::{Caller, Result};

const TEXT: &str = "text";
/// The fields that hold what a run is about. The others are the platform's own words, such as a model's name.
const CONTENT: [&str; 13] = [
    "input",
    "output",
    "attributes",
    "details",
    "memory",
    "process",
    "files",
    "messages",
    "inbound",
    "waiting_on",
    "subject",
    "conclusion",
    "error",
];
/// Enough to tell a field of free text from one that holds a role or a status.
const VARIETY: usize = 20;

type Provider = Option<String>;

impl Inventory {
    pub fn take(&self, by: &Caller, scan: &Scan) -> Result<InventoryView> {
        let saved = self.settings.config()?.masking;
        // Whatever these mask in addition is known, and in clear.
        let strictest = compile(&Masking { disabled_detectors: Vec::new(), allow: Vec::new(), ..saved.clone() })?;
        let mut agents = BTreeMap::<_, Agent>::new();
        let coverage = self.scan(by, scan, &strictest, |run| {
            agents.entry((run.agent.clone(), run.source.clone())).or_default().add(run, &saved);
        })?;
        let mut agents: Vec<_> = agents.into_iter().map(|((name, source), agent)| agent.view(name, source)).collect();
        agents.sort_by_key(|agent| Reverse((agent.kinds.iter().any(|kind| kind.handling.in_clear > 0), agent.runs)));
        Ok(InventoryView { coverage, agents })
    }
}

fn reason(mask: &Mask, saved: &Masking) -> ClearReason {
    let mut allowed = saved.allow.iter().filter_map(|entry| entry.strip_prefix(Rules::FINGERPRINT));
    if saved.disabled_detectors.contains(&mask.kind) {
        ClearReason::DetectorOff
    } else if allowed.any(|entry| entry.starts_with(&mask.fingerprint)) {
        ClearReason::Allowed
    } else {
        ClearReason::StoredEarlier
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Field {
    step: Option<StepKind>,
    tool: Option<String>,
    path: String,
    /// `None` for clear text.
    kind: Option<String>,
}

#[derive(Default)]
struct Agent {
    runs: u64,
    kinds: BTreeMap<String, Count>,
    fields: BTreeMap<Field, Count>,
    /// Of the values in the latest run.
    recipients: HashMap<ValueKey, BTreeSet<Provider>>,
}

impl Agent {
    fn add(&mut self, run: Remasked, saved: &Masking) {
        let (Self { runs, kinds, fields, recipients }, mut steps) = (self, Vec::new());
        if run.is_first {
            *runs += 1;
            recipients.clear();
        }
        for step in run.steps() {
            let provider = step.provider.as_deref().or(run.provider.as_deref()).map(anonymous);
            exposure::each_sent(step, |mask| {
                recipients.entry(ValueKey::of(&mask)).or_default().insert(provider.clone());
            });
            steps.push((step.kind, (step.kind == StepKind::Tool).then(|| anonymous(&step.name)), provider));
        }
        run.each(|at, place, content| {
            let step = at.map(|at| &steps[at]);
            let field = |kind: Option<&String>| Field {
                step: step.map(|(kind, ..)| *kind),
                tool: step.and_then(|(_, tool, _)| tool.clone()),
                path: place.field().to_string(),
                kind: kind.cloned(),
            };
            let sent_here = step.filter(|(kind, ..)| *kind == StepKind::Model && exposure::is_sent(place.path()));
            let sent_here = sent_here.map(|(.., provider)| provider);
            let (mask, in_clear) = match content {
                Content::Stored(mask) => (mask, None),
                Content::Added(mask) => (mask, Some(reason(mask, saved))),
                Content::Text(text) => {
                    if place.path().first().is_some_and(|first| CONTENT.contains(&first.as_str())) {
                        fields.entry(field(None)).or_default().in_run(*runs, sent_here).add_text(text);
                    }
                    return;
                }
            };
            // Values that came without a fingerprint cannot be followed from place to place.
            let sent_anywhere = recipients.get(&ValueKey::of(mask)).filter(|_| !mask.fingerprint.is_empty());
            let of_field = fields.entry(field(Some(&mask.kind))).or_default();
            for count in [of_field, kinds.entry(mask.kind.clone()).or_default()] {
                count.in_run(*runs, sent_anywhere.into_iter().flatten().chain(sent_here)).add(mask.class, in_clear);
            }
        });
    }

    fn view(self, agent: Option<String>, source: String) -> AgentData {
        let mut kinds: Vec<_> =
            self.kinds.into_iter().map(|(kind, count)| KindUse { kind, handling: count.handling() }).collect();
        kinds.sort_by_key(|kind| Reverse((kind.handling.in_clear > 0, kind.handling.runs)));
        let mut fields: Vec<_> = self.fields.into_iter().collect();
        fields.sort_by_key(|(_, count)| {
            Reverse((!count.reasons.is_empty(), count.class.is_some(), count.variety.len(), count.runs.count))
        });
        let row = |(Field { step, tool, path, kind }, count): (Field, Count)| FieldUse {
            agent: agent.clone(),
            source: source.clone(),
            step,
            tool,
            field: path,
            kind: kind.unwrap_or_else(|| TEXT.to_owned()),
            class: count.class,
            handling: count.handling(),
        };
        let fields = fields.into_iter().map(row).collect();
        AgentData { agent, source, runs: self.runs, kinds, fields }
    }
}

/// Counts each run once. Runs are numbered from 1, and come one after the other.
#[derive(Default)]
pub(super) struct Runs {
    pub count: u64,
    last: u64,
}

impl Runs {
    pub fn add(&mut self, run: u64) {
        self.count += u64::from(std::mem::replace(&mut self.last, run) != run);
    }
}

#[derive(Default)]
struct Count {
    runs: Runs,
    masked: u64,
    in_clear: u64,
    class: Option<Class>,
    reasons: BTreeSet<ClearReason>,
    providers: BTreeMap<Provider, Runs>,
    /// The hashes of some of its texts.
    variety: HashSet<u64>,
}

impl Count {
    fn in_run<'a>(&mut self, run: u64, providers: impl IntoIterator<Item = &'a Provider>) -> &mut Self {
        self.runs.add(run);
        providers.into_iter().for_each(|provider| self.providers.entry(provider.clone()).or_default().add(run));
        self
    }

    fn add(&mut self, class: Class, in_clear: Option<ClearReason>) {
        *if in_clear.is_some() { &mut self.in_clear } else { &mut self.masked } += 1;
        self.class = self.class.max(Some(class));
        self.reasons.extend(in_clear);
    }

    fn add_text(&mut self, text: &str) {
        self.in_clear += 1;
        if self.variety.len() < VARIETY {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            self.variety.insert(hasher.finish());
        }
    }

    fn handling(self) -> Handling {
        let mut providers: Vec<_> =
            self.providers.into_iter().map(|(provider, runs)| Recipient { provider, runs: runs.count }).collect();
        providers.sort_by_key(|one| Reverse(one.runs));
        let Self { runs, masked, in_clear, reasons, .. } = self;
        Handling { runs: runs.count, masked, in_clear, reasons: reasons.into_iter().collect(), providers }
    }
}

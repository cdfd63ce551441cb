//! A whole mapping.

use std::time::Duration;

use schemars::JsonSchema;
use watchdesk_model::request::{RequestKind, Verb};
use watchdesk_model::{Ability, Class, Execution, Step, Word};

use super::agent::AGENT_PLACEHOLDERS;
use super::call::Call;
use super::listing::Listing;
use super::pointer::{Condition, Pointer};
use super::requests::Requests;
use super::rule::{Field, Rule};
use super::table::{self, Fault, Item, Node, Result, Table};
use super::template::POINTERS;
use super::words::Words;

/// Only an export or a trace has these.
const NOT_MAPPED: [&str; 6] = ["format", "id_kind", "watchdesk_id", "source", "protected", "span"];
const LONGEST_PAUSE: u64 = 24 * 60 * 60;

#[derive(Debug)]
pub struct Mapping {
    /// What its author checked it against.
    pub(crate) verified: Option<String>,
    /// Where a person decides what cannot be decided from here.
    pub(crate) elsewhere: Option<String>,
    pub(crate) every: Option<Duration>,
    pub(crate) execution: Vec<Field>,
    pub(crate) words: Words,
    pub(crate) protect: Vec<(Pointer, Class)>,
    /// Where a file's document holds its runs.
    pub(crate) import: Option<Pointer>,
    pub(crate) agents: Option<Listing>,
    /// Each item of one level is listed by the next. Those of the last are runs.
    pub(crate) levels: Vec<Level>,
    pub(crate) parked: Option<Listing>,
    pub(crate) get: Option<Get>,
    pub(crate) requests: Vec<Requests>,
    pub(crate) start: Option<Starting>,
    pub(crate) cancel: Option<Call>,
}

#[derive(Debug)]
pub struct Level {
    pub listing: Listing,
    /// The placeholder that gives later levels this one's id.
    pub name: Option<String>,
    pub newest_first: bool,
}

#[derive(Debug)]
pub struct Get {
    pub call: Call,
    pub at: Pointer,
    /// What a tool's error says of a run that does not exist.
    pub gone: Option<String>,
    /// Further calls, and the key of the record under which each answer goes.
    pub also: Vec<(String, Call)>,
}

#[derive(Debug)]
pub struct Starting {
    pub call: Call,
    pub fields: Vec<Field>,
    pub already_running: Option<Condition>,
}

impl Mapping {
    pub fn parse(text: &str) -> Result<Self> {
        table::parse(text)?.all(Self::read)
    }

    fn read(top: &mut Table) -> Result<Self> {
        let approvals = top.section("approvals", |table| Requests::read(table, RequestKind::Approval))?;
        let questions = top.section("questions", |table| Requests::read(table, RequestKind::Question))?;
        let get = top.section("get", Get::read)?;
        let list = |needed: &'static [&str], optional: &'static [&str]| {
            move |table: &mut Table| Listing::read(table, &[], needed, optional)?.called(table)
        };
        Ok(Self {
            verified: top.text("verified")?,
            elsewhere: top.text("elsewhere")?,
            every: top.read("every", |node| match node.whole()? {
                seconds @ 1..=LONGEST_PAUSE => Ok(Duration::from_secs(seconds)),
                _ => Err(node.fault(format!("must be from 1 to {LONGEST_PAUSE} seconds"))),
            })?,
            execution: top.section("execution", execution)?.ok_or_else(|| top.lacks("execution"))?,
            words: top.section("words", Words::read)?.unwrap_or_default(),
            protect: top
                .section("protect", |table| table.rest().into_iter().map(protected).collect::<Result<Vec<_>>>())?
                .unwrap_or_default()
                .concat(),
            import: top
                .section("import", |table| table.read("each", Pointer::read)?.ok_or_else(|| table.lacks("each")))?,
            agents: top.section("agents", list(&["id"], &["name", "description"]))?,
            levels: top.read("list", levels)?.unwrap_or_default(),
            parked: top.section("parked", list(&["id"], &[]))?,
            start: top.section("start", Starting::read)?,
            cancel: top.section("cancel", |table| Call::acting(table, &["id"])?.sending(&["id"], table))?,
            requests: approvals.into_iter().chain(questions).collect(),
            get,
        })
    }

    pub(crate) fn lists_by_agent(&self) -> bool {
        self.levels.iter().any(|level| AGENT_PLACEHOLDERS.iter().any(|name| level.listing.uses(name)))
    }

    /// Whether the list can be read a page at a time, and only as far back as needed.
    pub(crate) fn is_sorted(&self) -> bool {
        matches!(&self.levels[..], [only] if only.newest_first) && !self.lists_by_agent() && self.get.is_some()
    }

    pub(crate) fn calls(&self) -> Vec<&Call> {
        let lists = self.levels.iter().map(|level| &level.listing).chain(&self.agents).chain(&self.parked);
        let lists = lists.chain(self.requests.iter().map(|one| &one.listing)).filter_map(|list| list.call.as_ref());
        let gets = self.get.iter().flat_map(|get| get.also.iter().map(|(_, call)| call).chain([&get.call]));
        let decisions = self.requests.iter().flat_map(|one| &one.deciding).map(|one| &one.call);
        let outcomes = self.requests.iter().filter_map(|one| Some(&one.outcome.as_ref()?.0));
        let acts = self.start.iter().map(|start| &start.call).chain(&self.cancel);
        let mut calls: Vec<_> = lists.chain(gets).chain(decisions).chain(outcomes).chain(acts).collect();
        calls.sort_by_key(|call| call.line);
        calls
    }

    pub fn abilities(&self) -> Vec<Ability> {
        let takes = |verb| self.requests.iter().flat_map(|one| &one.deciding).any(|one| one.verb == verb);
        let starts_with = |name| self.start.as_ref().is_some_and(|start| start.call.uses(name));
        let all = [
            (Ability::List, !self.levels.is_empty()),
            (Ability::Trace, self.execution.iter().any(|field| field.key == "steps")),
            (Ability::Answer, takes(Verb::Answer)),
            (Ability::Approve, takes(Verb::Approve)),
            (Ability::Edit, takes(Verb::Edit)),
            (Ability::Cancel, self.cancel.is_some()),
            (Ability::Run, self.start.is_some()),
            (Ability::Target, starts_with("target")),
            (Ability::Continue, starts_with("conversation")),
            (Ability::Attachments, starts_with("attachments")),
            (Ability::ChatUser, starts_with("chat_user")),
            (Ability::Environment, starts_with("environment")),
        ];
        all.into_iter().filter_map(|(ability, has)| has.then_some(ability)).collect()
    }
}

impl Get {
    fn read(table: &mut Table) -> Result<Self> {
        let further = |node: Node| {
            let call = |table: &mut Table| Call::needed(Call::reading(table, &["id", POINTERS])?, table);
            Ok((node.key.clone(), node.table()?.all(call)?))
        };
        Ok(Self {
            call: Call::needed(Call::reading(table, &["id"])?, table)?.sending(&["id"], table)?,
            at: table.read("at", Pointer::read)?.unwrap_or_default(),
            gone: table.text("gone")?.filter(|text| !text.trim().is_empty()),
            also: table.section("also", |also| also.rest().into_iter().map(further).collect())?.unwrap_or_default(),
        })
    }
}

impl Starting {
    fn read(table: &mut Table) -> Result<Self> {
        let given = ["message", "parameters", "conversation", "target", "attachments", "chat_user", "environment"];
        let call = Call::acting(table, &[&AGENT_PLACEHOLDERS[..], &given].concat())?;
        Ok(Self {
            call: call.sending(&["message", "parameters"], table)?,
            fields: Field::some(table, &[], &["id", "status", "answer", "error"])?,
            already_running: table.read("already_running", Condition::read)?,
        })
    }
}

fn levels(node: Node) -> Result<Vec<Level>> {
    let (nodes, mut levels) = (node.several(), Vec::<Level>::new());
    let last = nodes.len().saturating_sub(1);
    for (index, node) in nodes.into_iter().enumerate() {
        let names: Vec<_> = levels.iter().filter_map(|level| level.name.as_deref()).chain(AGENT_PLACEHOLDERS).collect();
        let level = node.table()?.all(|table| {
            let listing = Listing::read(table, &names, &["id"], &["updated_at", "status"])?.called(table)?;
            let (name, newest_first) = (table.text("as")?, table.flag("newest_first")?);
            match &name {
                None if index < last => Err(table.fault("needs `as`: the name by which the next list uses its id")),
                Some(name) if name == "page" || names.contains(&name.as_str()) => {
                    Err(table.fault(format!("cannot be named `{name}`, which means something else")))
                }
                _ if newest_first && !listing.has("updated_at") => Err(table.lacks("updated_at")),
                _ => Ok(Level { listing, name, newest_first }),
            }
        });
        levels.push(level?);
    }
    Ok(levels)
}

fn protected(node: Node) -> Result<Vec<(Pointer, Class)>> {
    let class =
        Class::parse(node.text()?).ok_or_else(|| node.fault(format!("must be one of: {}", Class::choices())))?;
    Ok(Pointer::covering(&node.key, &node)?.into_iter().map(|pointer| (pointer, class)).collect())
}

fn execution(table: &mut Table) -> Result<Vec<Field>> {
    let optional = keys_of::<Execution>();
    let fields = Field::some(table, &["id", "status"], &optional.iter().map(String::as_str).collect::<Vec<_>>())?;
    let known = keys_of::<Step>();
    for field in fields.iter().filter(|field| field.key == "steps") {
        // Taken whole, steps could bring classifications whose paths nobody has followed.
        let Rule::Lists(lists) = &field.rule else {
            return Err(Fault {
                line: field.line,
                cause: "[execution.steps] needs `each`, and a step's fields".into(),
            });
        };
        if let Some(stray) = lists.iter().flat_map(|each| &each.fields).find(|field| !known.contains(&field.key)) {
            let (key, name) = (stray.key.clone(), stray.name.clone());
            return Err(Node { line: stray.line, key, name, item: Item::List(Vec::new()) }.unknown(&known));
        }
    }
    Ok(fields)
}

/// The fields of the own format, so that a new one can be mapped at once.
fn keys_of<T: JsonSchema>() -> Vec<String> {
    let schema = schemars::schema_for!(T);
    let keys = schema.get("properties").and_then(|all| all.as_object()).into_iter().flat_map(|all| all.keys());
    keys.filter(|key| !NOT_MAPPED.contains(&key.as_str())).cloned().collect()
}

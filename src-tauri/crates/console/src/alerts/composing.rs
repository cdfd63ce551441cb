//! Words a message from the ids in the queue, anew for each attempt. So it tells only of what is still so, and under
//! the masking rules of that moment.

use watchdesk_model::alert::AlertKind;
use watchdesk_model::link::Link;
use watchdesk_model::problem::ProblemState;
use watchdesk_model::request::RequestKind;
use watchdesk_model::{ExecutionId, Timestamp, counted, is_hidden, marked};
use watchdesk_store::{QueuedAlert, Reader};

use super::Alerts;
use super::detecting::{is_down, lead, source_id};
use crate::Result;
use crate::inbox::notices::{named, stage};

/// Names are read for this many alerts, of which a message lists the first distinct ones.
const MOST_READ: usize = 100;
const MOST_NAMES: usize = 10;
const MOST_TOOLS: usize = 3;
const LONGEST_NAME: usize = 60;

pub(super) struct Message {
    /// The same in every attempt.
    pub id: String,
    /// `None` for a test.
    pub kind: Option<AlertKind>,
    /// When the first of its alerts was found.
    pub at: Timestamp,
    pub count: u64,
    /// Only Watchdesk's own words.
    pub title: String,
    /// Senders' and people's text, masked, each on one line.
    pub names: Vec<String>,
    pub link: String,
}

pub(super) fn new_message_id() -> String {
    format!("msg_{}", uuid::Uuid::new_v4().simple())
}

/// What an alert is about, as it is now.
struct Subject {
    id: ExecutionId,
    count: u64,
    detail: Detail,
    /// In marked text: an agent and its tools, or the name of a source or a view.
    names: Vec<String>,
}

enum Detail {
    Request(RequestKind),
    Problem { is_back: bool },
    Source,
    View,
}

impl Alerts {
    pub(super) fn test_message(&self) -> Message {
        Message {
            id: new_message_id(),
            kind: None,
            at: Timestamp::now(),
            count: 1,
            title: "A test from Watchdesk".to_owned(),
            names: Vec::new(),
            link: self.address(&Link::Inbox),
        }
    }

    /// `None` if all of it is over.
    pub(super) fn compose(&self, webhook: i64, kind: AlertKind, id: &str) -> Result<Option<Message>> {
        self.store.read(|reader| {
            let (alerts, now) = (reader.alerts_in(webhook, kind, id)?, Timestamp::now());
            let (mut subjects, mut overflow) = (Vec::new(), 0);
            for QueuedAlert { subject, count, .. } in &alerts {
                let Some(id) = subject.clone() else {
                    overflow += count;
                    continue;
                };
                let found = look_up(reader, kind, &id, subjects.len() < MOST_READ, now)?;
                subjects.extend(found.map(|(detail, names)| Subject { id, count: *count, detail, names }));
            }
            let count = overflow + subjects.iter().map(|subject| subject.count).sum::<u64>();
            let Some(first) = alerts.first().filter(|_| count > 0) else { return Ok(None) };
            let names = self.names(reader, &subjects)?;
            let link = match &subjects[..] {
                [only] if overflow == 0 => self.link_to(only, &names)?,
                _ => link_to_all(kind),
            };
            let (id, title, link) = (id.to_owned(), title(kind, &subjects, count), self.address(&link));
            Ok(Some(Message { id, kind: Some(kind), at: first.at, count, title, names, link }))
        })
    }

    fn names(&self, reader: &Reader, subjects: &[Subject]) -> Result<Vec<String>> {
        let (mut read, mut lines) = (Vec::new(), Vec::new());
        for Subject { names, .. } in subjects.iter().take(MOST_READ) {
            if read.contains(&names) || lines.len() == MOST_NAMES {
                continue;
            }
            read.push(names);
            let names = names.iter().map(|name| self.masked(reader, name)).collect::<Result<Vec<_>>>()?;
            let line = match &names[..] {
                [] => continue,
                [only] => only.clone(),
                [agent, tools @ ..] if agent.is_empty() => tools.join(", "),
                [agent, tools @ ..] => format!("{agent}: {}", tools.join(", ")),
            };
            if !line.is_empty() && !lines.contains(&line) {
                lines.push(line);
            }
        }
        Ok(lines)
    }

    /// A rule holds here from the moment that it is applied, also if what is stored has not been masked again.
    fn masked(&self, reader: &Reader, name: &str) -> Result<String> {
        // First, since a protected value may read whole once these are gone.
        let is_shown = |c: &char| c.is_whitespace() || !(is_hidden(*c) || *c == marked::OPEN);
        let plain: String = marked::render(name).chars().filter(is_shown).collect();
        let plain = plain.split_whitespace().collect::<Vec<_>>().join(" ");
        let masked = self.masking.without_protected(reader, &plain, std::slice::from_ref(&plain))?;
        Ok(marked::start(&without_fingerprints(&masked), LONGEST_NAME))
    }

    /// `names` are those of the message.
    fn link_to(&self, subject: &Subject, names: &[String]) -> Result<Link> {
        Ok(match subject.detail {
            Detail::Request(_) => self.browse.request_link(&subject.id)?,
            Detail::Problem { .. } => Link::Problem(subject.id.clone()),
            Detail::Source => Link::Sources,
            // The link has a hash of the name, so only of one that the message shows whole.
            Detail::View if subject.names == names => Link::to_view(&names.concat()),
            Detail::View => Link::Executions,
        })
    }

    fn address(&self, link: &Link) -> String {
        self.app.public_url().map_or_else(|| link.to_string(), |server| server + &link.path())
    }
}

/// `None` if it has been decided, resolved, erased or removed meanwhile.
fn look_up(
    reader: &Reader,
    kind: AlertKind,
    id: &ExecutionId,
    with_names: bool,
    now: Timestamp,
) -> Result<Option<(Detail, Vec<String>)>> {
    Ok(match kind {
        AlertKind::Request | AlertKind::Deadline => {
            let request = reader.request(id)?.filter(|request| stage(&request.row, lead(&request.row), now).is_some());
            let Some(request) = request else { return Ok(None) };
            // Not its title, which for a question is the start of its text.
            let content = if with_names { reader.request_content_or_remains(&request)? } else { None };
            let tools = content.into_iter().flat_map(|(ask, _)| ask.calls).map(|call| call.tool).take(MOST_TOOLS);
            let names = [request.row.agent.unwrap_or_default()].into_iter().chain(tools).collect();
            Some((Detail::Request(request.row.kind), names))
        }
        AlertKind::Problem => {
            let Some(problem) = reader.problem(id)? else { return Ok(None) };
            let state = ProblemState::of(problem.first_seen, problem.last_seen, problem.verdict.as_ref(), now);
            let latest = if with_names { reader.latest_of_problem(id, 1)?.pop() } else { None };
            let agent = latest.map(|run| reader.stored(&run)).transpose()?.flatten().and_then(|run| run.summary.agent);
            // Not its title, which is made of an error's text.
            let names = [agent.unwrap_or_default()].into_iter().chain(problem.cause.tool).collect();
            state.is_open().then_some((Detail::Problem { is_back: state == ProblemState::BackAgain }, names))
        }
        AlertKind::SourceDown => {
            let source = reader.fetched_sources()?.into_iter().find(|one| source_id(one) == *id && is_down(one));
            source.map(|source| (Detail::Source, vec![source.config.name]))
        }
        AlertKind::ViewMatch => {
            let view = reader.saved_views()?.into_iter().find(|view| view.notify && view.query_id() == *id);
            view.map(|view| (Detail::View, vec![marked::escape(&view.name).into_owned()]))
        }
    })
}

fn title(kind: AlertKind, subjects: &[Subject], count: u64) -> String {
    let requests = || {
        let of_kind =
            |kind| subjects.iter().filter(|one| matches!(one.detail, Detail::Request(own) if own == kind)).count();
        match (of_kind(RequestKind::Approval), of_kind(RequestKind::Question)) {
            (approvals, questions) if (approvals + questions) as u64 == count => named(approvals, questions),
            _ => counted(count, "request"),
        }
    };
    let is_back = subjects.iter().any(|one| matches!(one.detail, Detail::Problem { is_back: true }));
    let views = if subjects.len() == 1 { "a saved view" } else { "saved views" };
    match (kind, count) {
        (AlertKind::Request, 1) => format!("{} is waiting", requests()),
        (AlertKind::Request, _) => format!("{} are waiting", requests()),
        (AlertKind::Deadline, 1) => format!("{} is near its deadline", requests()),
        (AlertKind::Deadline, _) => format!("{} are near their deadlines", requests()),
        (AlertKind::Problem, 1) if is_back => "A problem is back again".to_owned(),
        (AlertKind::Problem, 1) => "A new problem".to_owned(),
        (AlertKind::Problem, _) if is_back => format!("{count} problems are new or back again"),
        (AlertKind::Problem, _) => format!("{count} new problems"),
        (AlertKind::SourceDown, 1) => "A source is down".to_owned(),
        (AlertKind::SourceDown, _) => format!("{count} sources are down"),
        (AlertKind::ViewMatch, 1) => "A new match in a saved view".to_owned(),
        (AlertKind::ViewMatch, _) => format!("{count} new matches in {views}"),
    }
}

fn link_to_all(kind: AlertKind) -> Link {
    match kind {
        AlertKind::Request | AlertKind::Deadline => Link::Inbox,
        AlertKind::Problem => Link::Problems,
        AlertKind::SourceDown => Link::Sources,
        AlertKind::ViewMatch => Link::Executions,
    }
}

/// Leaves only the kind in each label, whether Watchdesk wrote it or a person pasted it into a name.
fn without_fingerprints(text: &str) -> String {
    let mut pieces = text.split(marked::LABEL_START);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let (label, rest) = piece.split_once(']').unwrap_or((piece, ""));
        format!("{text}{}{}]{rest}", marked::LABEL_START, label.split(':').next().unwrap_or_default())
    })
}

//! A problem or a run as masked Markdown, to paste into a ticket or a chat.

use watchdesk_model::blame::Blame;
use watchdesk_model::link::Link;
use watchdesk_model::problem::{self, ProblemId};
use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::{ExecutionId, Timestamp, Word, counted, marked, spend};

use super::Problems;
use crate::view::{ProblemRow, ProblemView};
use crate::{Caller, Result};

const MOST_LINES: usize = 10;

/// Someone else's plain text as a code span, inside which no renderer finds a link, a mention or markup.
fn code(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // Not every chat knows longer fences, so the text gets no backtick of its own.
    let line = text.replace(is_hidden, " ").replace('`', "'");
    format!("`{}`", if line.trim().is_empty() { " " } else { line.trim() })
}

/// The start of marked text.
fn quote(text: &str) -> String {
    code(&marked::render(&marked::preview(text)))
}

fn time(at: Timestamp) -> String {
    at.utc().format("%Y-%m-%d %H:%M UTC").to_string()
}

fn money(cost: Option<f64>, estimated: bool, partial: bool) -> Option<String> {
    let lead = if partial {
        "at least "
    } else if estimated {
        "about "
    } else {
        ""
    };
    cost.map(|cost| format!("{lead}${cost:.4}"))
}

fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    facts.into_iter().filter_map(|(label, value)| Some(format!("- **{label}:** {}\n", value?))).collect()
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut lines = lines.into_iter();
    let mut list: String = lines.by_ref().take(MOST_LINES).map(|line| format!("- {line}\n")).collect();
    list.extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("- and {more} more\n")));
    if list.is_empty() { list } else { format!("\n**{title}**\n\n{list}") }
}

impl Problems {
    pub fn problem_report(&self, by: &Caller, id: &ProblemId, within: &str) -> Result<String> {
        let ProblemView { problem, cause, effects } = self.problem(by, id, within)?;
        let stands_out = self.browse.stands_out(by, &problem.query)?.sentences();
        let ProblemRow { runs, failed, users, agents, verdict, .. } = &problem;
        let verdict = verdict.as_ref().map(|verdict| {
            let note = Some(&verdict.note).filter(|note| !note.is_empty()).map(|note| format!(": {}", code(note)));
            format!(
                "{} by {} on {}{}",
                verdict.state,
                code(&verdict.author),
                time(verdict.at),
                note.unwrap_or_default()
            )
        });
        let wasted = money(problem.wasted_cost, problem.wasted_cost_estimated, problem.wasted_cost_partial);
        let example =
            problem.example.as_ref().map(|example| format!("<{}>", Link::Execution(example.execution.clone())));
        let agents = agents.iter().map(|agent| code(agent)).reduce(|all, next| format!("{all}, {next}"));
        let facts = facts([
            ("State", Some(problem.state.as_str().replace('_', " "))),
            ("Marked", verdict),
            ("Runs", Some(format!("{runs} ({failed} failed, {} degraded)", runs - failed))),
            ("Users", (*users > 0).then(|| users.to_string())),
            ("Agent", agents),
            ("First seen", Some(time(problem.first_seen_ever))),
            ("Last seen", Some(time(problem.last_seen))),
            ("Wasted cost", wasted),
            ("Follows from", cause.map(|cause| code(&cause.title))),
            ("Example", example),
        ]);
        let effects =
            effects.iter().map(|effect| format!("{} in {}", code(&effect.title), counted(effect.runs, "run")));
        Ok(format!(
            "### Problem: {}\n\n{facts}{}{}\n<{}>\n",
            code(&problem.title),
            section("What stands out", stands_out.iter().map(|sentence| code(sentence))),
            section("It led to", effects),
            problem.link
        ))
    }

    pub fn execution_report(&self, id: &ExecutionId) -> Result<String> {
        self.browse.with_run(id, |reader, run| {
            let (row, tree, head) = (&run.stored.summary, &run.tree, reader.head(run)?);
            let outcome = if row.degraded { "degraded".to_owned() } else { row.status.as_str().replace('_', " ") };
            let quoted = |text: &Option<String>| text.as_deref().map(quote);
            let tokens = spend::sum([row.input_tokens, row.output_tokens]);
            let facts = facts([
                ("Asked", quoted(&row.subject)),
                ("Answered", quoted(&head.conclusion)),
                ("Error", quoted(&row.error)),
                ("Failed at", Blame::of(&head, tree).step.map(|at| quote(&tree.nodes[at].step.name))),
                ("Started", row.started_at.map(time)),
                ("Took", row.duration_ms.map(|millis| format!("{:.1} s", millis as f64 / 1e3))),
                ("Source", Some(format!("{} ({})", code(&row.source), quote(&row.external_id)))),
                ("Revision", quoted(&row.revision)),
                ("Environment", quoted(&row.environment)),
                ("User", quoted(&row.user_id)),
                ("Model", quoted(&row.model)),
                (
                    "Tokens",
                    tokens.map(|tokens| format!("{}{tokens}", if row.tokens_partial { "at least " } else { "" })),
                ),
                ("Cost", money(row.cost, row.cost_estimated, row.cost_partial)),
            ]);
            let tools = ToolCalls::of(tree);
            let failures = tools.failures().map(|call| {
                let error = call.error.map(|error| format!(": {}", quote(error))).unwrap_or_default();
                format!("{}{error}{}", quote(call.name), if call.made_good { " (made good later)" } else { "" })
            });
            let loops = tools.loops.iter().map(|one| {
                format!(
                    "{}, {} times with the same arguments and result",
                    quote(tools.calls[one.calls[0]].name),
                    one.calls.len()
                )
            });
            let problems = problem::occurrences(row, &head, tree).into_iter().filter(|one| one.caused_by.is_none());
            let problems =
                problems.map(|one| format!("{} <{}>", code(&one.cause.title()), Link::Problem(one.cause.id())));
            Ok(format!(
                "### Run{}: {outcome}\n\n{facts}{}{}{}\n<{}>\n",
                row.agent.as_deref().map(|agent| format!(" of {}", quote(agent))).unwrap_or_default(),
                section("Failed tool calls", failures),
                section("Loops", loops),
                section("Problems", problems),
                Link::Execution(id.clone())
            ))
        })
    }
}

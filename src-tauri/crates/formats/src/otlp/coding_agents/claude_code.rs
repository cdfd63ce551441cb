//! Claude Code. Its input count leaves out what was read from the cache and written to it.

use serde_json::{Map, Value};
use watchdesk_model::Step;
use watchdesk_model::logs::LogPart;

use super::{ARGUMENTS, MODEL, OPERATION, RESULT, TOOL_CALL_ID, TOOL_NAME, Usage, fail, plus};
use crate::otlp::logs::record::{Reading, Record};
use crate::otlp::span::{Attributes, Span, unpacked};

pub const NAME: &str = "claude-code";
pub const TURN_SPAN: &str = "claude_code.interaction";
pub const EXECUTION_SPAN: &str = "claude_code.tool.execution";
pub const REQUEST_ID: &str = "request_id";
const PREFIX: &str = "claude_code.";
const SOURCE: &str = "query_source";
/// A tool span's attributes, and the arguments that they repeat.
const SPAN_ARGUMENTS: [(&str, &str); 2] = [("full_command", "command"), ("file_path", "file_path")];

pub fn span(span: &mut Span) -> Option<&'static str> {
    let attributes = &mut span.attributes;
    match span.name.strip_prefix(PREFIX)? {
        "interaction" => {
            attributes.add(OPERATION, Some("invoke_agent"));
            attributes.add("gen_ai.agent.name", Some(NAME));
            let prompt = attributes.content("user_prompt");
            attributes.add("gen_ai.task.input", prompt);
        }
        "llm_request" => {
            attributes.add(OPERATION, Some("chat"));
            attributes.copy("model", MODEL);
            let (usage, cost) = usage(attributes);
            usage.write(attributes);
            attributes.add("gen_ai.usage.cost", cost);
        }
        "tool" => {
            attributes.add(OPERATION, Some("execute_tool"));
            attributes.copy("tool_name", TOOL_NAME);
            attributes.copy("tool_use_id", TOOL_CALL_ID);
            let argument = |(key, name): &(&str, &str)| Some(((*name).to_owned(), attributes.0.get(*key)?.clone()));
            let arguments: Map<_, _> = SPAN_ARGUMENTS.iter().filter_map(argument).collect();
            attributes.add(ARGUMENTS, Some(arguments).filter(|all| !all.is_empty()));
            let mut outputs = span.events.iter_mut().filter(|event| event.name == "tool.output");
            attributes.add(RESULT, outputs.find_map(|event| event.attributes.content("output")));
        }
        _ => {}
    }
    if span.attributes.is_false("success") {
        let error = span.attributes.first_text(&["error"]);
        end_badly(span, error);
    }
    Some(NAME)
}

pub fn record(record: &mut Record, service: &str) -> Option<Reading> {
    // The body has the name with its prefix.
    let prefixed = record.name.strip_prefix(PREFIX).or_else(|| record.body.as_str()?.strip_prefix(PREFIX));
    let is_own = service.starts_with(NAME) && !record.name.is_empty() && !record.name.contains('.');
    let name = prefixed.or(is_own.then_some(&record.name))?.to_owned();
    if record.body.as_str().and_then(|body| body.strip_prefix(PREFIX)) == Some(&name) {
        record.body = Value::Null;
    }
    record.name = format!("{PREFIX}{name}");
    let (request, tool) = (record.attributes.first_text(&[REQUEST_ID]), record.attributes.first_text(&["tool_use_id"]));
    let mut reading = match name.as_str() {
        "user_prompt" => return Some(prompt(record)),
        "tool_result" => {
            let reading = super::tool_call(record, LogPart::Call, tool_name(&record.attributes), tool);
            let input = ["tool_input", "tool_parameters"].iter().find_map(|key| record.attributes.content(key));
            return Some(Reading { input: input.map(unpacked), ..reading });
        }
        "tool_decision" => {
            let is_refused = record.attributes.text("decision").is_some_and(|word| word == "reject");
            return Some(super::decision(record, tool_name(&record.attributes), tool, is_refused));
        }
        "assistant_response" if request.is_none() => return Some(super::answer(record)),
        "assistant_response" => {
            let output = record.attributes.content("response").map(super::assistant);
            Reading { output, ..super::model_call(record, LogPart::Message) }
        }
        "api_request" | "api_error" => super::model_call(record, LogPart::Call),
        _ => return Some(super::event()),
    };
    let span = &mut reading.span;
    span.attributes.add(REQUEST_ID, request);
    span.attributes.add(SOURCE, record.attributes.first_text(&[SOURCE]));
    if name == "api_request" {
        let (usage, cost) = usage(&record.attributes);
        usage.write(&mut span.attributes);
        span.attributes.add("gen_ai.usage.cost", cost);
    } else if name == "api_error" {
        end_badly(span, record.attributes.first_text(&["error", "status_code"]));
    }
    Some(reading)
}

fn prompt(record: &mut Record) -> Reading {
    let mut reading = super::prompt(record);
    if reading.input.is_some() && record.attributes.0.get("prompt_text") == reading.input.as_ref() {
        record.attributes.0.shift_remove("prompt_text");
    }
    // A command such as /clear is over at once.
    if record.attributes.has("command_name") {
        reading.span.end_nanos = record.nanos;
    }
    reading
}

fn usage(attributes: &Attributes) -> (Usage, Option<Value>) {
    let (cached, cache_write) = (attributes.count("cache_read_tokens"), attributes.count("cache_creation_tokens"));
    let input = plus(attributes.count("input_tokens"), &[cached, cache_write]);
    let usage = Usage { input, output: attributes.count("output_tokens"), cached, cache_write, reasoning: None };
    (usage, attributes.0.get("cost_usd").cloned())
}

fn tool_name(attributes: &Attributes) -> Option<String> {
    let of_mcp = || {
        let parameters = attributes.structure("tool_parameters")?;
        Some(format!("mcp__{}__{}", parameters["mcp_server_name"].as_str()?, parameters["mcp_tool_name"].as_str()?))
    };
    attributes.first_text(&["tool_name"]).map(|name| if name == "mcp_tool" { of_mcp().unwrap_or(name) } else { name })
}

fn end_badly(span: &mut Span, error: Option<String>) {
    match error {
        Some(error) if error.starts_with("Request was aborted") => super::cancel(span),
        error => fail(span, error),
    }
}

pub fn is_side_call(step: &Step) -> bool {
    let source = [SOURCE, "query_source_safe"].iter().find_map(|key| super::text(step, key));
    source.is_some_and(|source| !matches!(source, "sdk" | "main") && !source.starts_with("repl_main_thread"))
}

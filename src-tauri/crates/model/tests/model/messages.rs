use serde_json::{Value, json};
use watchdesk_model::messages::{Content, answer, read, request};

/// A conversation in one line.
fn outline(payload: Value) -> String {
    let part = |part: Content| match part {
        Content::Text(text) => text,
        Content::Reasoning(text) => format!("({text})"),
        Content::ToolCall { name, arguments, .. } => format!("{name}{}", arguments.unwrap()),
        Content::ToolResult { result, .. } => format!("={result}"),
        Content::Other(value) => format!("?{value}"),
    };
    let messages = read(&payload).unwrap().into_iter();
    let lines =
        messages.map(|one| format!("{}: {}", one.role, one.parts.into_iter().map(part).collect::<Vec<_>>().join(" ")));
    lines.collect::<Vec<_>>().join(" | ")
}

#[test]
fn every_framework_tells_the_same_conversation() {
    let (arguments, text) = (json!({"n": 1}), "{\"n\": 1}");
    let constructor =
        |class, kwargs| json!({"lc": 1, "type": "constructor", "id": ["langchain", class], "kwargs": kwargs});
    let forms = [
        json!({"model": "m", "messages": [
            {"role": "developer", "content": "S"}, {"role": "user", "content": "U"},
            {"role": "assistant", "content": null, "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": text}}]},
            {"role": "tool", "tool_call_id": "1", "content": text},
        ]}),
        json!({"instructions": "S", "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "U"}]},
            {"type": "function_call", "call_id": "1", "name": "f", "arguments": text},
            {"type": "function_call_output", "call_id": "1", "output": text},
        ]}),
        json!([
            {"role": "system", "parts": [{"type": "text", "content": "S"}]},
            {"role": "user", "parts": [{"type": "text", "content": "U"}]},
            {"role": "assistant", "parts": [{"type": "tool_call", "name": "f", "arguments": arguments}]},
            {"role": "user", "parts": [{"type": "tool_call_response", "response": arguments}]},
        ]),
        json!({"system": [{"type": "text", "text": "S"}], "messages": [
            {"role": "user", "content": "U"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": text}]},
        ]}),
        json!({"inputs": {"messages": [[
            constructor("SystemMessage", json!({"content": "S"})), ["human", "U"],
            {"type": "ai", "data": {"content": [{"type": "tool_use", "id": "1", "name": "f", "input": arguments}],
                "tool_calls": [{"id": "1", "name": "f", "args": arguments}]}},
            {"type": "tool", "content": text},
        ]]}}),
        json!({"system": "S", "prompt": [
            {"role": "user", "content": "U"},
            {"role": "assistant", "content": [{"type": "tool-call", "toolName": "f", "input": arguments}]},
            {"role": "tool", "content": [{"type": "tool-result", "output": {"type": "json", "value": arguments}}]},
        ]}),
        json!({"systemInstruction": {"parts": [{"text": "S"}]}, "contents": [
            {"role": "user", "parts": [{"text": "U"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "f", "args": arguments}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": arguments}}]},
        ]}),
    ];
    for form in forms {
        assert_eq!(request(&form).as_deref(), Some("U"), "{form}");
        assert_eq!(outline(form), r#"system: S | user: U | assistant: f{"n":1} | tool: ={"n":1}"#);
    }
}

#[test]
fn the_answer_is_the_closing_prose() {
    let forms = [
        json!("A"),
        json!({"answer": "A", "sources": []}),
        json!({"choices": [{"message": {"role": "assistant", "content": "A"}}]}),
        json!({"raw": "A", "pydantic": null}),
        json!([{"role": "assistant", "parts": [{"type": "text", "content": "Let me see."}, {"type": "tool_call", "name": "f"},
            {"type": "tool_call_response", "response": 1}, {"type": "text", "content": "A"}]}]),
        json!({"generations": [[{"text": "A"}]]}),
        json!({"candidates": [{"content": {"parts": [{"text": "hm", "thought": true}, {"text": "A"}]}}]}),
        json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "A"}]}),
        json!({"output": [{"type": "reasoning", "summary": []}, {"role": "assistant", "content": [{"type": "output_text", "text": "A"}]}]}),
        json!({"messages": [["user", "U"], ["ai", "A"]], "plan": "P"}),
    ];
    for form in forms {
        assert_eq!(answer(&form).as_deref(), Some("A"), "{form}");
    }
    let calling = json!({"role": "assistant", "content": "Let me see.", "tool_calls": [{"name": "f"}]});
    for form in [calling, json!([["ai", "A"], ["user", "U"]]), json!({"score": 1}), json!("{\"cut\": ")] {
        assert_eq!(answer(&form), None, "{form}");
    }
}

#[test]
fn the_request_is_a_persons_latest_words_or_a_lone_argument() {
    let platform = json!({"role": "user", "content": "Resume.", "origin": "orchestration"});
    let forms = [
        json!([["user", "old"], ["ai", "A"], ["user", "U"], platform]),
        json!({"messages": "U"}),
        json!({"args": ["U"], "kwargs": {}}),
        json!({"q": "U"}),
        json!({"question": "U", "locale": "de"}),
        json!({"system": "S", "prompt": "U"}),
        json!({"prompt": "S", "userInput": "U"}),
        json!({"user_id": "u-7", "new_message": {"role": "user", "parts": [{"text": "U"}]}}),
        json!({"question": "U", "messages": [["user", "old"], ["ai", "A"]]}),
        json!({"args": [[["user", "old"], ["ai", "A"]]], "kwargs": {"query": "U"}}),
        json!(["U", [["user", "old"], ["ai", "A"]]]),
        json!({"args": ["U"], "kwargs": {"session_id": "s"}}),
        json!({"type": "text", "value": "U"}),
        json!("System: S\nHuman: old\nAI: A\nHuman: U"),
        json!([["user", "{\"question\": \"U\", \"k\": 3}"]]),
        json!([["user", "<system-reminder>S</system-reminder>\nU"]]),
        json!([["user", "U"], ["ai", "A"], {"role": "user", "parts": [{"text": "For context:"}, {"text": "[a] said: A"}]}]),
        json!([["user", "\nCurrent Task: U\n\nThis is the expected criteria for your final answer: S"]]),
    ];
    for form in forms {
        assert_eq!(request(&form).as_deref(), Some("U"), "{form}");
    }
    for form in [
        json!({"from": "a", "to": "b"}),
        json!({"system_prompt": "S"}),
        json!({"order_id": "A-7"}),
        json!("System: S"),
        json!("Command(resume={'ok': True})"),
        json!("parts=[Part(text='U')] role='user'"),
        json!([["user", "{\"cut\": "]]),
        json!([["user", "old"], ["ai", "A"], {"role": "user", "content": [{"type": "image", "url": "u"}]}]),
    ] {
        assert_eq!(request(&form), None, "{form}");
    }
}

#[test]
fn nothing_is_dropped_silently() {
    let state = json!({"messages": [{"role": "critic", "content": [{"type": "image", "url": "u"}]}, 7], "plan": "P"});
    assert_eq!(outline(state), r#"critic: ?{"type":"image","url":"u"} | data: ?7 | data: ?{"plan":"P"}"#);
}

#[test]
fn other_data_is_not_a_conversation() {
    let forms = [json!([]), json!(["north", "south"]), json!(["user", "admin"]), json!({"role": "admin", "name": "n"})];
    for form in forms.into_iter().chain([json!({"choices": ["a"]}), json!({"messages": []}), json!({"input": "x"})]) {
        assert_eq!(read(&form), None, "{form}");
    }
}

//! Mappings: their faults, and what they make of a record.

use serde_json::{Value, json};
use watchdesk_model::{Ability, Classification, Execution};
use watchdesk_sources::files;
use watchdesk_sources::mapped::{self, Mapping};

const LEAST: &str = "[execution]\nid = \"/id\"\nstatus = \"/state\"\n";

/// `more` begins on line 4, inside `[execution]`.
fn read(more: &str, record: Value) -> Result<Execution, String> {
    let (mapping, text) = (Mapping::parse(&format!("{LEAST}{more}")).unwrap(), record.to_string());
    let outcomes: Result<Vec<_>, _> = files::read(text.as_bytes(), Some(&mapping)).collect();
    Ok(outcomes.map_err(|refused| refused.cause)?.remove(0).executions.remove(0))
}

fn paths(classifications: &[Classification]) -> Vec<&str> {
    classifications.iter().map(|one| one.path.as_str()).collect()
}

#[test]
fn a_path_of_any_depth_follows_its_values_into_the_fields_that_take_them() {
    let record =
        json!({"id": "r", "state": "running", "to": {"name": "zq"}, "data": {"a": [1]}, "rest": [{"name": "zr"}]});
    let run = read("subject = '/to/name'\ninput = '/data'\n[protect]\n'$..name' = 'secret'", record).unwrap();
    for path in ["/subject", "/input/**/name", "/details/classified/~1rest~10~1name"] {
        assert!(paths(&run.classifications).contains(&path), "{path} in {:?}", run.classifications);
    }
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let approvals = "[approvals]\neach = '/a'\nid = '/id'\naction = { tool = '/t', arguments = '/a' }\n";
    let cases = [
        ("agent = \"/a", "line 4: not valid TOML"),
        ("agent = 'name'", "line 4: `execution.agent` needs a JSON Pointer"),
        ("steps = '/steps'", "line 4: [execution.steps] needs `each`"),
        (
            "[[execution.steps]]\neach = '/s'\nnmae = '/n'",
            "line 6: `execution.steps.nmae` is not known. Did you mean `name`?",
        ),
        ("[words.status]\nok = 'fine'", "line 5: `words.status.ok` must be one of: queued"),
        ("[protect]\n'/pin' = 'private'", "line 5: `protect./pin` must be one of: sensitive, secret"),
        ("[protcet]", "line 4: `protcet` is not known. Did you mean `protect`?"),
        ("[get]\ncall = 'GET /runs/{runId}'", "line 5: `get.call` cannot use {runId}. It can use: {id}"),
        ("[get]\ncall = 'GET /runs'", "line 4: [get] must send {id}"),
        ("[get]\ncall = 'DELETE /runs/{id}'", "line 5: `get.call` must be a method (GET, POST)"),
        ("[get]\ncall = 'GET https://example.com/{id}'", "line 5: `get.call` needs a path"),
        ("[cancel]\ncall = 'GET /stop/{id}'", "line 5: `cancel.call` must be a method (POST"),
        ("[list]\ntool = 't'\neach = ''\nid = '/id'\npaging.number = 1", "line 8: [list.paging] has no effect"),
        ("[[list]]\ntool = 't'\neach = ''\nid = '/id'\n[[list]]", "line 4: [list] needs `as`"),
        (&format!("{approvals}approve.call = 'POST /all'"), "line 8: [approvals.approve] must send {id}"),
        (&format!("{approvals}edit.call = 'POST /{{id}}'"), "line 8: [approvals.edit] must send {arguments}"),
    ];
    for (more, wanted) in cases {
        let fault = Mapping::parse(&format!("{LEAST}{more}")).unwrap_err().to_string();
        assert!(fault.starts_with(wanted), "{fault}");
    }
}

#[test]
fn a_file_that_is_no_mapping_is_not_quoted() {
    assert!(!Mapping::parse("token: hunter2\n").unwrap_err().to_string().contains("hunter2"));
}

#[test]
fn a_mapping_is_read_as_windows_saves_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!("\u{FEFF}{}", LEAST.replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(mapped::load(file.path().to_str().unwrap()).unwrap().abilities(), []);
    }
}

#[test]
fn flows_offers_only_what_it_publishes() {
    assert_eq!(
        mapped::load("flows").unwrap().abilities(),
        [Ability::List, Ability::Trace, Ability::Run, Ability::Target]
    );
}

#[test]
fn each_form_of_rule_gives_its_value() {
    let more = "agent = ['/none', '/null', '$.who.name']\ntrigger = { value = 'timer' }\nheadless = true\n\
        subject = { text = '{/who/name} #{/id}' }\nrequired_tools = '/tools/*/name'\ninput = { json = '/given' }";
    let record = json!({"id": 7, "state": "Running", "null": null, "who": {"name": "desk"},
        "tools": [{"name": "a"}, {"name": "b"}], "given": "{\"z\": 1.50, \"a\": 9007199254740993}"});
    let run = read(more, record).unwrap();
    assert_eq!(run.input.as_ref().unwrap().to_string(), r#"{"z":1.50,"a":9007199254740993}"#);
    let wanted = json!({"id": "7", "status": "running", "agent": "desk", "trigger": "timer", "subject": "desk #7",
        "headless": true, "required_tools": ["a", "b"]});
    assert_eq!(json!(Execution { input: None, ..run }), wanted);
}

#[test]
fn a_classification_follows_its_value_to_every_field() {
    let more = "subject = '/who/name'\ninput = '/who'\nclassifications = '/classes'\n\
        [execution.steps]\neach = '/calls'\nwhere = { '/kept' = true }\noutput = '/result'\n\
        [protect]\n'/who' = 'sensitive'";
    let record = json!({"id": 1, "state": "running", "who": {"name": "n"}, "classes": {"/calls/1/result/pin": "secret"},
        "calls": [{"result": 0}, {"kept": true, "result": {"pin": 1}}, {"kept": true, "result": {"pin": 2}}]});
    let run = read(more, record).unwrap();
    assert_eq!(paths(&run.classifications), ["/input", "/subject"]);
    assert_eq!([0, 1].map(|step| paths(&run.steps[step].classifications)), [vec!["/output/pin"], vec![]]);
}

#[test]
fn what_the_agent_could_not_see_is_protected_in_its_other_copies_too() {
    let more =
        "input = '/given'\ndetails = ''\ninput_agent_visibility = '/seen'\n[words.treatment]\nhidden = 'forbidden'";
    let run =
        read(more, json!({"id": 1, "state": "running", "given": {"pin": 12}, "seen": {"/pin": "hidden"}})).unwrap();
    assert_eq!(paths(&run.classifications), ["/details/given/pin"]);
}

#[test]
fn a_classified_value_is_kept_even_if_unmapped_so_that_its_copies_are_found() {
    let run =
        read("[protect]\n'/ssn' = 'secret'", json!({"id": 1, "state": "running", "ssn": "078-05", "x": 1})).unwrap();
    assert_eq!(json!(run.details), json!({"classified": {"/ssn": "078-05"}}));
    assert_eq!(paths(&run.classifications), ["/details/classified/~1ssn"]);
}

#[test]
fn a_rule_that_cannot_be_read_refuses_the_run() {
    let record = json!({"id": 1, "state": "running", "classes": [{"path": "/pin", "class": "private"}]});
    let cause = read("classifications = '/classes'", record).unwrap_err();
    assert!(cause.ends_with("must be one of sensitive, secret (line 4 of the mapping)"), "{cause}");
}

//! What counts as a copy. Each case holds whether the copy comes with its value, before it or after it.

use serde_json::{Value, json};
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::{Execution, marked};
use watchdesk_privacy::Rules;

use crate::support::{Vault, id};

/// Only the keys give values away, so that nothing here depends on a detector.
fn rules() -> Rules {
    let kinds = ["person", "address", "phone", "passport"];
    let rules: Vec<_> = kinds.iter().map(|kind| json!({"key": format!("the_{kind}"), "name": kind})).collect();
    let rules = [rules, vec![json!({"key": "the_value"})]].concat();
    let others = watchdesk_privacy::detect::DETECTORS.iter().map(|one| one.name).filter(|name| *name != "email");
    let masking = json!({"rules": rules, "disabled_detectors": others.collect::<Vec<_>>()});
    Rules::compile(&serde_json::from_value(masking).unwrap()).unwrap()
}

fn execution(fields: &Value) -> Execution {
    let mut document = json!({"id": "run", "status": "completed"});
    document.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_str(&document.to_string()).unwrap()
}

/// With one `#` for each stretch of masks.
fn hidden(mut execution: Execution) -> Value {
    execution.input = None;
    execution.visit(&mut |_: &[String], _: Role, text: &mut String| {
        *text = marked::render_with(text, |_| "#".to_owned()).into_owned();
        while text.contains("##") {
            *text = text.replace("##", "#");
        }
    });
    json!(execution)
}

fn masked(kind: &str, value: &str, fields: &Value) -> Value {
    let (vault, rules) = (Vault::new(), rules());
    let (mut batch, scope) = (vault.masker.batch(), rules.everywhere());
    let input = Some(json!({format!("the_{kind}"): value}));
    let together = batch.mask(Execution { input: input.clone(), ..execution(fields) }, &scope);
    let together = hidden((*together.head).clone());

    let mut value = batch.mask(Execution { input, ..Execution::default() }, &scope);
    let mut copy = batch.mask(execution(fields), &scope);
    value.new_searches(&[]);
    let before = value.mask_copies_in((*copy.head).clone()).unwrap_or_else(|| copy.head.clone());
    assert_eq!(hidden((*before).clone()), together, "before its value");

    let held: Vec<_> =
        batch.seal(&id(), &value, vault.public()).unwrap().into_iter().flat_map(|sealed| sealed.held).collect();
    copy.mask_copies_of(&held);
    assert_eq!(hidden((*copy.head).clone()), together, "after its value");
    together
}

/// In each text, what must be masked stands between `«` and `»`.
fn check(kind: &str, value: &str, texts: &[&str]) {
    for text in texts {
        let wanted: Vec<_> = text.split(['«', '»']).step_by(2).collect();
        let fields = json!({"output": text.replace(['«', '»'], "")});
        assert_eq!(masked(kind, value, &fields)["output"], wanted.join("#"), "{text}");
    }
}

#[test]
fn a_name_is_masked_whole_and_in_parts_however_it_is_written() {
    check(
        "person",
        "Dr. Zoë van der Wijk-Okafor",
        &[
            "Ask «Zoë van der Wijk-Okafor», Dr. «Okafor» or «WIJK».",
            "«zoë», «ZOË», «Zoe\u{308}» and «Zoe»'s van",
            r#"{"to": "«Zo\u00eb»", "text": "Hi\n«Okafor»"}"#,
            "/find?q=«Zo%C3%AB»%20«Okafor»",
            "Zoëtrope, Okaforville, der Doktor",
        ],
    );
    check("person", "Lee", &["Thanks, «Lee». The fleet is in Leeds."]);
    check("person", "Jürg Müller", &["Herr «MUELLER», «jürg_müller».pdf, «Müller»_invoice.pdf, «JürgMüller»"]);
    check("person", "田中 太郎", &["«田中»さん、«田中太郎»です。田舎"]);
    check("person", "Li Wu", &["«Li» wrote <li> and «li wu»"]);
}

#[test]
fn a_name_that_is_an_ordinary_word_is_masked_only_where_it_is_written_as_a_name() {
    check(
        "person",
        "Will Brown",
        &[
            "I will send the brown box to «will brown».",
            "«Will» called. Will you ask Mr «BROWN», or mr «brown»? Thanks, «Will»",
            "IT WILL NOT WORK: will_retry, Brown(3)",
        ],
    );
    check("person", "May Price", &["May I tell «May» that it may come in May, on 5 May? Price: 12"]);
}

#[test]
fn keys_ids_and_the_names_of_tools_agents_and_models_keep_a_single_name() {
    let fields = json!({
        "agent": "Ada", "model": "claude", "conversation_id": "ada", "required_tools": ["Ada"],
        "output": {
            "Ada": 1, "order_id": "Ada-7", "model": "Claude", "tool_calls": [{"name": "Ada"}], "gen_ai.agent.name": "Ada Bot",
            "text": r#"text-embedding-ada-002 {"model": "claude", "Ada": 2} ORD-ADA-7"#,
        },
    });
    assert_eq!(masked("person", "Ada Claude", &fields), hidden(execution(&fields)));
    let whole = json!({"output": {"Ada Claude": {"name": "Ada", "agent": "I told Ada."}}});
    assert_eq!(masked("person", "Ada Claude", &whole)["output"], json!({"#": {"name": "#", "agent": "I told #."}}));
}

#[test]
fn an_address_spreads_by_its_lines_and_leaves_figures_alone() {
    let texts = [
        "To «LINDENSTRASSE 12», in «Lindenstrasse», «8400 Winterthur».",
        "«Lindenstrasse 12\n8400 Winterthur»",
        "Order 8400 has 12 items and 184001 tokens",
    ];
    check("address", "Lindenstrasse 12, 8400 Winterthur", &texts);
    check("address", "Lindenstrasse 12 8400 Winterthur", &texts);
    check("address", "12, rue des Acacias, Lyon", &["au «12 rue des Acacias»"]);
    check("address", "8400", &["in «8400» Winterthur, zip «8400», not order 8400, 8400 CHF or ORD-8400"]);
    check("address", "12a", &["seat 12a"]);
    check("address", "Winterthur", &["in «Winterthur», on eu-winterthur-1"]);
    assert_eq!(masked("address", "8400", &json!({"output": {"total": 8400}}))["output"], json!({"total": 8400}));
}

#[test]
fn a_number_is_masked_in_any_spacing() {
    let texts =
        ["«044 555 01 23», «+41 (0)44 555 01 23»; «0041445550123» or «(044) 555-0123»", "id 9445550123, 043 555 01 23"];
    check("phone", "+41 44 555 01 23", &texts);
    check("phone", "044/555.01.23", &texts);
    check("phone", "1-415-555-0134", &["«(415) 555-0134» or «+1 415 555 0134»"]);
    check("value", "756.1234.5678.97", &["«7561234567897», «756 1234 5678 97»"]);
    check("passport", "X 123 4567", &["«x1234567»"]);
}

#[test]
fn any_other_value_is_masked_in_another_case_and_spacing_and_around_what_a_detector_finds_in_it() {
    check("value", "(Old Mill) Lane!", &["at «(OLD  MILL)\nLANE!» but not Old Mill Lane"]);
    check(
        "value",
        "write to mira@example.com about her insulin",
        &["Note: «write to mira@example.com about her insulin»."],
    );
    check("value", "$%&/()", &["is «$%&/()» it"]);
}

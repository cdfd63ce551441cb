use watchdesk_model::source::SourceConfig;
use watchdesk_sources::http::Network;
use watchdesk_sources::registry;

fn source(kind: &str, key: &str, value: &str) -> SourceConfig {
    let settings = [(key.to_owned(), value.to_owned())].into();
    SourceConfig { name: "s".into(), kind: kind.into(), url: "http://127.0.0.1:9".into(), token_env: None, settings }
}

#[test]
fn a_runs_values_stay_values_in_its_address() {
    let page = |config: &SourceConfig, agent| registry::run_page(config, "r 1&x=/#", agent);
    let fruxon = source("fruxon", "workspace", "acme");
    let address = "https://app.fruxon.com/agents/desk?tab=executions&id=r%201%26x%3D%2F%23&workspace=acme";
    assert_eq!((page(&fruxon, Some("desk")).as_deref(), page(&fruxon, None)), (Some(address), None));
    let own = source("langgraph", "run_url", "https://ops.example.test/t/{id}");
    assert_eq!(page(&own, None).unwrap(), "https://ops.example.test/t/r%201%26x%3D%2F%23");
    assert_eq!(page(&source("langgraph", "auth_header", "x"), Some("desk")), None);
}

#[test]
fn a_template_that_is_no_web_address_is_refused() {
    for template in ["file:///{id}", "https://example.test/{run}", "https://example.test/{id", "runs/{id}"] {
        let refused = registry::connect(&source("langgraph", "run_url", template), None, &Network::default());
        assert!(refused.err().unwrap().message.starts_with("run_url must"), "{template}");
    }
}

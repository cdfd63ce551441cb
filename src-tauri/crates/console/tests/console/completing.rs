use serde_json::json;

use crate::support::Desk;

#[test]
fn fields_fixed_values_and_stored_names_are_offered() {
    let desk = Desk::new();
    let step = json!({"id": "s", "kind": "tool", "name": "issue_refund", "status": "completed"});
    desk.push(
        json!({"id": "r", "status": "failed", "agent": "Größe, \"XL\" desk", "environment": "prod", "steps": [step]}),
    );
    for (typed, offered) in [
        ("late -sta", &["late -status:"][..]),
        ("status:failed,c", &["status:failed,completed ", "status:failed,cancelled ", "status:failed,incomplete "]),
        ("risk:low,", &["risk:low,medium ", "risk:low,high "]),
        ("since:y", &["since:yesterday ", "since:today "]),
        ("agent:\"", &[r#"agent:"Größe, \"XL\" desk" "#]),
        ("agent:\"GRÖ", &[r#"agent:"Größe, \"XL\" desk" "#]),
        ("tool:ref", &["tool:issue_refund "]),
        ("environment:", &["environment:prod "]),
        ("status:failed", &[]),
        ("sta ", &[]),
        ("\"sta", &[]),
        ("cost:", &[]),
        ("-", &[]),
        ("", &[]),
    ] {
        let texts: Vec<_> = desk.browse.complete(typed).unwrap().into_iter().map(|one| one.text).collect();
        assert_eq!(texts, offered, "{typed}");
    }
    assert_eq!(desk.found(&desk.browse.complete("agent:xl").unwrap()[0].text), ["r"]);
}

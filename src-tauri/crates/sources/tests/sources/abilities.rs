use watchdesk_model::Word;
use watchdesk_sources::registry;

#[test]
fn each_kind_offers_what_its_traits_give() {
    let offered = registry::kinds().into_iter().map(|kind| {
        let abilities: Vec<_> = kind.abilities.iter().map(|ability| ability.as_str()).collect();
        format!("{}: {}", kind.kind, abilities.join(" "))
    });
    let expected = [
        "langgraph: list trace answer approve edit cancel run continue",
        "a2a: list trace answer cancel run continue",
        "fruxon: list trace answer approve cancel run live_only continue attachments chat_user environment",
        "wexa: list approve run",
        "mapped: list trace answer approve edit cancel run target continue attachments chat_user environment preview",
    ];
    assert_eq!(offered.collect::<Vec<_>>(), expected);
}

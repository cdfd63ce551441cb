use watchdesk_console::view::{Observed, SeenValue};
use watchdesk_model::exposure::DeclaredBy;
use watchdesk_model::marked;

use crate::terminal::format::counted;

/// A line for each rule that declares a treatment.
pub fn rules(observed: &Observed) -> impl Iterator<Item = String> {
    observed.rules.iter().map(|rule| format!("{:13}  {} (by a rule)", rule.treatment, rule.selector()))
}

/// A line for each value, and for what is unknown. Empty if no model was sent a masked value.
pub fn values(observed: &Observed) -> String {
    let line = |seen: &SeenValue| {
        let to = seen.model.as_ref().or(seen.provider.as_ref()).map(|name| format!(", first to {name}"));
        let declared = seen.declared.map(|one| {
            let by = if one.by == DeclaredBy::Rule { " by a rule" } else { "" };
            format!("; declared {}{by}", one.treatment)
        });
        let (leak, calls) = (if seen.leak { "LEAK " } else { "" }, counted(seen.calls.into(), "call"));
        let line =
            format!("{leak}{}  in {calls}{}{}", seen.value, to.unwrap_or_default(), declared.unwrap_or_default());
        marked::render(&line).into_owned()
    };
    let mut lines: Vec<_> = observed.values.iter().map(line).collect();
    if !lines.is_empty() && observed.calls_without_input > 0 {
        lines.push(format!("{} recorded no input.", counted(observed.calls_without_input.into(), "other call")));
    }
    lines.join("\n")
}

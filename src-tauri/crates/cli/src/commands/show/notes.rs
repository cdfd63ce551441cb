use watchdesk_console::system_zone;
use watchdesk_console::view::NoteView;
use watchdesk_model::marked;

use crate::terminal::format;

/// A line about each note, and its text further in, where it cannot pass for another note.
pub fn text(notes: &[NoteView]) -> String {
    let zone = system_zone();
    let one = |note: &NoteView| {
        let editor = note.edited_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
        let facts = [
            Some(note.id.clone()),
            Some(format!("{}{}", note.author, if note.imported { " (imported)" } else { "" })),
            Some(format!("{} {zone}", format::time(note.created_at, zone))),
            note.edited_at.map(|_| format!("edited{editor}")),
            note.step_name.as_ref().or(note.step_id.as_ref()).map(|step| format!("on {}", marked::preview(step))),
            (!note.labels.is_empty()).then(|| format!("labels: {}", marked::preview(&note.labels.join(", ")))),
        ];
        let about = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        [about].into_iter().chain(note.text.lines().map(|line| format!("  {line}"))).collect::<Vec<_>>().join("\n")
    };
    marked::render(&notes.iter().map(one).collect::<Vec<_>>().join("\n")).into_owned()
}

//! The table in `frameworks.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::view::{Guide, GuidePart, GuidePartKind};

/// For a sender that wants a password where the listener wants none.
const DUMMY_PASSWORD: &str = "watchdesk";

/// The first is for any exporter.
pub static FRAMEWORKS: LazyLock<Vec<Framework>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        frameworks: Vec<Framework>,
    }
    toml::from_str::<Table>(include_str!("frameworks.toml")).expect("the tests read this table").frameworks
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    name: String,
    label: String,
    #[serde(default)]
    known_by: Vec<String>,
    /// Its model calls may have no messages whatever is set.
    #[serde(default)]
    pub sends_only_prompts: bool,
    pub content: String,
    note: Option<String>,
    install: Option<String>,
    environment: Option<String>,
    python: Option<String>,
    javascript: Option<String>,
    settings: Option<SettingsFile>,
}

#[derive(Deserialize)]
struct SettingsFile {
    file: String,
    text: String,
}

pub fn framework_names() -> Vec<&'static str> {
    FRAMEWORKS.iter().map(|framework| framework.name.as_str()).collect()
}

impl Framework {
    /// The one that the first known name stands for most closely, or else the one for any exporter.
    pub fn known_by<'a>(names: impl IntoIterator<Item = &'a str>) -> &'static Self {
        let closest = |name: &str| {
            let starts = FRAMEWORKS.iter().flat_map(|one| one.known_by.iter().map(move |start| (start, one)));
            starts.filter(|(start, _)| name.starts_with(start.as_str())).max_by_key(|(start, _)| start.len())
        };
        names.into_iter().find_map(closest).map_or(&FRAMEWORKS[0], |(_, framework)| framework)
    }

    pub fn guide(&self, url: &str, token: Option<&str>) -> Guide {
        let part = |kind, title: &str, text: Option<&String>| {
            let text = fill(text?, url, token);
            (!text.is_empty()).then(|| GuidePart { kind, title: title.to_owned(), text })
        };
        let settings = |SettingsFile { file, text }: &SettingsFile| {
            part(GuidePartKind::Settings, &format!("Add to {file}"), Some(text))
        };
        let parts = [
            part(GuidePartKind::Install, "Install", self.install.as_ref()),
            part(GuidePartKind::Environment, "Set where the agent runs", self.environment.as_ref()),
            part(GuidePartKind::Python, "Run first, in Python", self.python.as_ref()),
            part(GuidePartKind::JavaScript, "Run first, in Node.js", self.javascript.as_ref()),
            self.settings.as_ref().and_then(settings),
        ];
        Guide {
            name: self.name.clone(),
            label: self.label.clone(),
            parts: parts.into_iter().flatten().collect(),
            note: self.note.clone(),
        }
    }
}

fn fill(text: &str, url: &str, token: Option<&str>) -> String {
    let lines: Vec<_> = text.lines().filter(|line| token.is_some() || !line.contains("{token}")).collect();
    let secret = token.unwrap_or(DUMMY_PASSWORD);
    lines.join("\n").replace("{url}", url).replace("{token}", secret).replace("{password}", secret)
}

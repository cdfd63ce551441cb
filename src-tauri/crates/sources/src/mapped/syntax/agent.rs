//! The placeholders for an agent. Some platforms take its id under one key and its slug under another.

use super::template::Values;

pub const AGENT_PLACEHOLDERS: [&str; 3] = ["agent", "agent_id", "agent_slug"];
const SHORTEST_GENERATED: usize = 16;

impl Values {
    /// Sets `{agent}` as it is named, and one of `{agent_id}` and `{agent_slug}`. `id:` or `slug:` before it says which.
    pub fn of_agent(named: &str) -> Self {
        let (placeholder, agent) = match named.split_once(':') {
            Some(("id", id)) => ("agent_id", id.trim()),
            Some(("slug", slug)) => ("agent_slug", slug.trim()),
            _ if is_generated(named) => ("agent_id", named),
            _ => ("agent_slug", named),
        };
        Self::default().with("agent", named).with(placeholder, agent)
    }
}

/// A UUID, a number, or a long run of letters and digits such as an ObjectId or a ULID.
fn is_generated(name: &str) -> bool {
    let is_random = |part: &str| part.len() >= SHORTEST_GENERATED && part.contains(|c: char| c.is_ascii_digit());
    uuid::Uuid::try_parse(name).is_ok()
        || name.bytes().all(|byte| byte.is_ascii_digit())
        || name.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

//! Undoes what gateways, clouds and dates add to a model's name, and nothing that makes it another model's.

use crate::names;

/// The providers that have prices of their own for models that others serve too. Their names begin so.
const HOSTS: [&str; 12] = [
    "azure",
    "cerebras",
    "cohere",
    "deepseek",
    "fireworks",
    "groq",
    "minimax",
    "mistral",
    "moonshot",
    "perplexity",
    "together",
    "zai",
];
/// Programs that run a model on the user's own machine, whatever they call it.
const LOCAL: [&str; 9] =
    ["ollama", "vllm", "hostedvllm", "lmstudio", "llamacpp", "llamafile", "local", "sglang", "dockermodelrunner"];
/// Bedrock puts one of these before the maker's name, as in `us.anthropic.claude-sonnet-4-5`.
const REGIONS: [&str; 9] = ["global", "us", "us-gov", "eu", "apac", "au", "ca", "in", "jp"];
const MAKERS: [&str; 3] = ["anthropic", "openai", "xai"];
/// What a name must hold, and an ending that it may then lose. `#` is a digit, and `-` is also `@`.
const ENDINGS: [(&str, &str); 10] = [
    ("", "-20######"),
    ("", "-20##-##-##"),
    ("", "-latest"),
    ("", "-v#:#"),
    ("claude", "-v#"),
    ("claude", "-default"),
    ("claude", "[1m]"),
    ("gemini", "-00#"),
    ("preview", "-##-##"),
    ("preview", "-##-20##"),
];

/// The names that one model may be listed under.
pub(super) struct Spellings {
    /// Folded, the closest first.
    pub names: Vec<String>,
    hosts: Vec<&'static str>,
    is_local: bool,
}

impl Spellings {
    pub fn of(provider: Option<&str>, model: &str) -> Self {
        let whole = names::fold(model.trim());
        let (prefixes, name) = split(&whole);
        let serving: Vec<_> = provider.into_iter().chain(prefixes.split(['/', ':'])).map(letters).collect();
        let without_region = after(name, &REGIONS).unwrap_or(name);
        let forms = [whole.as_str(), name, without_region, after(without_region, &MAKERS).unwrap_or(without_region)];
        let mut names: Vec<String> = Vec::new();
        for name in forms.into_iter().flat_map(|form| std::iter::successors(Some(form), |name| shorter(name))) {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        // `gpt-4o-2024-05-13` comes before `openai/gpt-4o`.
        names.sort_by_key(|name| std::cmp::Reverse(std::iter::successors(Some(&**name), |name| shorter(name)).count()));
        Self {
            names,
            hosts: serving.iter().filter_map(|word| host(word)).collect(),
            is_local: serving.iter().any(|word| LOCAL.iter().any(|local| word.starts_with(local))),
        }
    }

    /// What to look up in a table, the closest first.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        // A table's `deepseek/deepseek-r1` is reached by its host.
        self.names
            .iter()
            .filter(|name| !self.is_local && !name.contains('/'))
            .flat_map(|name| self.hosts.iter().map(move |host| key(&format!("{host}/{name}"))).chain([key(name)]))
    }
}

/// Alike for `claude-3.5-haiku` and `claude-3-5-haiku`, and for both ways to write a date.
pub(super) fn key(name: &str) -> String {
    let mut key = names::fold(name);
    let mut after_digit = false;
    key.retain(|letter| {
        let separates = matches!(letter, '-' | '_' | ':' | '@' | ' ') || (letter == '.' && after_digit);
        after_digit = letter.is_ascii_digit();
        !separates
    });
    key
}

/// Our word for a provider, however a framework spells it.
pub(super) fn host(provider: &str) -> Option<&'static str> {
    let provider = letters(provider);
    HOSTS.into_iter().find(|host| provider.starts_with(host))
}

fn letters(word: &str) -> String {
    word.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The prefixes, and the name. `ft:` marks a fine-tuned model, which has a price of its own.
fn split(whole: &str) -> (&str, &str) {
    let is_provider =
        |word: &str| word != "ft" && word.bytes().all(|letter| letter.is_ascii_alphabetic() || b"-_".contains(&letter));
    let start = whole.rfind('/').map_or(0, |at| at + 1);
    let colon = whole[start..].split_once(':').filter(|(word, _)| is_provider(word));
    whole.split_at(start + colon.map_or(0, |(word, _)| word.len() + 1))
}

fn after<'a>(name: &'a str, words: &[&str]) -> Option<&'a str> {
    name.split_once('.').filter(|(word, _)| words.contains(word)).map(|(_, rest)| rest)
}

fn shorter(name: &str) -> Option<&str> {
    ENDINGS.iter().find_map(|(needed, ending)| {
        let (rest, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        let fits = end.bytes().zip(ending.bytes()).all(|(letter, wanted)| match wanted {
            b'#' => letter.is_ascii_digit(),
            b'-' => matches!(letter, b'-' | b'@'),
            _ => letter == wanted,
        });
        (fits && rest.contains(needed)).then_some(rest)
    })
}

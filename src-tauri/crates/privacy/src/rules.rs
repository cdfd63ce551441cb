//! A user's masking rules, checked and compiled.

use std::collections::HashSet;

use regex::Regex;
use watchdesk_model::config::{Masking, Rule, VisibilityRule};
use watchdesk_model::marked::PLAIN_KIND;
use watchdesk_model::{Class, Fit, PathPattern, Segment, Selection, Treatment};

use crate::detect::{self, DETECTORS, Hit, assignments};
use crate::mask::is_personal;
use crate::{Fingerprint, Held};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RuleError(String);

enum Matcher {
    /// One expression for a key of an object, and one for the same name in text.
    Key {
        whole: Regex,
        in_text: Regex,
    },
    Path(Vec<PathPattern>),
    Pattern(Regex),
    /// A text of this fingerprint, and this many bytes.
    Value(Fingerprint, usize),
}

struct Compiled {
    matcher: Matcher,
    kind: String,
    class: Class,
    source: Option<String>,
}

#[derive(Default)]
pub struct Rules {
    rules: Vec<Compiled>,
    disabled: HashSet<String>,
    allowed: HashSet<Fingerprint>,
}

/// The rules that apply to one execution.
pub struct Scope<'a> {
    all: &'a Rules,
    rules: Vec<&'a Compiled>,
    /// See [`Self::sparing`].
    names: Vec<String>,
}

impl Rules {
    /// Starts an entry of the allow-list, or a rule's value, that is not in clear.
    pub const FINGERPRINT: &'static str = "fingerprint:";

    pub fn compile(masking: &Masking) -> Result<Self, RuleError> {
        let names = || DETECTORS.iter().map(|detector| detector.name);
        if let Some(at) = masking.disabled_detectors.iter().position(|name| names().all(|known| known != name)) {
            let known = names().collect::<Vec<_>>().join(", ");
            return Err(RuleError(format!("disabled detector {} is not one of {known}", at + 1)));
        }
        let allowed = masking.allow.iter().enumerate().map(|(at, entry)| {
            let digits = entry.strip_prefix(Self::FINGERPRINT).and_then(|rest| rest.split(' ').next());
            let fingerprint = digits.and_then(Fingerprint::from_hex).filter(|_| detect::find(entry).is_empty());
            fingerprint.ok_or_else(|| RuleError(format!("allowed value {}: a fingerprint has 32 hex digits", at + 1)))
        });
        let rules = masking.rules.iter().enumerate();
        let rules =
            rules.map(|(at, rule)| compile(rule).map_err(|fault| RuleError(format!("rule {}: {fault}", at + 1))));
        let mut rules = rules.collect::<Result<Vec<_>, _>>()?;
        for (at, rule) in masking.visibility.iter().enumerate() {
            let implied = compile_visibility(rule, &rules);
            rules.extend(implied.map_err(|fault| RuleError(format!("visibility rule {}: {fault}", at + 1)))?);
        }
        Ok(Self {
            rules,
            disabled: masking.disabled_detectors.iter().cloned().collect(),
            allowed: allowed.collect::<Result<_, _>>()?,
        })
    }

    pub fn depend_on_source(&self) -> bool {
        self.rules.iter().any(|rule| rule.source.is_some())
    }

    /// The rules for all sources, and those for any of `sources`.
    pub fn of<'a>(&self, sources: impl IntoIterator<Item = &'a String> + Clone) -> Scope<'_> {
        let is_named = |wanted: &String| sources.clone().into_iter().any(|name| name.eq_ignore_ascii_case(wanted));
        Scope {
            all: self,
            rules: self.rules.iter().filter(|rule| rule.source.as_ref().is_none_or(is_named)).collect(),
            names: Vec::new(),
        }
    }

    /// Every rule, for text that belongs to no one source.
    pub fn everywhere(&self) -> Scope<'_> {
        Scope { all: self, rules: self.rules.iter().collect(), names: Vec::new() }
    }
}

/// A value that a model must not get is masked, as under a source's annotation. That also gives it a fingerprint.
fn compile_visibility(rule: &VisibilityRule, others: &[Compiled]) -> Result<Option<Compiled>, String> {
    match (&rule.kind, &rule.key, &rule.path) {
        (Some(kind), None, None) => {
            check_texts([&rule.source], &rule.source)?;
            let named = others.iter().map(|other| other.kind.as_str()).filter(|kind| *kind != PLAIN_KIND);
            let kinds: Vec<_> =
                DETECTORS.iter().map(|detector| detector.name).chain(named).chain([PLAIN_KIND]).collect();
            if kinds.contains(&kind.as_str()) {
                Ok(None)
            } else {
                Err(format!("a kind is one of {}", kinds.join(", ")))
            }
        }
        (None, Some(_), None) | (None, None, Some(_)) => {
            Ok(Some(compile(&rule.masking_rule())?).filter(|_| rule.treatment != Treatment::Raw))
        }
        _ => Err("give exactly one of kind, key and path".to_owned()),
    }
}

fn check_texts<const N: usize>(texts: [&Option<String>; N], source: &Option<String>) -> Result<(), String> {
    if texts.into_iter().flatten().any(|text| holds_a_value(text)) {
        return Err("it holds a protected value, and rules are stored in clear".to_owned());
    }
    if source.as_ref().is_some_and(|name| name.is_empty() || name.trim() != name) {
        return Err(
            "no source's name is empty, or starts or ends with a space; leave it out for all sources".to_owned()
        );
    }
    Ok(())
}

fn compile(Rule { name, key, path, pattern, value, class, source }: &Rule) -> Result<Compiled, String> {
    check_texts([name, key, path, pattern, source], source)?;
    let matcher = match (key, path, pattern, value) {
        (Some(key), None, None, None) => key_matcher(key)?,
        (None, Some(path), None, None) => Matcher::Path(part_paths(path)?),
        (None, None, None, Some(value)) => value_matcher(value)?,
        (None, None, Some(pattern), None) => {
            let regex = expression(pattern)?;
            if regex.is_match("") {
                return Err("the pattern matches empty text".to_owned());
            }
            Matcher::Pattern(regex)
        }
        _ => return Err("give exactly one of key, path, pattern and value".to_owned()),
    };
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let kind: String = name.as_deref().unwrap_or_default().trim().chars().map(plain).take(32).collect();
    // These detectors' names would give the mask their hint, or pass it off as a key that they found.
    let is_reserved = |kind: &str| kind == "phone" || !is_personal(kind);
    let kind = match kind.as_str() {
        "" => PLAIN_KIND.to_owned(),
        taken if is_reserved(taken) && DETECTORS.iter().any(|detector| detector.name == taken) => {
            format!("{taken}_rule")
        }
        _ => kind,
    };
    Ok(Compiled { matcher, kind, class: class.unwrap_or(Class::Sensitive), source: source.clone() })
}

/// Only values that a detector knows by their shape: `password=(\S+)` is a fine pattern.
fn holds_a_value(text: &str) -> bool {
    let by_shape = |hit: &Hit| DETECTORS.iter().any(|detector| detector.name == hit.kind && !detector.by_context);
    detect::find(&text.replace("\\.", ".")).iter().any(by_shape)
}

fn expression(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        format!("the pattern is not valid: {}", text.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn value_matcher(entry: &str) -> Result<Matcher, String> {
    const LENGTHS: std::ops::RangeInclusive<usize> = 3..=1000;
    let parts = entry.strip_prefix(Rules::FINGERPRINT).and_then(|rest| rest.split_once(' '));
    let (fingerprint, length) = parts
        .and_then(|(digits, length)| Fingerprint::from_hex(digits).zip(length.parse().ok()))
        .ok_or("a value's fingerprint has 32 hex digits, and is followed by its length")?;
    if !LENGTHS.contains(&length) {
        return Err(format!("a value is from {} to {} bytes long", LENGTHS.start(), LENGTHS.end()));
    }
    Ok(Matcher::Value(fingerprint, length))
}

fn key_matcher(key: &str) -> Result<Matcher, String> {
    if !key.contains(char::is_alphanumeric) {
        return Err("a key needs a letter or a digit".to_owned());
    }
    let each = key.chars().filter(|c| !"-_ .".contains(*c));
    let each: Vec<_> =
        each.map(|c| if c == '*' { "[A-Za-z0-9_-]*".to_owned() } else { regex::escape(&c.to_string()) }).collect();
    let name = each.join("[-_ .]?");
    Ok(Matcher::Key {
        whole: expression(&format!(r"(?i)(?:^|\.){name}$"))?,
        in_text: expression(&format!(r#"(?i)(?:^|[^A-Za-z0-9_-]){name}["']? {{0,3}}[:=] {{0,3}}"#))?,
    })
}

/// Whether the path leads through the key at `at` into a JSON Schema's description of that field, not into a value.
fn describes(keys: &[String], at: usize) -> bool {
    const KEYWORDS: [&str; 12] = [
        "type",
        "title",
        "description",
        "format",
        "pattern",
        "minLength",
        "maxLength",
        "minimum",
        "maximum",
        "anyOf",
        "$ref",
        "writeOnly",
    ];
    at > 0 && keys[at - 1] == "properties" && keys.get(at + 1).is_some_and(|next| KEYWORDS.contains(&next.as_str()))
}

/// Whether the pattern covers `path`. `**` looks for data: not for a step's or an event's name, nor into a schema.
pub(crate) fn protects(pattern: &PathPattern, path: &[String]) -> bool {
    let is_label = |place: &[String]| match place {
        [name] => name == "name",
        [_, events, _, name] => events == "otel.events" && name == "name",
        _ => false,
    };
    let is_data = |depth: usize| !is_label(&path[..depth]) && !describes(path, depth.saturating_sub(1));
    pattern.depth(path, |depth| !pattern.is_deep() || is_data(depth)).is_some()
}

/// A path that starts at no field would match nothing, silently.
fn part_paths(path: &str) -> Result<Vec<PathPattern>, String> {
    const FIELDS: [&str; 22] = [
        "input",
        "output",
        "attributes",
        "details",
        "memory",
        "process",
        "files",
        "messages",
        "inbound",
        "delivery_status",
        "run_tree",
        "waiting_on",
        "subject",
        "conclusion",
        "error",
        "conversation_id",
        "agent",
        "name",
        "user_id",
        "tags",
        "metadata",
        "scores",
    ];
    let Selection { mut patterns, fit } = Selection::read(path);
    if let Fit::Malformed(why) = fit {
        return Err(format!("the path is not valid: {why}"));
    }
    for PathPattern(segments) in &mut patterns {
        // Every rule applies to every step anyway.
        match &segments[..] {
            [steps, Segment::Deep, ..] if steps.key() == Some("steps") => drop(segments.remove(0)),
            [steps, any, _, ..] if steps.key() == Some("steps") && *any == Segment::any() => drop(segments.drain(..2)),
            _ => {}
        }
    }
    let starts_well =
        |pattern: &PathPattern| pattern.0.first().is_some_and(|first| FIELDS.iter().any(|field| first.matches(field)));
    if patterns.iter().any(starts_well) {
        patterns.retain(|pattern| !pattern.0.is_empty());
        // These may stand in `details` too, and a rule for that place must not miss the field.
        for field in ["user_id", "tags", "metadata", "scores"] {
            let in_details = patterns.iter().filter(|pattern| pattern.0[0].key() == Some("details"));
            let inside = in_details.flat_map(|pattern| pattern.inside(&["details".to_owned(), field.to_owned()]));
            patterns.extend(inside.map(|rest| rest.under(field)).collect::<Vec<_>>());
        }
        return Ok(patterns);
    }
    Err(format!("a path starts with one of /**, /{}", FIELDS.join(", /")))
}

impl Scope<'_> {
    /// For prose that mentions these ids, or names of sources, agents, tools or models. If they are harmless,
    /// no detector takes them for personal data. The rules still hold.
    pub fn sparing<'n>(self, names: impl IntoIterator<Item = &'n str>) -> Self {
        Self {
            names: names.into_iter().filter(|name| detect::is_harmless_name(name)).map(str::to_owned).collect(),
            ..self
        }
    }

    pub(crate) fn uses(&self, detector: &str) -> bool {
        self.all.disabled.is_empty() || !self.all.disabled.contains(detector)
    }

    pub(crate) fn has_allowed(&self) -> bool {
        !self.all.allowed.is_empty()
    }

    pub(crate) fn allows(&self, fingerprint: Fingerprint) -> bool {
        self.all.allowed.contains(&fingerprint)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = (PathPattern, Class)> {
        self.rules.iter().flat_map(|rule| {
            let patterns = if let Matcher::Path(patterns) = &rule.matcher { &patterns[..] } else { &[] };
            patterns.iter().map(|pattern| (pattern.clone(), rule.class))
        })
    }

    pub(crate) fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    pub(crate) fn has_patterns(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.matcher, Matcher::Pattern(_) | Matcher::Value(..)))
    }

    /// The texts that rules name by their fingerprints.
    pub(crate) fn named_values(&self) -> Vec<Held> {
        let named = |rule: &&Compiled| match rule.matcher {
            Matcher::Value(fingerprint, length) => Some(Held {
                fingerprint,
                length,
                class: rule.class,
                kind: rule.kind.clone(),
                shape: None,
                in_names: true,
            }),
            _ => None,
        };
        self.rules.iter().filter_map(named).collect()
    }

    /// Whether a rule's key stands at the end of this prose, so that its value comes next.
    pub(crate) fn ends_in_key(&self, text: &str) -> bool {
        let text = text.strip_suffix(['"', '\'']).unwrap_or(text);
        self.rules.iter().any(|rule| match &rule.matcher {
            Matcher::Key { in_text, .. } => in_text.find_iter(text).any(|key| key.end() == text.len()),
            _ => false,
        })
    }

    /// The strictest rule for a place where an agent's answer is stored.
    pub(crate) fn class_of_answers(&self) -> Option<Class> {
        const PLACES: [&[&str]; 2] = [&["output", "messages", "1", "content"], &["messages", "1", "content"]];
        let path = |place: &[&str]| place.iter().map(|key| (*key).to_owned()).collect::<Vec<_>>();
        PLACES.into_iter().filter_map(|place| Some(self.rule_at(&path(place))?.0)).max()
    }

    /// The class and kind of the strictest rule that protects the value at `path` as a whole.
    pub(crate) fn rule_at(&self, path: &[String]) -> Option<(Class, &str)> {
        // Keys are those of payloads, not the format's own field names.
        let keys = match path {
            [field, keys @ ..] if !matches!(field.as_str(), "span" | "diagnostics") => keys,
            _ => &[],
        };
        let fitting = self.rules.iter().filter(|rule| match &rule.matcher {
            Matcher::Key { whole, .. } => (0..keys.len()).any(|at| whole.is_match(&keys[at]) && !describes(keys, at)),
            Matcher::Path(patterns) => patterns.iter().any(|pattern| protects(pattern, path)),
            Matcher::Pattern(_) | Matcher::Value(..) => false,
        });
        fitting.map(|rule| (rule.class, rule.kind.as_str())).max_by_key(|(class, _)| *class)
    }

    /// Of all the detectors' `hits` in plain text, those of the ones that are on. Then what the rules find.
    pub(crate) fn hits(&self, text: &str, mut hits: Vec<Hit>) -> Vec<Hit> {
        let is_spared =
            |hit: &Hit| hit.class == Class::Sensitive && self.names.iter().any(|name| name.contains(&hit.value));
        hits.retain(|hit| self.uses(&hit.kind) && !is_spared(hit));
        for Compiled { matcher, kind, class, .. } in &self.rules {
            let mut add = |range: std::ops::Range<usize>, spreads| {
                if !range.is_empty() {
                    hits.push(Hit {
                        value: text[range.clone()].to_owned(),
                        range,
                        kind: kind.clone(),
                        class: *class,
                        spreads,
                        by_rule: true,
                    });
                }
            };
            match matcher {
                Matcher::Key { in_text, .. } => {
                    let mut from = 0;
                    while let Some(start) = in_text.find_at(text, from).map(|name| name.end()) {
                        let range = assignments::any_value(&text[start..]).unwrap_or_default();
                        from = start + range.end;
                        add(start + range.start..from, true);
                    }
                }
                Matcher::Pattern(regex) => regex.captures_iter(text).for_each(|captures| {
                    let group = captures.iter().skip(1).flatten().next();
                    add(group.unwrap_or(captures.get_match()).range(), group.is_some());
                }),
                Matcher::Path(_) | Matcher::Value(..) => {}
            }
        }
        hits
    }
}

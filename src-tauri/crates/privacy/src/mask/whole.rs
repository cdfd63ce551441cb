//! Masks values whole, for where they stand: at a protected path, or under a key such as `password` or `first_name`.
//!
//! This is the first walk over a part in clear, so it also turns every other string into marked text.

use serde_json::Value;
use watchdesk_model::Class;
use watchdesk_model::fields::{Role, Visitor};
use watchdesk_model::marked::{self, Mask, PLAIN_KIND, Piece};

use super::places::Places;
use super::restore::Labels;
use super::values::{Reach, Values};
use super::view::{View, has_marks};
use crate::Scope;
use crate::detect::fields::{Field, Tree};
use crate::detect::{Detector, Kind, names};

pub struct Whole<'a, 'key> {
    places: Places,
    /// `None` for a part that is marked text already.
    labels: Option<Labels<'a>>,
    scope: &'a Scope<'a>,
    values: &'a mut Values<'key>,
    /// The path of the key such as `password` that the walk is under.
    secret: Option<Vec<String>>,
    /// The path of a value whose name stands beside it, and is a secret's.
    paired: Option<Vec<String>>,
    tree: Tree,
    /// The personal data that the value being visited is by its field, and whether it spreads.
    personal: Option<(Kind, bool)>,
}

impl<'a, 'key> Whole<'a, 'key> {
    pub fn new(places: Places, labels: Option<Labels<'a>>, scope: &'a Scope, values: &'a mut Values<'key>) -> Self {
        let places = places.with_rules(scope);
        Self { places, labels, scope, values, secret: None, paired: None, tree: Tree::default(), personal: None }
    }

    fn under_secret_key(&self, path: &[String]) -> bool {
        self.secret.as_ref().is_some_and(|secret| path.starts_with(secret))
    }

    /// The mark of a string or a literal that is protected as a whole.
    fn whole(&mut self, path: &[String], text: &str, may_spread: bool) -> Option<String> {
        let (by_path, rule) = (self.places.class_at(path), self.scope.rule_at(path));
        let is_secret = self.under_secret_key(path) && !names::is_placeholder(text);
        let by_field = is_secret.then_some(Class::Secret).or(self.personal.map(|_| Class::Sensitive));
        let class = by_path.max(rule.map(|(class, _)| class)).max(by_field)?;
        if text.is_empty() || (by_path.is_none() && self.values.is_allowed(text, self.scope)) {
            return None;
        }
        // Beside a password stand plain words such as a type or a user name, which must not spread.
        let is_direct = self.secret.as_ref().is_some_and(|secret| secret.len() == path.len());
        let is_distinct = self.personal.map_or(text.len() >= 12, |(_, spreads)| spreads);
        let is_declared = by_path.is_some() || rule.is_some();
        let spreads = may_spread && (is_declared || is_direct || is_distinct);
        let personal = self.personal.map(|(kind, _)| kind.name());
        let named = rule.map(|(_, kind)| kind).filter(|kind| *kind != PLAIN_KIND || personal.is_none());
        let kind = named.or(is_secret.then_some(Detector::CREDENTIAL)).or(personal);
        Some(self.values.take_whole(text, class, kind, Reach::of(spreads, is_declared)))
    }

    /// JSON in a string is left as written, and its protected values are masked as copies.
    /// Gives a class if they cannot be told apart, so that the whole string must go.
    fn embedded(&mut self, path: &[String], text: &str, is_marked: bool) -> Option<Class> {
        let class = self.places.leads_into(path, text)?;
        let Some(inside) = self.places.inside(path, text, is_marked) else { return Some(class) };
        for (text, class) in inside {
            self.values.take_whole(&text, class, None, Reach::Everywhere);
        }
        None
    }

    fn unmarked(&mut self, path: &[String], text: &str) -> Option<String> {
        self.whole(path, text, true).or_else(|| {
            self.embedded(path, text, false).map(|class| self.values.take_whole(text, class, None, Reach::Everywhere))
        })
    }

    /// Text that holds masks already keeps them, and what stands between them is masked.
    fn between_masks(&mut self, path: &[String], text: &str) -> String {
        let embedded = self.embedded(path, text, true);
        let each = |piece| match piece {
            Piece::Mask(mask) => mask.mark(),
            Piece::Text(plain) => self
                .whole(path, plain, self.personal.is_some())
                .or_else(|| embedded.map(|class| self.values.take_whole(plain, class, None, Reach::Nowhere)))
                .unwrap_or_else(|| marked::escape(plain).into_owned()),
        };
        let masked: String = marked::pieces(text).map(each).collect();
        if masked != text && embedded.is_none() {
            let whole = View::of(text, self.values).text.into_owned();
            let is_declared = self.places.class_at(path).is_some() || self.scope.rule_at(path).is_some();
            self.values.spread_around_masks(&whole, &masked, is_declared);
        }
        masked
    }
}

impl Visitor for Whole<'_, '_> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        let restored = self.labels.and_then(|labels| labels.restore(path, text));
        let is_marked = restored.is_some() || (self.labels.is_none() && has_marks(text));
        if let Some(restored) = restored {
            (*text, self.values.masked_at_source) = (restored, true);
        }
        if path == ["user_id"] && !is_marked {
            self.personal = Field::named("user_id").judge(text).filter(|(kind, _)| self.scope.uses(kind.name()));
        }
        let may_be_protected = role == Role::Text || (role == Role::Id && self.places.names_id(path));
        if is_marked {
            if may_be_protected {
                *text = self.between_masks(path, text);
            }
        } else if let Some(mark) = may_be_protected.then(|| self.unmarked(path, text)).flatten() {
            *text = mark;
        } else if has_marks(text) {
            *text = marked::escape(text).into_owned();
        }
        self.personal = None;
    }

    fn value(&mut self, path: &[String], value: &mut Value) -> bool {
        if !self.under_secret_key(path) {
            let is_secret = is_secret(path, value) || self.paired.as_deref() == Some(path);
            self.secret = (is_secret && self.scope.uses(Detector::CREDENTIAL)).then(|| path.to_vec());
        }
        if let Some(key) = paired_secret(value) {
            self.paired = Some([path, &[key.to_owned()]].concat());
        }
        let field = self.tree.enter(path, value);
        let personal = match &*value {
            Value::String(text) if has_marks(text) => field.judge(&marked::render_with(text, |_| String::new())),
            Value::String(text) => field.judge(text),
            Value::Number(number) => field.judge(number.as_str()),
            _ => None,
        };
        self.personal = personal.filter(|(kind, _)| self.scope.uses(kind.name()));
        let mark = match &*value {
            Value::Object(map) if map.len() == 1 && map.get("masked") == Some(&Value::Bool(true)) => {
                let class = self.places.class_at(path).or(self.places.treatment_at(path).map(|_| Class::Sensitive));
                self.values.masked_at_source |= class.is_some();
                class.map(|class| Mask::at_source(class, PLAIN_KIND, "").mark())
            }
            Value::Number(number) => self.whole(path, number.as_str(), true),
            Value::Bool(flag) => self.whole(path, &flag.to_string(), false),
            _ => None,
        };
        self.personal = self.personal.filter(|_| value.is_string());
        mark.map(|mark| *value = Value::String(mark)).is_none()
    }
}

fn is_secret(path: &[String], value: &Value) -> bool {
    let Some(key) = path.last().filter(|key| names::secrecy(key).is_some()) else { return false };
    // A model's tokens are counted and scored, and are no credentials.
    let is_model_token = || value.is_number() || path.iter().any(|key| key.contains("logprob"));
    !(names::is_schema(value) || (key.to_ascii_lowercase().ends_with("token") && is_model_token()))
}

/// The key of the secret in a header or a variable that is written as `{name, value}` or `[name, value]`.
fn paired_secret(pair: &Value) -> Option<&'static str> {
    let (name, key) = match pair {
        Value::Object(map) if map.get("value")?.is_string() => (map.get("name").or(map.get("key"))?, "value"),
        Value::Array(items) if items.len() == 2 => {
            // `["password", "email"]` is a list of names.
            items[1].as_str().filter(|text| text.len() >= 8 && text.contains(|c: char| c.is_ascii_digit()))?;
            (&items[0], "1")
        }
        _ => return None,
    };
    name.as_str().filter(|name| !name.contains(' ')).and_then(names::secrecy).map(|_| key)
}

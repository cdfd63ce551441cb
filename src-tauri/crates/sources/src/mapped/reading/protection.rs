//! Carries protection from where a value is in the answer to every field that it is copied to.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value, json};
use watchdesk_formats::json;
use watchdesk_formats::own::scalar;
use watchdesk_formats::rules::Declared;
use watchdesk_model::{Class, PathPattern, Segment, Treatment, pointer};

use crate::mapped::syntax::{Mapping, Pointer, Spot, UNPROTECTED, Words};

const VISIBILITY: &str = "input_agent_visibility";
const UNMAPPED: &str = "classified";
const CLASSES: &str = "classifications";

type Path = Vec<String>;

#[derive(Default)]
pub struct Protection {
    /// From a place in the answer to one in the execution.
    copies: Vec<(Path, Path)>,
    guards: Vec<Guard>,
    /// A rule that cannot be read, without which its value would be stored in clear.
    fault: Option<String>,
}

struct Guard {
    /// In the answer.
    path: PathPattern,
    class: Class,
    /// The input whose own annotations say more exactly what is protected there.
    except: Option<Path>,
}

/// `base`, followed by `pattern`.
pub fn moved(base: &[String], pattern: &PathPattern) -> PathPattern {
    PathPattern(base.iter().cloned().map(Segment::Key).chain(pattern.0.iter().cloned()).collect())
}

impl Protection {
    /// The mapping's `[protect]`, for an answer that is no run, or that has one where `[get]` does.
    pub fn of_answer(mapping: &Mapping) -> Self {
        let mut protection = Self::default();
        let around = mapping.get.as_ref().map(|get| &get.at.path.0).filter(|at| !at.is_empty());
        for (pointer, class) in &mapping.protect {
            protection.guard(pointer.path.clone(), *class);
            if let Some(at) = around {
                protection.guard(PathPattern(at.iter().chain(&pointer.path.0).cloned().collect()), *class);
            }
        }
        protection
    }

    /// What this protects of the fields that `read` has copied: a field's key, and the path inside it.
    pub fn in_fields<'a>(&self, read: &'a Self) -> Vec<(&'a str, PathPattern, Class)> {
        let mut found = Vec::new();
        for Guard { path, class, .. } in &self.guards {
            for (from, to) in &read.copies {
                if let Some((key, place)) = to.split_first() {
                    found.extend(path.inside(from).iter().map(|rest| (key.as_str(), moved(place, rest), *class)));
                }
            }
        }
        found
    }

    /// The protected values at or below `spot`, with their places.
    pub fn values(&self, spot: &Spot) -> Vec<(Path, String, Class)> {
        let mut found = Vec::new();
        let mut open = vec![(spot.path.clone(), spot.value.clone())];
        while let Some((path, value)) = open.pop() {
            let guards = || self.guards.iter().filter(|guard| guard.path.agrees(&path));
            if guards().next().is_none() {
                continue;
            }
            let class = guards().filter(|guard| guard.path.covers(&path)).map(|guard| guard.class).max();
            if let Some((text, class)) = scalar(&value).filter(|_| !value.is_boolean()).zip(class) {
                found.push((path, text, class));
                continue;
            }
            // A path may go on inside JSON that stands in a string.
            let value = value.as_str().and_then(json::embedded).unwrap_or(value);
            let children = Spot { path, value: &value }.children();
            open.extend(children.into_iter().map(|child| (child.path, child.value.clone())));
        }
        found
    }

    pub fn copied(&mut self, from: Path, to: Path) {
        self.copies.push((from, to));
    }

    pub fn mark(&self) -> usize {
        self.copies.len()
    }

    pub fn guard(&mut self, path: PathPattern, class: Class) {
        self.guards.push(Guard { path, class, except: None });
    }

    pub fn read_places(&self) -> impl Iterator<Item = &Path> {
        self.copies.iter().map(|(from, _)| from)
    }

    pub fn covers(&self, path: &[String]) -> bool {
        self.guards.iter().any(|guard| guard.path.covers(path))
    }

    /// Reads the rules of one execution or step, which was read from `from` and whose copies begin at `first`.
    pub fn take_rules(
        &mut self,
        part: &mut Map<String, Value>,
        from: &Spot,
        place: &[String],
        first: usize,
        words: &Words,
    ) {
        let classes = part.shift_remove(CLASSES).map(|given| translated(given, "class", words));
        let visibility = part.shift_remove(VISIBILITY).map(|given| translated(given, "treatment", words));
        let (mut of_record, mut of_input) = (Declared::default(), Declared::default());
        let read = of_record.add_classes(CLASSES, &classes.unwrap_or_default());
        if let Err(fault) = read.and(of_input.add_annotations(VISIBILITY, visibility.as_ref().unwrap_or(&Value::Null)))
        {
            return self.fault = Some(fault);
        }
        part.extend(visibility.map(|given| (VISIBILITY.to_owned(), given)));
        of_record.classes.into_iter().for_each(|(path, class)| self.guard(moved(&from.path, &path), class));

        let input = [place, &["input".to_owned()]].concat();
        let hidden = of_input.annotations.iter().filter(|one| one.treatment != Treatment::Raw);
        let hidden = hidden.filter_map(|one| Some(PathPattern::parse(&one.path).ok()?.under("input")));
        for path in hidden.chain(of_input.classes.into_iter().map(|(path, _)| path)) {
            for (source, to) in self.copies[first..].iter().filter(|(_, to)| to.starts_with(&input)) {
                for rest in path.inside(&to[place.len()..]) {
                    let path = moved(source, &rest);
                    self.guards.push(Guard { path, class: Class::Sensitive, except: Some(input.clone()) });
                }
            }
        }
    }

    /// Keeps the classified values that no field takes. Otherwise their copies in prose or in a request would stay in clear.
    pub fn keep_unmapped(&mut self, execution: &mut Map<String, Value>, record: &Spot) {
        let classified = self.guards.iter().filter(|guard| guard.except.is_none());
        let mut spots: Vec<_> =
            classified.flat_map(|guard| Pointer { line: 0, path: guard.path.clone() }.find(record)).collect();
        if spots.is_empty() {
            return;
        }
        let mut taken: HashSet<_> = self.read_places().cloned().collect();
        spots.retain(|spot| {
            let is_taken = (0..=spot.path.len()).any(|length| taken.contains(&spot.path[..length]));
            !spot.value.is_null() && !is_taken && taken.insert(spot.path.clone())
        });
        for Spot { path, value } in spots {
            execution.entry(UNMAPPED).or_insert(json!({}))[pointer(&path)] = value.clone();
            self.copied(path.clone(), vec![UNMAPPED.to_owned(), pointer(&path)]);
        }
    }

    /// Gives the execution and each of its steps the classifications of what was copied into it.
    pub fn apply(&self, execution: &mut Map<String, Value>) -> Result<(), String> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let mut copies = BTreeMap::<&[String], Vec<&Path>>::new();
        for (from, to) in self.copies.iter().filter(|_| !self.guards.is_empty()) {
            copies.entry(from).or_default().push(to);
        }
        for Guard { path, class, except } in &self.guards {
            let fixed: Path = path.0.iter().map_while(Segment::key).map(str::to_owned).collect();
            let above = (0..fixed.len()).filter_map(|length| copies.get_key_value(&fixed[..length]));
            let below = copies.range(fixed.as_slice()..).take_while(|(from, _)| from.starts_with(&fixed));
            for (from, places) in above.chain(below) {
                let inside = path.inside(from);
                for to in places.iter().filter(|to| except.as_ref().is_none_or(|input| !to.starts_with(input))) {
                    inside.iter().for_each(|rest| classify(execution, to, |base| moved(base, rest), *class));
                }
            }
        }
        Ok(())
    }
}

fn classify(execution: &mut Map<String, Value>, to: &[String], path: impl Fn(&[String]) -> PathPattern, class: Class) {
    let (part, inside) = match to {
        [steps, index, inside @ ..] if steps == "steps" => {
            let step = index.parse::<usize>().ok().and_then(|index| execution.get_mut(steps)?.get_mut(index));
            (step.and_then(Value::as_object_mut), inside)
        }
        _ => (Some(execution), to),
    };
    let Some(list) = part.and_then(|part| part.entry(CLASSES).or_insert(json!([])).as_array_mut()) else { return };
    let also = (inside == ["status"]).then(|| path(&["source_status".to_owned()]));
    list.extend(also.into_iter().chain([path(inside)]).map(|path| json!({"path": path.to_string(), "class": class})));
}

/// The rules with our words in place of the platform's, and without those that protect nothing.
fn translated(given: Value, key: &str, words: &Words) -> Value {
    let keeps = |word: &mut Value| {
        let theirs = scalar(word).filter(|word| Words::check(key, word).is_err());
        if let Some(ours) = theirs.and_then(|theirs| words.ours(key, &theirs)) {
            *word = ours.into();
        }
        key != "class" || *word != UNPROTECTED
    };
    let mut given = given.as_str().and_then(json::embedded).unwrap_or(given);
    match &mut given {
        Value::Array(rules) => rules.retain_mut(|rule| rule.get_mut(key).is_none_or(keeps)),
        Value::Object(rules) => rules.retain(|_, word| keeps(word)),
        _ => {}
    }
    given
}

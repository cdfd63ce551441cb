//! Sees through references and wrappers to the keywords that describe one value.

use serde_json::{Map, Value};

use super::Obstacle;

const MOST_WRAPPERS: usize = 16;
const CONDITIONAL: [&str; 5] = ["if", "dependentSchemas", "dependencies", "prefixItems", "$dynamicRef"];

/// A schema and what it wraps, outermost first.
pub struct Resolved<'a> {
    layers: Vec<&'a Map<String, Value>>,
    /// How many layers belong to the field itself, and not to a definition that it refers to.
    own: usize,
    /// Branches that each allow fixed values only.
    pub branches: Vec<&'a Value>,
    pub nullable: bool,
}

impl<'a> Resolved<'a> {
    pub fn of(root: &'a Value, schema: &'a Value) -> Result<Self, Obstacle> {
        let mut found = Self { layers: Vec::new(), own: usize::MAX, branches: Vec::new(), nullable: false };
        let mut next = Some(schema);
        while let Some(schema) = next {
            if found.layers.len() == MOST_WRAPPERS {
                return Err(Obstacle::TooDeep);
            }
            next = found.enter(root, schema.as_object().ok_or(Obstacle::Untyped)?)?;
        }
        let holding = |keyword| found.layers.iter().filter(|layer| layer.contains_key(keyword)).count();
        if holding("properties") > 1 {
            return Err(Obstacle::Combined);
        }
        found.nullable |= found.types().any(|name| name == "null");
        Ok(found)
    }

    /// Adds a layer, and gives the schema that it wraps.
    fn enter(&mut self, root: &'a Value, layer: &'a Map<String, Value>) -> Result<Option<&'a Value>, Obstacle> {
        self.layers.push(layer);
        let mut wrappers = ["$ref", "allOf", "anyOf", "oneOf"].into_iter().filter(|key| layer.contains_key(*key));
        let wrapper = wrappers.next();
        if wrappers.next().is_some() || CONDITIONAL.iter().any(|key| layer.contains_key(*key)) {
            return Err(Obstacle::Combined);
        }
        match wrapper.and_then(|key| Some((key, layer.get(key)?))) {
            None => Ok(None),
            Some(("$ref", target)) => {
                self.own = self.own.min(self.layers.len());
                let pointer = target.as_str().and_then(|target| target.strip_prefix('#'));
                pointer.and_then(|pointer| root.pointer(pointer)).map(Some).ok_or(Obstacle::Reference)
            }
            Some(("allOf", Value::Array(all))) if all.len() == 1 => Ok(all.first()),
            Some(("anyOf" | "oneOf", Value::Array(all))) => {
                let (nulls, others): (Vec<_>, Vec<_>) = all.iter().partition(|branch| branch["type"] == "null");
                self.nullable |= !nulls.is_empty();
                if others.iter().all(|branch| branch.get("const").is_some() || branch["enum"].is_array()) {
                    self.branches = others;
                    return Ok(None);
                }
                if let [only] = others[..] { Ok(Some(only)) } else { Err(Obstacle::Alternatives) }
            }
            Some(_) => Err(Obstacle::Combined),
        }
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.layers.iter().find_map(|layer| layer.get(keyword))
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.get(keyword)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub fn count(&self, keyword: &str) -> Option<u32> {
        self.get(keyword)?.as_u64()?.try_into().ok()
    }

    /// A definition's title names a type, which two fields may share, so it does not count.
    pub fn own_title(&self) -> Option<&'a str> {
        let title = self.layers.iter().take(self.own).find_map(|layer| layer.get("title"));
        title?.as_str().filter(|title| !title.trim().is_empty())
    }

    /// The one type that it allows besides null.
    pub fn only_type(&self) -> Result<&'a str, Obstacle> {
        match self.types().filter(|name| *name != "null").collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] if self.get("properties").is_some() => Ok("object"),
            [] => Err(Obstacle::Untyped),
            _ => Err(Obstacle::Alternatives),
        }
    }

    fn types(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = match self.get("type") {
            Some(Value::Array(names)) => &names[..],
            name => name.map(std::slice::from_ref).unwrap_or_default(),
        };
        names.iter().filter_map(Value::as_str)
    }
}

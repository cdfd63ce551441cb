//! Objects as JavaScript's `console.dir` and Python's `repr` print them. Neither is JSON5: they have words such as
//! `undefined` and `None`, strings joined by `+`, and remarks such as `[Object]` and `... 3 more items`.

use serde_json::{Map, Number, Value};

const DEEPEST: usize = 64;

/// `None` unless all of `text` is one value.
pub fn parse(text: &str) -> Option<Value> {
    let mut rest = Rest(text);
    rest.value(0).filter(|_| rest.0.trim().is_empty())
}

struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn eat(&mut self, token: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (passed, rest) = self.0.split_at(bytes);
        self.0 = rest;
        passed
    }

    fn is_at_quote(&mut self) -> bool {
        self.0 = self.0.trim_start();
        self.0.starts_with(['\'', '"', '`'])
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEEPEST {
            return None;
        }
        if self.is_at_quote() {
            return self.string().map(Value::String);
        }
        if let Some(remark) = ["[Object]", "[Array]"].into_iter().find(|remark| self.0.starts_with(remark)) {
            return Some(self.advance(remark.len()).into());
        }
        if self.eat('{') {
            return self.object(depth);
        }
        if self.eat('[') {
            return self.list(depth);
        }
        let word = self.word()?;
        // An instance of a class is printed after the class's name.
        if self.0.starts_with(['{', '[']) {
            return self.value(depth + 1);
        }
        Some(match word {
            "undefined" | "null" | "None" | "nan" => Value::Null,
            "true" | "True" => true.into(),
            "false" | "False" => false.into(),
            _ => word.parse::<Number>().map_or_else(|_| word.into(), Value::Number),
        })
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        let mut fields = Map::new();
        while !self.eat('}') {
            let key = match self.is_at_quote() {
                true => self.string()?,
                false => self.advance(self.0.find([':', ',', '}', '\n'])?).to_owned(),
            };
            // What is stored is read again as JSON.
            if !self.eat(':') || key.starts_with(watchdesk_model::reserved::PREFIX) {
                return None;
            }
            fields.insert(key, self.value(depth + 1)?);
            self.eat(',');
        }
        Some(fields.into())
    }

    /// NumPy prints no commas.
    fn list(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while !self.eat(']') {
            items.push(self.value(depth + 1)?);
            self.eat(',');
        }
        Some(items.into())
    }

    /// Anything without quotes, such as a number or `datetime.date(2026, 3, 10)`.
    fn word(&mut self) -> Option<&'a str> {
        let mut open = 0usize;
        let end = self.0.find(|c| {
            match c {
                '(' => open += 1,
                ')' => open = open.saturating_sub(1),
                _ => {}
            }
            open == 0 && matches!(c, ',' | '[' | ']' | '{' | '}' | '\n')
        })?;
        Some(self.advance(end).trim()).filter(|word| !word.is_empty())
    }

    fn string(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            self.quoted(&mut text)?;
            // Node prints 10,000 characters, and says how many it left out.
            if self.0.starts_with("... ") {
                text += self.word()?;
            }
            if !(self.eat('+') && self.is_at_quote()) {
                return Some(text);
            }
        }
    }

    fn quoted(&mut self, text: &mut String) -> Option<()> {
        let quote = self.next()?;
        loop {
            *text += self.advance(self.0.find([quote, '\\', '\n'])?);
            match self.next()? {
                '\\' => text.push(self.escaped()?),
                end => return (end == quote).then_some(()),
            }
        }
    }

    fn escaped(&mut self) -> Option<char> {
        let digits = match self.next()? {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            'n' => return Some('\n'),
            'r' => return Some('\r'),
            't' => return Some('\t'),
            'b' => return Some('\u{8}'),
            'f' => return Some('\u{c}'),
            'v' => return Some('\u{b}'),
            itself => return Some(itself),
        };
        let code = u32::from_str_radix(self.0.get(..digits)?, 16).ok()?;
        self.advance(digits);
        Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn next(&mut self) -> Option<char> {
        let next = self.0.chars().next()?;
        self.advance(next.len_utf8());
        Some(next)
    }
}

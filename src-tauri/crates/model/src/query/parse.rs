//! Gives tokens their meaning, or says what is wrong with them.

use std::ops::Range;

use super::tokens::{Token, Value, after_keyed_field, tokens};
use super::{Clock, Field, Query, QueryError, Term, Test, edit, spelling, values};

/// Keeps the SQL that a query becomes within SQLite's limits.
const MOST_VALUES: usize = 200;

impl Query {
    /// A quote that is not closed yet and a trailing comma are no faults, because the search box parses while typing.
    pub fn parse(text: &str, clock: Clock) -> Result<Self, QueryError> {
        let parser = Parser { text, clock };
        let (mut terms, mut count) = (Vec::new(), 0);
        for token in tokens(text) {
            count += token.values.len();
            if count > MOST_VALUES {
                let advice = format!("A query holds at most {MOST_VALUES} words and values.");
                return Err(parser.fault(token.range, "Too many terms", None, &advice));
            }
            let any = match token.field {
                Some(field) => parser.field(field, &token)?,
                None => parser.text(&token)?,
            };
            if !any.is_empty() {
                let values = token.values.into_iter().map(|value| value.text).collect();
                let field = token.field.map(Field::control);
                terms.push(Term { negated: token.negated, field, values, any });
            }
        }
        Ok(Self { terms })
    }
}

struct Parser<'a> {
    text: &'a str,
    clock: Clock,
}

impl Parser<'_> {
    fn text(&self, token: &Token) -> Result<Vec<Test>, QueryError> {
        let name = token.name_range();
        let with_value = token.name.filter(|_| token.range.end > name.end + 1);
        if let Some((typed, meant)) = with_value.and_then(|typed| Some((typed, spelling::field(typed)?))) {
            let problem = format!("Unknown field \"{typed}\"");
            return Err(self.fault(name, &problem, Some(meant.to_string()), "To search for it, put it in quotes."));
        }
        let typed = &self.text[name.start..token.range.end];
        let before_dot = typed.split_once('.').filter(|(_, rest)| rest.contains(':')).map(|(before, _)| before);
        if let Some((typed, meant)) = before_dot.and_then(|typed| Some((typed, spelling::keyed_field(typed)?))) {
            let (range, problem) = (name.start..name.start + typed.len(), format!("Unknown field \"{typed}\""));
            return Err(self.fault(range, &problem, Some(meant.to_string()), "To search for it, put it in quotes."));
        }
        if let Some((field, _)) = after_keyed_field(typed).filter(|(_, rest)| rest.contains(['<', '>', '='])) {
            let advice = format!("Expected {}.", values::expected(field));
            return Err(self.fault(token.range.clone(), "No colon before the value", None, &advice));
        }
        Ok(token.values.iter().map(|value| Test::Text(value.text.clone())).collect())
    }

    fn field(&self, field: Field, token: &Token) -> Result<Vec<Test>, QueryError> {
        let expected = || format!("Expected {}.", values::expected(field));
        let key = token.key.as_deref().filter(|key| !key.is_empty());
        if field.has_key() && key.is_none() {
            return Err(self.fault(token.name_range(), &format!("No key after \"{field}\""), None, &expected()));
        }
        // A key is not repeated either.
        let written = edit::start(field, "…");
        if token.values.is_empty() && !token.unclosed {
            return Err(self.fault(token.range.clone(), &format!("No value after \"{written}\""), None, &expected()));
        }
        if (field.has_key()
            || matches!(field, Field::Duration | Field::WorkTime | Field::WaitTime | Field::Tokens | Field::Cost))
            && let Some(range) = number_with_comma(&token.values)
        {
            let advice = "A comma means \"or\": write numbers as 1000 or 0.5.";
            return Err(self.fault(range, "A comma inside a number", None, advice));
        }
        let read = |Value { range, text }: &Value| {
            let test =
                key.map_or_else(|| values::read(field, text, self.clock), |key| values::read_keyed(field, key, text));
            test.ok_or_else(|| {
                let suggestion = values::suggestion(field, text, self.clock);
                self.fault(range.clone(), &format!("Unknown value for \"{written}\""), suggestion, &expected())
            })
        };
        token.values.iter().map(read).collect()
    }

    /// The message never repeats a value, which may be protected text.
    fn fault(&self, bytes: Range<usize>, problem: &str, suggestion: Option<String>, advice: &str) -> QueryError {
        let [start, end] = [bytes.start, bytes.end].map(|at| self.text[..at].chars().count() as u32);
        let question = suggestion.as_ref().map(|meant| format!(" Did you mean \"{meant}\"?")).unwrap_or_default();
        let message = format!("{problem} at position {}.{question} {advice}", start + 1);
        QueryError { message, start, end, suggestion }
    }
}

/// `>1,000` would read as "over 1, or 0" and match nearly everything.
fn number_with_comma(values: &[Value]) -> Option<Range<usize>> {
    let digit = |c: char| c.is_ascii_digit();
    values.iter().zip(values.iter().skip(1)).find_map(|(left, right)| {
        let split = left.text.starts_with(['<', '>']) && left.text.ends_with(digit) && right.text.starts_with(digit);
        split.then_some(left.range.start..right.range.end)
    })
}

//! What stands before and after the street in an address: the unit, the postcode, the town and the country.

use super::tags::Tags;
use super::words::{Gap, Shape, Words};

/// With `9` for a digit and `A` for a letter. A form comes before those that it starts with.
const POSTCODES: &str = "99999-9999,99999-999,9999-999,999-9999,99-999,999 99,999 999,9999 AA,9999AA,999999,99999,9999,\
    A9A 9A9,A9A9A9,A9 9AA,A99 9AA,AA9 9AA,AA99 9AA,A9A 9AA,AA9A 9AA,AA99AA,AA999AA,\
    A99 AA99,A99 A9A9,A99 A999,A99 A9AA,A99 AA9A,A-9999,A-99999,AA-9999,AA-99999,AA-999 99";

/// The last word of the postcode that starts here.
fn postcode(words: &Words, at: usize) -> Option<usize> {
    let is_figures = |at| matches!(words.shape(at), Shape::Number | Shape::Code);
    if at >= words.count() || !(is_figures(at) || (words.gap(at + 1) == Gap::Hyphen && is_figures(at + 1))) {
        return None;
    }
    let start = words.range(at, at).start;
    let rest = &words.text.as_bytes()[start..];
    let is_same = |(wanted, byte): (u8, &u8)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'A' => byte.is_ascii_uppercase() || (words.is_caseless && byte.is_ascii_lowercase()),
        _ => wanted == *byte,
    };
    let last = POSTCODES.split(',').filter(|form| form.bytes().zip(rest).all(is_same)).find_map(|form| {
        let last = at + form.matches([' ', '-']).count();
        (last < words.count() && words.range(at, last).len() == form.len()).then_some(last)
    })?;
    let is_figure = matches!(words.between(last + 1), "." | ":" | "-" | "/") && words.shape(last + 1) == Shape::Number;
    (!is_figure).then_some(last)
}

/// The last word of the unit that starts here: `Apt 4B`, `#12`, `3rd floor`, `2º B`, `3. tv`.
fn unit(words: &Words, at: usize) -> Option<usize> {
    let is_close = |at| matches!(words.between(at), " " | ". " | "." | " #" | ". #" | "-" | "º " | "° " | ".º " | ": ");
    let is_id = |at| {
        let word = words.word(at);
        word.len() <= 5 && (words.shape(at) == Shape::Initial || word.contains(|c: char| c.is_ascii_digit()))
    };
    let with_letter = |last: usize| {
        let is_letter = words.shape(last + 1) == Shape::Initial
            && (words.gap(last + 2) != Gap::Space || postcode(words, last + 2).is_some());
        let is_more =
            is_letter || words.has(last + 1, Tags::SIDE) || (words.gap(last + 1) == Gap::Hyphen && is_id(last + 1));
        last + usize::from(is_close(last + 1) && is_more)
    };
    if words.has(at, Tags::UNIT) && !(words.has(at, Tags::ENGLISH_FUNCTION) && words.is_english()) {
        let id = at + 1 + usize::from(words.has(at + 1, Tags::NUMBER_SIGN) && is_id(at + 2));
        return (is_close(id) && is_id(id)).then(|| with_letter(id));
    }
    if words.has(at, Tags::SIDE) && !words.has(at, Tags::FUNCTION) {
        return Some(at + usize::from(is_close(at + 1) && words.word(at + 1).len() <= 2 && is_id(at + 1)));
    }
    let is_ordinal = || matches!(words.folded(at).as_str(), "ground" | "first" | "second" | "third" | "top");
    if words.has(at + 1, Tags::UNIT)
        && (is_id(at) || is_ordinal())
        && is_close(at + 1)
        && (!words.has(at + 1, Tags::FUNCTION) || words.word(at + 1) == "OG")
        && !(is_close(at + 2) && is_id(at + 2) && words.word(at + 2).len() <= 3)
    {
        return Some(with_letter(at + 1));
    }
    if words.shape(at) != Shape::Number || !is_id(at) {
        return None;
    }
    let is_marked = words.between(at).ends_with('#')
        || words.word(at).contains(['º', 'ª'])
        || words.between(at + 1).starts_with('°')
        || words.between(at + 1).starts_with(".º");
    let last = with_letter(at);
    (is_marked || (last > at && words.word(at).len() <= 2)).then_some(last)
}

/// The last word of the town, region or country that would start here.
fn town(words: &Words, start: usize) -> Option<usize> {
    let mut last = None;
    for at in start..start + 5 {
        let is_joined = match words.gap(at) {
            Gap::Space | Gap::Hyphen | Gap::Apostrophe => true,
            Gap::Dot => words.word(at - 1).len() <= 2 && words.shape(at - 1) != Shape::Upper,
            _ => false,
        };
        if at > start && (!is_joined || postcode(words, at).is_some()) {
            break;
        }
        let is_word = words.has(at, words.function | Tags::NEVER_NAME | Tags::GREETING)
            && !words.has(at, Tags::LINK | Tags::PLACE);
        let is_code = words.shape(at) == Shape::Upper && words.word(at).len() == 2 && !words.is_caseless;
        let is_lower_town = words.is_caseless
            && words.shape(at) == Shape::Lower
            && (at == start
                || words.has(at, Tags::ANY_PLACE) && !words.has(at, Tags::ENGLISH)
                || words.phrase(start, at).contains(Tags::PLACE)
                || postcode(words, at + 1).is_some());
        if words.gap(at + 1) == Gap::Colon || words.between(at + 1) == "@" {
            break;
        } else if is_code
            || ((words.is_capitalised(at) || is_lower_town) && !is_word)
            || (is_lower_town && words.word(at).len() == 2 && at > start)
        {
            last = Some(at);
        } else if !(words.has(at, Tags::LINK) && at > start) && words.gap(at) != Gap::Hyphen {
            break;
        }
    }
    last
}

fn is_listed(words: &Words, first: usize, last: usize, any_of: Tags) -> bool {
    words.phrase(first, last).intersects(any_of)
        || (first..=last)
            .any(|at| words.has(at, any_of) && (!words.has(at, Tags::FREQUENT) || words.has(at, Tags::PLACE)))
}

/// Whether a comma, a line break or the like stands before this word, as between the parts of an address.
fn is_set_off(words: &Words, at: usize) -> bool {
    let between = words.between(at);
    match words.gap(at) {
        Gap::Comma | Gap::Slash => true,
        Gap::Line => between.matches('\n').count() < 2 && (!between.starts_with('.') || words.word(at - 1).len() <= 4),
        Gap::Other => {
            let marks = between.trim_start_matches(['.', 'º', '°']).trim_matches(' ');
            at < words.count() && matches!(marks, "-" | "–" | "(" | ")" | ")," | "/" | "," | ", #" | "#" | "|" | "·")
        }
        _ => false,
    }
}

/// What has been read of the parts after a street.
#[derive(Default)]
struct Tail {
    has_unit: bool,
    has_postcode: bool,
    has_town: bool,
    is_town_listed: bool,
    /// How many of the latest parts are a town or a district only if a postcode follows.
    unsure: usize,
}

impl Tail {
    /// The last word of the postcode that starts here, perhaps with `CEP` or `in` before it.
    fn postcode(&self, words: &Words, at: usize) -> Option<usize> {
        let is_label =
            |&to: &usize| words.phrase(at, to).contains(Tags::BEFORE_POSTCODE) && words.between(to + 1).len() <= 2;
        let last = postcode(words, at).or_else(|| postcode(words, (at..at + 2).rfind(is_label)? + 1))?;
        // Four digits alone may be a year.
        let is_placed =
            words.range(at, last).len() > 4 || self.has_town || self.unsure > 0 || town(words, last + 1).is_some();
        let is_counting = words.gap(last + 1) == Gap::Space && words.has(last + 1, Tags::MEASURE);
        (is_placed && !is_counting && !self.has_postcode).then_some(last)
    }

    /// Whether these words are surely the town, the region or the country.
    fn take_place(&mut self, words: &Words, first: usize, last: usize) -> bool {
        let (gap, is_set_off, ends_clause) =
            (words.gap(first), is_set_off(words, first), words.gap(last + 1) != Gap::Space);
        let is_complete = self.has_town && self.has_postcode;
        if is_complete && gap == Gap::Line && words.shape(last + 1) == Shape::Number && words.gap(last + 1) != Gap::Line
        {
            // `Mobile - 0123`
            return false;
        }
        let is_region_code = words.shape(last) == Shape::Upper
            && words.word(last).len() <= 3
            && gap != Gap::Line
            && (self.has_town || self.unsure > 0 || last > first);
        let is_listed = is_listed(words, first, last, if is_complete { Tags::PLACE } else { Tags::ANY_PLACE })
            && (is_set_off || ends_clause || last > first || !words.has(first, Tags::ORDINARY));
        let is_unusual = name_is_unusual(words, first, last);
        let follows_postcode = self.has_postcode && !self.has_town && (is_unusual || gap == Gap::Space);
        let is_apart = is_unusual && is_set_off && ends_clause && gap != Gap::Line && !self.has_town;
        self.is_town_listed |= is_listed || is_region_code;
        let is_sure = is_region_code || is_listed || follows_postcode || is_apart;
        self.has_town |= is_sure && (is_listed || is_region_code || is_unusual);
        is_sure
    }

    fn weight(&self) -> i32 {
        let place = match (self.has_postcode, self.has_town, self.is_town_listed) {
            (true, true, true) => 4,
            (true, true, false) => 3,
            (false, _, true) => 2,
            (true, false, _) => 1,
            _ => 0,
        };
        place + i32::from(self.has_unit)
    }
}

/// The last word of the address whose street ends at `end`, and what the rest adds to the street's weight.
pub fn tail(words: &Words, end: usize, is_sure: bool) -> (usize, i32) {
    let (mut tail, mut last, mut at) = (Tail::default(), end, end + 1);
    for _ in 0..9 {
        let is_abbreviated = words.gap(at) == Gap::Dot
            && words.word(at - 1).len() <= 4
            && words.has(at - 1, Tags::STREET | Tags::LIKELY_STREET | Tags::SIDE | Tags::DIRECTION);
        if !(is_set_off(words, at) || is_abbreviated || words.gap(at) == Gap::Space) {
            break;
        }
        // A flat's number with no word for it: `Calle Sol 30 112, …`.
        let is_bare_unit = is_sure
            && at == end + 1
            && words.gap(at) == Gap::Space
            && (words.gap(at + 1) != Gap::Space || words.shape(end) == Shape::Initial);
        let is_bare_unit = is_bare_unit
            && words.shape(at) == Shape::Number
            && words.word(at).len() <= 3
            && !matches!(words.between(at + 1), ":" | "-" | "/");
        if let Some(code) = tail.postcode(words, at) {
            tail.has_town |= tail.unsure > 0;
            (last, tail.has_postcode) = (code, true);
        } else if let Some(unit) = unit(words, at).or(is_bare_unit.then_some(at)) {
            (last, tail.has_unit) = (unit, true);
        } else {
            let Some(place) = town(words, at) else { break };
            if tail.take_place(words, at, place) {
                last = place;
            } else if tail.has_postcode || tail.unsure == 3 {
                break;
            } else {
                (at, tail.unsure) = (place + 1, tail.unsure + 1);
                continue;
            }
        }
        (at, tail.unsure) = (last + 1, 0);
    }
    (last, tail.weight())
}

/// Whether one of these words is no ordinary word, product or given name.
fn name_is_unusual(words: &Words, first: usize, last: usize) -> bool {
    !words.has(first, Tags::COMMON_GIVEN)
        && (first..=last)
            .any(|at| words.word(at).len() > 2 && !words.has(at, words.ordinary | Tags::BRAND | Tags::CALENDAR))
        || (last > first && words.has(first, Tags::BEFORE_PLACE))
}

/// The first word of the address whose street starts at `start`, and what that adds to the street's weight.
pub fn head(words: &Words, start: usize) -> (usize, i32) {
    let is_numbered = words.shape(start) == Shape::Number && matches!(words.gap(start), Gap::Space | Gap::Dot);
    // `Flat 3, Mill Lane` and `H.No. 12, …`
    let mut first = is_numbered
        .then(|| words.phrase_start(start - 1, Tags::UNIT))
        .flatten()
        .filter(|&at| !words.has(at, Tags::FUNCTION))
        .unwrap_or(start);
    // `Flat 2, Rose House, 12 …`
    for _ in 0..3 {
        if !matches!(words.gap(first), Gap::Comma | Gap::Line | Gap::Space) {
            break;
        }
        let end = first - 1;
        let is_building = words.has(end, Tags::LIKELY_STREET | Tags::POSSIBLE_STREET | Tags::UNIT)
            && words.shape(end) == Shape::Title
            && words.gap(end) == Gap::Space
            && words.shape(end - 1) == Shape::Title
            && words.gap(first) != Gap::Space;
        let is_unit = |&at: &usize| {
            (words.has(at, Tags::UNIT) || words.has(end, Tags::UNIT))
                && words.word(at).len() > 2
                && unit(words, at) == Some(end)
        };
        // `1051 Budapest, Nádor utca 5`
        let is_town = |&at: &usize| {
            words.gap(first) == Gap::Comma
                && words.has(end, Tags::ANY_PLACE)
                && postcode(words, at) == Some(end.wrapping_sub(1))
        };
        match (end.saturating_sub(2)..end).find(|at| is_unit(at) || is_town(at)) {
            Some(at) => first = at,
            // Not the person on the line above.
            None if is_building
                && (!words.has(end - 1, Tags::COMMON_GIVEN | Tags::FUNCTION)
                    || words.shape(end.wrapping_sub(2)) == Shape::Number) =>
            {
                first = end - 1
            }
            None => break,
        }
    }
    let is_only_building = words.shape(first) == Shape::Title
        && !words.ending_at(first + 1).intersects(Tags::UNIT)
        && !words.has(first, Tags::UNIT);
    (first, i32::from(first < start && !is_only_building))
}

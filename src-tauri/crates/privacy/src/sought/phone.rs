//! The national and international forms of one phone number.

use super::Likeness;

/// No calling code starts another. All but these, 1 and 7 have three digits.
const TWO_DIGIT_CODES: [u16; 44] = [
    20, 27, 30, 31, 32, 33, 34, 36, 39, 40, 41, 43, 44, 45, 46, 47, 48, 49, 51, 52, 53, 54, 55, 56, 57, 58, 60, 61, 62,
    63, 64, 65, 66, 81, 82, 84, 86, 90, 91, 92, 93, 94, 95, 98,
];
/// Where a number of under ten digits is dialled without a trunk prefix.
const WITHOUT_PREFIX: [u16; 25] = [
    34, 39, 45, 47, 48, 56, 65, 216, 298, 350, 351, 352, 354, 356, 357, 371, 372, 376, 377, 420, 423, 852, 853, 965,
    974,
];
/// The trunk prefixes other than 0.
const PREFIXES: [(u16, &str); 4] = [(7, "8"), (36, "06"), (370, "8"), (375, "80")];

#[derive(Debug, PartialEq, Eq)]
pub struct International {
    pub code: u16,
    /// Without a leading 0, which `+41 (0)44` shows and `+41 44` does not.
    national: String,
}

impl International {
    /// From the digits of a number that starts with a plus or with 00.
    pub fn read(digits: &str, has_plus: bool) -> Option<Self> {
        let digits = if has_plus { digits } else { digits.strip_prefix("00")? };
        if !(8..=16).contains(&digits.len()) || digits.starts_with('0') || !digits.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        let is_whole = |(code, _): &(u16, usize)| matches!(code, 1 | 7 | 100..) || TWO_DIGIT_CODES.contains(code);
        let (code, length) =
            (1..=3).filter_map(|length| Some((digits[..length].parse().ok()?, length))).find(is_whole)?;
        let national = &digits[length..];
        Some(Self { code, national: national.strip_prefix('0').unwrap_or(national).to_owned() })
    }

    /// Whether digits without a plus are this number.
    pub fn likeness_of(&self, digits: &str) -> Option<Likeness> {
        let is_same = match digits.strip_suffix(&self.national)? {
            "" => self.national.len() >= 10 || WITHOUT_PREFIX.contains(&self.code),
            "0" => self.code != 1,
            prefix if prefix == self.code.to_string() || PREFIXES.contains(&(self.code, prefix)) => true,
            _ => return None,
        };
        Some(if is_same { Likeness::Same } else { Likeness::Similar })
    }
}

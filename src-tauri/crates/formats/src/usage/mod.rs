//! Brings any sender's token counts to one meaning: the input includes what was read from the cache and written to
//! it, and the output includes the thinking.

mod objects;

use watchdesk_model::Step;
use watchdesk_model::spend::sum;

/// One step's usage as its sender gave it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// Taken to include the cache, unless the other counts show that it does not.
    pub input: Option<u64>,
    /// Known to leave out the cache.
    pub uncached_input: Option<u64>,
    /// Taken to include the thinking, unless the other counts show that it does not.
    pub output: Option<u64>,
    /// Known to leave out the thinking.
    pub answer: Option<u64>,
    pub cached: Option<u64>,
    pub cache_write: Option<u64>,
    pub reasoning: Option<u64>,
    pub total: Option<u64>,
    pub cost: Option<f64>,
}

/// The first count that is not zero, since senders write a zero for what they did not read.
pub fn first_count(counts: impl IntoIterator<Item = u64>) -> Option<u64> {
    let mut found = None;
    counts.into_iter().inspect(|_| found = Some(0)).find(|count| *count > 0).or(found)
}

impl Usage {
    /// Completed from another account of the same call.
    pub fn or(self, other: Self) -> Self {
        let either = |one: Option<u64>, other: Option<u64>| first_count(one.into_iter().chain(other));
        Self {
            input: either(self.input, other.input),
            uncached_input: either(self.uncached_input, other.uncached_input),
            output: either(self.output, other.output),
            answer: either(self.answer, other.answer),
            cached: either(self.cached, other.cached),
            cache_write: either(self.cache_write, other.cache_write),
            reasoning: either(self.reasoning, other.reasoning),
            total: self.total.max(other.total),
            cost: self.cost.or(other.cost),
        }
    }

    /// Sets the step's counts and its cost. Its model and provider must be set.
    pub fn fill(mut self, step: &mut Step) {
        let cache = sum([self.cached, self.cache_write]).unwrap_or(0);
        let thinking = self.reasoning.unwrap_or(0);
        let mut input = Count::of(self.input, self.uncached_input, cache);
        let mut output = Count::of(self.output, self.answer, thinking);
        let names = |word: &str| {
            [&step.model, &step.provider].into_iter().flatten().any(|name| name.to_ascii_lowercase().contains(word))
        };
        let known = sum([input.tokens, output.tokens]).unwrap_or(0);
        match (
            self.total.and_then(|total| total.checked_sub(known)).filter(|gap| *gap > 0),
            input.tokens,
            output.tokens,
        ) {
            (None, ..) => {}
            (Some(gap), None, None) => input.tokens = names("embed").then_some(gap),
            (Some(gap), None, Some(_)) => input.tokens = Some(gap),
            (Some(gap), Some(_), None) => output.tokens = Some(gap),
            (Some(mut gap), Some(_), Some(_)) => {
                // The total holds what one of the two leaves out.
                if gap == input.may_lack || gap == input.may_lack.saturating_add(output.may_lack) {
                    gap -= input.add(input.may_lack);
                }
                if output.may_lack <= gap {
                    gap -= output.add(output.may_lack);
                }
                // The rest is thinking, unless that is told, or these providers count it in the output anyway.
                if gap > 0 && thinking == 0 && !["claude", "anthropic", "bedrock", "nova"].into_iter().any(names) {
                    self.reasoning = Some(output.add(gap));
                } else {
                    input.add(gap);
                }
            }
        }
        (step.input_tokens, step.output_tokens) = (input.tokens, output.tokens);
        (step.cached_tokens, step.cache_write_tokens) = (self.cached, self.cache_write);
        step.reasoning_tokens = self.reasoning;
        step.cost = self.cost.filter(|cost| cost.is_finite() && *cost >= 0.0);
    }
}

/// The input or the output.
struct Count {
    tokens: Option<u64>,
    /// A part that it is taken to include, without proof.
    may_lack: u64,
}

impl Count {
    fn of(given: Option<u64>, without_part: Option<u64>, part: u64) -> Self {
        // No count includes a part that is larger than itself.
        let lacking = match given {
            Some(given) => (given < part || Some(given) == without_part).then_some(given),
            None => without_part,
        };
        match lacking {
            Some(rest) => Self { tokens: Some(rest.saturating_add(part)), may_lack: 0 },
            None => Self { tokens: given, may_lack: part },
        }
    }

    fn add(&mut self, more: u64) -> u64 {
        self.tokens = self.tokens.map(|tokens| tokens.saturating_add(more));
        more
    }
}

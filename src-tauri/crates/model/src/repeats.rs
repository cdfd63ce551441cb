//! Spans that record what another span records too: two instrumentations of one call, the two ends of MCP, and a
//! framework's summary of its calls.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use crate::tree::Tree;
use crate::{Outline, SpanRole, Status, StepKind, names};

/// How far the clocks of two instrumentations may differ.
const SKEW_MICROS: i64 = 10_000;
/// What one instrumentation may add to the time of another, however short the call.
const OVERHEAD_MICROS: i64 = 50_000;
/// How many like calls under way a call is compared with, so that the work stays linear.
const MOST_COMPARED: usize = 256;

/// For each step, the index of the one that stands for its call. That is its own, unless the call was recorded twice.
pub(crate) fn counted_as(tree: &Tree, calls: &[usize], tools: &[usize]) -> Vec<usize> {
    let mut all = Records { tree, first: (0..tree.nodes.len()).collect(), later: HashMap::new() };
    let is_span = |at: &usize| tree.nodes[*at].step.span.is_some();
    let (calls, tools): (Vec<_>, Vec<_>) =
        (calls.iter().copied().filter(is_span).collect(), tools.iter().copied().filter(is_span).collect());
    if calls.len() > 1 {
        all.join(&calls, call_id, |one, other| has_other_recorder(one, other) || tokens(one) == tokens(other));
        all.join_alike(&calls, |call| call.output_tokens.or(call.input_tokens));
        // Often only one of two instrumentations learns a stream's usage.
        all.join_alike(&calls, |_| Some(()));
        all.prefer_fullest();
    }
    if tools.len() > 1 {
        all.join_nested_tools();
        all.join(&tools, call_id, has_other_recorder);
        let is_same =
            |one: &Outline, other: &Outline| has_other_recorder(one, other) && one_holds_the_other(one, other);
        all.join(&tools, |tool| Some(&tool.name), is_same);
    }
    all.first
}

struct Records<'a> {
    tree: &'a Tree,
    first: Vec<usize>,
    /// The other records of a call, by its first.
    later: HashMap<usize, Vec<usize>>,
}

impl<'a> Records<'a> {
    fn step(&self, at: usize) -> &'a Outline {
        &self.tree.nodes[at].step
    }

    fn unite(&mut self, first: usize, other: usize) {
        let moved: Vec<_> = self.later.remove(&other).into_iter().flatten().chain([other]).collect();
        moved.iter().for_each(|at| self.first[*at] = first);
        self.later.entry(first).or_default().extend(moved);
    }

    fn join<K: Hash + Eq>(
        &mut self,
        steps: &[usize],
        key: impl Fn(&'a Outline) -> Option<K>,
        is_same: impl Fn(&Outline, &Outline) -> bool,
    ) {
        let tree = self.tree;
        self.join_by(steps, key, |one, other| is_same(&tree.nodes[one].step, &tree.nodes[other].step));
    }

    fn join_alike<K: Hash + Eq>(&mut self, calls: &[usize], key: impl Fn(&'a Outline) -> Option<K>) {
        let tree = self.tree;
        self.join_by(calls, key, |one, other| is_same_model_call(tree, one, other));
    }

    /// Joins the steps that have one key, were under way together and pass the test.
    fn join_by<K: Hash + Eq>(
        &mut self,
        steps: &[usize],
        key: impl Fn(&'a Outline) -> Option<K>,
        is_same: impl Fn(usize, usize) -> bool,
    ) {
        let left = steps.iter().filter(|at| self.first[**at] == **at);
        let mut timed: Vec<_> = left.filter_map(|at| Some((times(self.step(*at))?, *at))).collect();
        timed.sort_unstable();
        let mut under_way: HashMap<K, Vec<(i64, usize)>> = HashMap::new();
        for ((start, end), at) in timed {
            let Some(key) = key(self.step(at)) else { continue };
            let open = under_way.entry(key).or_default();
            open.retain(|(end, _)| *end > start);
            let fitting = open.iter().filter(|(_, earlier)| is_same(*earlier, at) && self.has_room(*earlier, at));
            // The closest end leaves the others for the calls that start later.
            match fitting.min_by_key(|(other_end, _)| (other_end - end).abs()) {
                Some(&(_, earlier)) => self.unite(earlier, at),
                None if open.len() < MOST_COMPARED => open.push((end, at)),
                None => {}
            }
        }
    }

    /// An instrumentation records a call once, so its second record is another call unless an id says otherwise.
    fn has_room(&self, first: usize, at: usize) -> bool {
        let records =
            |at: usize| self.later.get(&at).into_iter().flatten().copied().chain([at]).map(|at| self.step(at));
        let fits = |one: &Outline, other: &Outline| match call_id(one).zip(call_id(other)) {
            Some((one, other)) => one == other,
            None => has_other_recorder(one, other) || one.name != other.name,
        };
        // Bounded, as a sender may give every call one id.
        records(first).take(MOST_COMPARED).all(|one| records(at).take(MOST_COMPARED).all(|other| fits(one, other)))
    }

    /// Of a model call's records, the one that says most about its usage stands for it.
    fn prefer_fullest(&mut self) {
        for (first, mut records) in std::mem::take(&mut self.later) {
            records.push(first);
            let fullest =
                records.iter().copied().max_by_key(|at| (fullness(self.step(*at)), self.step(*at).started_at, *at));
            records.into_iter().for_each(|at| self.first[at] = fullest.unwrap_or(first));
        }
    }

    /// A framework's tool span, the MCP client's inside it and the server's inside that are one call.
    fn join_nested_tools(&mut self) {
        let nodes = &self.tree.nodes;
        let (mut tool_at_or_above, mut taken) = (Vec::<Option<usize>>::with_capacity(nodes.len()), HashSet::new());
        for (at, node) in nodes.iter().enumerate() {
            let above = node.parent.and_then(|parent| tool_at_or_above[parent]);
            tool_at_or_above.push(match node.step.kind {
                StepKind::Tool => Some(at),
                StepKind::Other => above,
                _ => None,
            });
            if let Some(outer) = above.filter(|_| node.step.kind == StepKind::Tool)
                && is_same_tool_call(self.step(outer), &node.step)
                && taken.insert(outer)
            {
                self.unite(self.first[outer], at);
            }
        }
    }
}

fn is_same_tool_call(outer: &Outline, inner: &Outline) -> bool {
    let is_mcp = |tool: &Outline| tool.is(SpanRole::McpClient) || tool.is(SpanRole::McpServer);
    // A client may put the server's name before the tool's.
    let prefix = outer.name.strip_suffix(&inner.name).or_else(|| inner.name.strip_suffix(&outer.name));
    let has_one_name = prefix.is_some_and(|prefix| !prefix.ends_with(char::is_alphanumeric));
    match call_id(outer).zip(call_id(inner)) {
        _ if outer.span.is_none() => false,
        _ if outer.is(SpanRole::McpClient) && inner.is(SpanRole::McpServer) => true,
        _ if has_one_name && (is_mcp(inner) || inner.is(SpanRole::Request)) => true,
        Some((one, other)) => has_one_name && one == other,
        None => outer.name == inner.name && (has_other_recorder(outer, inner) || is_about_as_long(outer, inner)),
    }
}

/// Without an id to go by.
fn is_same_model_call(tree: &Tree, one: usize, other: usize) -> bool {
    let (a, b) = (&tree.nodes[one].step, &tree.nodes[other].step);
    let is_recorded_twice = has_other_recorder(a, b) || (a.name != b.name && hangs_higher(tree, one, other));
    if !is_recorded_twice || !one_holds_the_other(a, b) || (a.status == Status::Failed) != (b.status == Status::Failed)
    {
        return false;
    }
    let is_one_model = is_one_model(a, b);
    // One may name a deployment, and the other the model behind it.
    let is_deployed = |call: &Outline| call.provider.as_deref().is_some_and(|name| names::fold(name).starts_with("az"));
    let may_be_deployed =
        || is_deployed(a) || is_deployed(b) || is_named_alike(&a.provider, &b.provider) != Some(false);
    match tokens(a).and(tokens(b)) {
        Some(_) if !has_same_tokens(a, b) => false,
        Some(_) if has_other_recorder(a, b) => {
            is_one_model != Some(false) || (may_be_deployed() && is_about_as_long(a, b))
        }
        _ => is_one_model != Some(false) && is_about_as_long(a, b),
    }
}

/// A callback's spans do not become the current one, so the client's span for the same call hangs further up the tree.
/// Calls side by side are siblings or cousins instead.
fn hangs_higher(tree: &Tree, one: usize, other: usize) -> bool {
    let is_under = |parent: Option<usize>, at| parent.is_none_or(|up| (up..tree.nodes[up].end).contains(&at));
    let (a, b) = (tree.nodes[one].parent, tree.nodes[other].parent);
    a != b && (is_under(a, other) || is_under(b, one))
}

fn has_other_recorder(one: &Outline, other: &Outline) -> bool {
    let recorder = |step: &Outline| {
        (step.span.as_ref().and_then(|span| span.recorder), step.is(SpanRole::McpClient), step.is(SpanRole::McpServer))
    };
    recorder(one) != recorder(other)
}

fn call_id(step: &Outline) -> Option<u32> {
    step.span.as_ref()?.call_id
}

/// In and out. Some instrumentations write zeros for what they did not learn.
pub(crate) fn tokens(step: &Outline) -> Option<[u64; 2]> {
    step.input_tokens.or(step.output_tokens)?;
    let counts = [step.input_tokens.unwrap_or(0), step.output_tokens.unwrap_or(0)];
    (counts != [0, 0] || step.span.is_none()).then_some(counts)
}

/// Of a model call's records, the greatest says most about its usage.
fn fullness(call: &Outline) -> (u64, bool, [u64; 3], bool) {
    let counts = call.input_tokens.unwrap_or(0).saturating_add(call.output_tokens.unwrap_or(0));
    let parts = [call.cached_tokens, call.cache_write_tokens, call.reasoning_tokens].map(|part| part.unwrap_or(0));
    (counts, call.cost.is_some(), parts, call.model.is_some())
}

/// Whether both name one model, if both name any.
fn is_one_model(one: &Outline, other: &Outline) -> Option<bool> {
    is_named_alike(&one.model, &other.model)
}

fn is_named_alike(one: &Option<String>, other: &Option<String>) -> Option<bool> {
    let (one, other) = (names::fold(one.as_ref()?), names::fold(other.as_ref()?));
    Some(one.contains(&*other) || other.contains(&*one))
}

fn has_same_tokens(one: &Outline, other: &Outline) -> bool {
    let uncached = |call: &Outline| {
        let cache = call.cached_tokens.unwrap_or(0).saturating_add(call.cache_write_tokens.unwrap_or(0));
        Some(call.input_tokens?.saturating_sub(cache))
    };
    let answer = |call: &Outline| Some(call.output_tokens?.saturating_sub(call.reasoning_tokens.unwrap_or(0)));
    (one.input_tokens == other.input_tokens || uncached(one) == uncached(other))
        && (one.output_tokens == other.output_tokens || answer(one) == answer(other))
}

/// For each of `with_tokens` that is a model call inside a fuller record of itself, that record.
pub(crate) fn fuller_around(tree: &Tree, with_tokens: &[usize]) -> HashMap<usize, usize> {
    let step = |at: usize| &tree.nodes[at].step;
    let fuller = |(index, &at): (usize, &usize)| {
        let call = Some(step(at)).filter(|call| call.kind == StepKind::Model && call.span.is_some())?;
        let (before, after) = (with_tokens[..index].last(), with_tokens.get(index + 1));
        let holds_no_other = |up: &usize| {
            before.is_none_or(|other| other < up) && after.is_none_or(|other| *other >= tree.nodes[*up].end)
        };
        let around = std::iter::successors(tree.nodes[at].parent, |up| tree.nodes[*up].parent)
            .take_while(|up| holds_no_other(up) && matches!(step(*up).kind, StepKind::Model | StepKind::Other));
        let is_same = |outer: &Outline| {
            outer.kind == StepKind::Model
                && is_one_model(outer, call).unwrap_or(call.model.is_none())
                && has_same_tokens(outer, call)
        };
        let outer = around.filter(|up| is_same(step(*up))).max_by_key(|up| fullness(step(*up)))?;
        (fullness(step(outer)) > fullness(call)).then_some((at, outer))
    };
    with_tokens.iter().enumerate().filter_map(fuller).collect()
}

fn times(step: &Outline) -> Option<(i64, i64)> {
    Some((step.started_at?.micros(), step.ended_at?.micros()))
}

fn holds(outer: &Outline, inner: &Outline) -> bool {
    let both = times(outer).zip(times(inner));
    both.is_some_and(|(outer, inner)| outer.0 - SKEW_MICROS <= inner.0 && inner.1 <= outer.1 + SKEW_MICROS)
}

fn one_holds_the_other(one: &Outline, other: &Outline) -> bool {
    holds(one, other) || holds(other, one)
}

fn is_about_as_long(one: &Outline, other: &Outline) -> bool {
    times(one).zip(times(other)).is_some_and(|(one, other)| {
        let longer = (one.1 - one.0).max(other.1 - other.0);
        (one.0 - other.0).abs() + (one.1 - other.1).abs() <= OVERHEAD_MICROS.max(longer / 5)
    })
}

/// Of the steps whose tokens seem their own, those that only repeat model calls beside them. Each comes with the
/// steps that it sums up, which are none if it echoes one call from elsewhere.
pub(crate) fn summaries(tree: &Tree, with_tokens: &[usize]) -> Vec<(usize, Range<usize>)> {
    let step = |at: usize| &tree.nodes[at].step;
    let (mut before, mut of_calls) = (vec![[0_u128; 3]], HashSet::new());
    for &at in with_tokens {
        let ([input, output], is_call) = (tokens(step(at)).unwrap_or_default(), step(at).kind == StepKind::Model);
        let [all_input, all_output, calls] = before[before.len() - 1];
        before.push([all_input + u128::from(input), all_output + u128::from(output), calls + u128::from(is_call)]);
        of_calls.extend(is_call.then_some([input, output]));
    }
    let summary = |&at: &usize| {
        let (one, own) = (step(at), tokens(step(at)).filter(|_| step(at).span.is_some())?);
        let beside = tree.nodes[at].parent.map_or(0..tree.nodes.len(), |parent| parent..tree.nodes[parent].end);
        let [from, to] = [beside.start, beside.end].map(|edge| with_tokens.partition_point(|at| *at < edge));
        let [input, output, calls] = [0, 1, 2].map(|index| before[to][index] - before[from][index]);
        let is_half = [input, output] == own.map(|count| 2 * u128::from(count));
        let length = times(one).map(|(start, end)| end - start);
        let (is_instant, is_long) = (length.is_some_and(|micros| micros < 1000), length > Some(OVERHEAD_MICROS));
        let spans_all = || with_tokens[from..to].iter().all(|other| holds(one, step(*other)));
        let took_time = |other| times(step(other)).is_some_and(|(start, end)| end - start > SKEW_MICROS);
        let is_no_call = || is_instant && with_tokens[from..to].iter().all(|other| *other == at || took_time(*other));
        // Calls side by side are recorded alike, and a summary is not.
        let is_around_calls = || {
            spans_all()
                && with_tokens[from..to].iter().all(|other| *other == at || step(*other).name != one.name)
                && is_long
        };
        match one.kind {
            // A call may use as much as two others by chance.
            StepKind::Model if is_half && calls > 2 && (is_no_call() || is_around_calls()) => Some((at, beside)),
            StepKind::Other if is_half && calls > 0 => Some((at, beside)),
            StepKind::Agent if is_half && calls > 0 && (is_instant || spans_all()) => Some((at, beside)),
            StepKind::Other if of_calls.contains(&own) => Some((at, at..at)),
            _ => None,
        }
    };
    with_tokens.iter().filter_map(summary).collect()
}

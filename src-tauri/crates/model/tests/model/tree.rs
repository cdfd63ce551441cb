use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use watchdesk_model::tree::{Detached, Tree};
use watchdesk_model::{Outline, Timestamp};

fn step(id: impl ToString, parent: Option<impl ToString>, start: Option<i64>) -> Outline {
    Outline {
        id: id.to_string(),
        parent_id: parent.map(|parent| parent.to_string()),
        started_at: start.map(Timestamp::from_micros),
        ..Outline::default()
    }
}

fn shape(tree: &Tree) -> Vec<(&str, u32, Option<Detached>)> {
    tree.nodes.iter().map(|node| (node.step.id.as_str(), node.depth, node.detached)).collect()
}

#[test]
fn orphans_self_parents_and_cycles_are_shown_and_marked() {
    let tree = Tree::build(vec![
        step("b", Some("a"), Some(5)),
        step("a", Some("b"), Some(4)),
        step("self", Some("self"), Some(3)),
        step("lost", Some("never"), Some(2)),
        step("root", None::<&str>, Some(1)),
    ]);
    let (orphan, cycle) = (Some(Detached::Orphan), Some(Detached::Cycle));
    assert_eq!(
        shape(&tree),
        [("root", 0, None), ("lost", 0, orphan), ("self", 0, cycle), ("a", 0, cycle), ("b", 1, None)]
    );
}

#[test]
fn steps_without_times_keep_the_order_of_their_document() {
    let steps =
        ["s9", "s10", "s1"].iter().zip(0..).map(|(id, position)| Outline { position, ..step(id, None::<&str>, None) });
    assert_eq!(shape(&Tree::build(steps.collect())), [("s9", 0, None), ("s10", 0, None), ("s1", 0, None)]);
}

#[test]
fn a_very_deep_chain_does_not_overflow_the_stack() {
    let tree = Tree::build((0..200_000u32).map(|i| step(i, i.checked_sub(1), None)).collect());
    assert_eq!((tree.nodes[199_999].depth, tree.nodes[0].end), (199_999, 200_000));
}

fn any_steps() -> impl Strategy<Value = Vec<Outline>> {
    let links = prop::collection::vec((prop::option::of(0..40usize), prop::option::of(0..5i64)), 0..32);
    links.prop_map(|links| links.into_iter().enumerate().map(|(id, (parent, start))| step(id, parent, start)).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_step_appears_once_inside_its_parent(steps in any_steps()) {
        let tree = Tree::build(steps.clone());
        prop_assert_eq!(tree.steps().map(|step| &step.id).collect::<HashSet<_>>().len(), steps.len());
        prop_assert_eq!(tree.nodes.len(), steps.len());
        for (at, node) in tree.nodes.iter().enumerate() {
            match node.parent.map(|parent| (parent, &tree.nodes[parent])) {
                Some((index, parent)) => {
                    prop_assert!(index < at && node.end <= parent.end && node.depth == parent.depth + 1);
                    prop_assert_eq!(node.step.parent_id.as_ref(), Some(&parent.step.id));
                }
                None => prop_assert_eq!(node.detached.is_some(), node.step.parent_id.is_some()),
            }
        }
    }

    #[test]
    fn arrival_order_does_not_matter((steps, shuffled) in any_steps().prop_flat_map(|s| (Just(s.clone()), Just(s).prop_shuffle()))) {
        prop_assert_eq!(Tree::build(steps), Tree::build(shuffled));
    }

    #[test]
    fn innermost_steps_are_those_without_a_passing_descendant(steps in any_steps()) {
        let tree = Tree::build(steps);
        let timed = |at: usize| tree.nodes[at].step.started_at.is_some();
        let wanted: Vec<_> = (0..tree.nodes.len()).filter(|at| timed(*at) && !(at + 1..tree.nodes[*at].end).any(timed)).collect();
        let found: Vec<_> = tree.innermost(|step| step.started_at.is_some()).iter().map(|(at, _)| *at).collect();
        prop_assert_eq!(found, wanted);
    }
}

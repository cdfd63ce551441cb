use fastrand::Rng;
use watchdesk_model::attribute::Attribute;
use watchdesk_model::contrast::{Run, distinctions};

const SEEDS: u64 = 20;

/// One run of a made-up week.
#[derive(Clone, Default)]
struct Story {
    at: f64,
    agent: usize,
    user: u32,
    conversation: usize,
    /// Such as `meta.plan:pro`.
    terms: Vec<String>,
}

impl Story {
    fn has(&self, term: &str) -> bool {
        self.terms.iter().any(|own| own == term)
    }
}

/// 400 runs of 60 users, of whom some are much busier. 2.14 is out for the last third.
fn week(rng: &mut Rng) -> Vec<Story> {
    let mut runs = Vec::new();
    while runs.len() < 400 {
        let (at, user, conversation) = (rng.f64(), (rng.f64().powf(1.5) * 60.0) as u32, runs.len());
        let revision = if at > 0.66 { "2.14" } else { "2.13" };
        for _ in 0..rng.usize(1..3) {
            let terms = [
                format!("revision:{revision}"),
                format!("meta.build:b{revision}"),
                format!("user:u{user}"),
                format!("meta.plan:{}", ["enterprise", "pro", "free"][user as usize % 3]),
                format!("meta.tenant:t{}", user / 4),
                format!("meta.thread:{conversation}"),
                format!("meta.request:{}", runs.len()),
                format!("tool:{}", ["invoice", "search", "refund"][rng.usize(..3)]),
                format!("model:{}", ["large", "mini"][usize::from(rng.f64() < 0.25)]),
                format!("tag:{}", ["web", "mail", "phone"][rng.usize(..3)]),
                "environment:production".to_owned(),
            ];
            runs.push(Story { at, agent: 0, user, conversation, terms: terms.into() });
        }
    }
    runs
}

/// Those that say the same are joined by `=`. In alphabetical order.
fn found_since(since: f64, stories: &[Story], mut is_match: impl FnMut(&Story) -> bool, asked: &str) -> Vec<String> {
    let mut terms: Vec<_> = stories.iter().flat_map(|story| &story.terms).collect();
    terms.sort();
    terms.dedup();
    let attribute = |term: &&String| {
        let (field, value) = term.split_once(':').unwrap();
        Attribute { value: value.to_owned(), ..Attribute::none_in(field).unwrap() }
    };
    let run = |story: &Story| Run {
        is_match: is_match(story),
        is_earlier: story.at < since,
        weight: 1.0,
        agent: story.agent,
        user: Some(story.user as usize),
        conversation: Some(1000 + story.conversation),
        attributes: story.terms.iter().map(|term| terms.binary_search(&term).unwrap()).collect(),
    };
    let (attributes, runs): (Vec<_>, Vec<_>) =
        (terms.iter().map(attribute).collect(), stories.iter().map(run).collect());
    let found = distinctions(&attributes, &runs, |one| one.field_name() == asked).into_iter();
    let mut found: Vec<_> =
        found.map(|one| Vec::from_iter(one.attributes.iter().map(|at| &**terms[*at])).join("=")).collect();
    found.sort();
    found
}

fn found(stories: &[Story], is_match: impl FnMut(&Story) -> bool) -> Vec<String> {
    found_since(0.0, stories, is_match, "")
}

fn in_weeks(count: u64, check: impl Fn(&mut Rng, Vec<Story>, u64)) {
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let stories = week(&mut rng);
        check(&mut rng, stories, seed);
    }
}

/// A test with an error rate misses a weak cause now and then, so nine weeks in ten must give exactly this.
fn mostly(wanted: &[&str], find: impl Fn(&mut Rng, &[Story]) -> Vec<String>) {
    let in_week = |seed| {
        let mut rng = Rng::with_seed(seed);
        let stories = week(&mut rng);
        find(&mut rng, &stories)
    };
    let wrong: Vec<_> = (0..SEEDS).map(in_week).filter(|found| found != wanted).collect();
    assert!(wrong.len() as u64 <= SEEDS / 10, "{wrong:?}");
}

const RELEASE: &str = "revision:2.14=meta.build:b2.14";
const NOTHING: [&str; 0] = [];

#[test]
fn nothing_stands_out_of_a_random_subset() {
    in_weeks(40, |rng, stories, seed| {
        for rate in [0.01, 0.08, 0.4] {
            assert_eq!(found(&stories, |_| rng.f64() < rate), NOTHING, "{seed}, {rate}");
        }
    });
}

#[test]
fn a_release_that_breaks_a_tool_for_a_group_shows_all_three_and_nothing_else() {
    mostly(&["meta.plan:enterprise", RELEASE, "tool:invoice"], |rng, stories| {
        // Two weeks' runs, so that about thirty are broken.
        found(&[stories, &week(rng)].concat(), |run| {
            run.has("revision:2.14") && run.has("tool:invoice") && run.has("meta.plan:enterprise")
        })
    });
}

#[test]
fn two_separate_causes_both_show() {
    mostly(&["model:mini", "tool:refund"], |rng, stories| {
        found(stories, |run| (run.has("model:mini") || run.has("tool:refund")) && rng.f64() < 0.8)
    });
}

#[test]
fn a_small_group_shows_and_not_its_members() {
    mostly(&["meta.tenant:t5"], |rng, stories| found(stories, |run| run.has("meta.tenant:t5") && rng.f64() < 0.8));
}

#[test]
fn a_cause_of_seven_in_ten_shows() {
    mostly(&["model:mini"], |rng, stories| {
        found(stories, |run| rng.f64() < if run.has("model:mini") { 0.42 } else { 0.06 })
    });
}

#[test]
fn one_users_runs_say_nothing_about_their_plan_and_one_conversations_nothing_at_all() {
    in_weeks(SEEDS, |_, mut stories, seed| {
        assert_eq!(found(&stories, |run| run.user == 0), ["user:u0"], "{seed}");
        let retried = stories[0].clone();
        stories.extend(std::iter::repeat_n(retried.clone(), 30));
        assert_eq!(found(&stories, |run| run.conversation == retried.conversation), NOTHING, "{seed}");
    });
}

#[test]
fn an_account_that_all_share_hides_no_cause() {
    mostly(&[RELEASE], |rng, stories| {
        let shared: Vec<_> = stories.iter().map(|run| Story { user: 0, ..run.clone() }).collect();
        found(&shared, |run| run.has("revision:2.14") && rng.f64() < 0.2)
    });
}

#[test]
fn a_release_from_before_the_period_shows_only_if_the_matches_began_with_it() {
    mostly(&[RELEASE], |rng, stories| found_since(0.8, stories, |run| run.has("revision:2.14") && rng.f64() < 0.3, ""));
    in_weeks(SEEDS, |rng, stories, seed| {
        assert_eq!(found_since(0.8, &stories, |_| rng.f64() < 0.3, ""), NOTHING, "{seed}")
    });
}

#[test]
fn what_is_asked_for_is_left_out_with_what_says_the_same() {
    in_weeks(3, |_, stories, _| {
        assert_eq!(found_since(0.0, &stories, |run| run.has("revision:2.14"), "revision"), NOTHING)
    });
}

#[test]
fn what_is_peculiar_to_the_agent_with_most_matches_does_not_show() {
    in_weeks(SEEDS, |rng, mut stories, seed| {
        stories.iter_mut().for_each(|run| run.agent = usize::from(run.has("model:mini")));
        assert_eq!(found(&stories, |run| rng.f64() < [0.02, 0.5][run.agent]), NOTHING, "{seed}");
    });
}

#[test]
fn a_plan_with_more_matches_shows_though_every_user_has_some() {
    let mut rng = Rng::with_seed(1);
    let stories: Vec<_> = (0..8).flat_map(|_| week(&mut rng)).collect();
    let found = found(&stories, |run| rng.f64() < if run.has("meta.plan:pro") { 0.5 } else { 0.1 });
    assert_eq!(found, ["meta.plan:pro"]);
}

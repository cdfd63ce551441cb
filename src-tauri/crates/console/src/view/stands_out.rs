use serde::Serialize;
use ts_rs::TS;
use watchdesk_model::marked;

/// What sets a query's matches apart from the other runs of their agents.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct StandsOut {
    /// Both are zero if the query names only agents and times, which leaves nothing to compare with.
    pub runs: u64,
    pub others: u64,
    /// There are so many that the findings are estimated from a random sample.
    pub sampled: bool,
    /// Strongest first.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Finding {
    /// Such as `revision` or `meta.plan`.
    pub field: String,
    pub value: String,
    /// How many of the matches have it, and how many of the others.
    pub these: u64,
    pub others: u64,
    /// The same from 0 to 1.
    pub share: f64,
    pub others_share: f64,
    /// It began before the period, so the others include runs from before then.
    pub includes_earlier: bool,
    /// It is on the same runs as the last finding without this, whose field this is.
    pub same_as: Option<String>,
    /// Lists the matches that have it.
    pub query: String,
}

impl Finding {
    /// With each mask as its label, for JSON and the terminal.
    pub fn rendered(mut self) -> Self {
        let texts = [&mut self.field, &mut self.value, &mut self.query].into_iter().chain(&mut self.same_as);
        texts.for_each(|text| *text = marked::render(text).into_owned());
        self
    }

    fn name(&self) -> String {
        marked::render(&format!("{} {}", self.field, self.value)).into_owned()
    }
}

impl StandsOut {
    /// In plain text, with those that say the same in one.
    pub fn sentences(&self) -> Vec<String> {
        let sentence = |alike: &[Finding]| {
            let same: Vec<_> = alike[1..].iter().map(Finding::name).collect();
            let same = if same.is_empty() { String::new() } else { format!(" (also {})", same.join(", ")) };
            let (about, first) = (if self.sampled { "about " } else { "" }, &alike[0]);
            let (these, others) = (percent(first.share), percent(first.others_share));
            format!("{}{same}: {about}{these} % of these, {others} % of the others", first.name())
        };
        self.findings.chunk_by(|_, next| next.same_as.is_some()).map(sentence).collect()
    }
}

/// A rare value never reads as none, nor a near miss as all.
fn percent(share: f64) -> f64 {
    if share > 0.0 && share < 1.0 { (share * 100.0).round().clamp(1.0, 99.0) } else { share * 100.0 }
}

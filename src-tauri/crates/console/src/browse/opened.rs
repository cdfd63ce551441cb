//! A run that is being looked at, with what each page of its tree needs, worked out once.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use watchdesk_model::{ExecutionId, Status, Timestamp};
use watchdesk_store::{Reader, Run, Stored};

use super::folding::{Shape, Shown};
use crate::Result;
use crate::view::Folding;

type Visible = Arc<[Shown]>;

/// The trees that people are looking at, which scrolling asks for again and again.
pub struct OpenRuns(Cache<ExecutionId, Arc<Opened>, BySteps>);

/// Room for twenty small trees, or two of any size.
#[derive(Clone)]
struct BySteps;

impl Weighter<ExecutionId, Arc<Opened>> for BySteps {
    fn weight(&self, _: &ExecutionId, run: &Arc<Opened>) -> u64 {
        (run.tree.nodes.len() as u64 / 10_000).clamp(1, 10)
    }
}

impl Default for OpenRuns {
    fn default() -> Self {
        Self(Cache::with_weighter(20, 21, BySteps))
    }
}

impl OpenRuns {
    /// Those who ask for one run at once wait for the first to open it.
    pub fn get(&self, reader: &Reader, stored: Stored) -> Result<Arc<Opened>> {
        let open = || Ok(Arc::new(Opened::new(reader.open_run(reader.examined(stored.clone())?)?)));
        self.0.remove_if(&stored.summary.id, |run| run.stored != stored);
        let run = self.0.get_or_insert_with(&stored.summary.id, open)?;
        // Whoever opened it may have read at another moment.
        if run.stored == stored { Ok(run) } else { open() }
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}

pub struct Opened {
    run: Run,
    /// The ends of the waterfall.
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    /// The indexes of the failed nodes.
    failed: Vec<usize>,
    shape: OnceLock<Shape>,
    last_folding: Mutex<Option<(Folding, Visible)>>,
}

impl std::ops::Deref for Opened {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl Opened {
    fn new(run: Run) -> Self {
        let tree = &run.tree;
        let last = tree.steps().filter_map(|step| step.ended_at.max(step.started_at)).max();
        Self {
            start: tree.steps().filter_map(|step| step.started_at).min(),
            end: last.max(run.stored.summary.ended_at),
            failed: (0..tree.nodes.len()).filter(|i| tree.nodes[*i].step.status == Status::Failed).collect(),
            shape: OnceLock::new(),
            last_folding: Mutex::default(),
            run,
        }
    }

    pub fn has_failed_inside(&self, index: usize) -> bool {
        let next = self.failed.get(self.failed.partition_point(|at| *at <= index));
        next.is_some_and(|at| *at < self.tree.nodes[index].end)
    }

    /// Worked out when its trace is first drawn, since an export opens every run.
    pub(super) fn shape(&self, reader: &Reader) -> &Shape {
        // The steps of a run whose own fields are damaged can still be read.
        self.shape.get_or_init(|| Shape::of(&self.tree, &reader.own_fields(&self.stored).unwrap_or_default()))
    }

    pub(super) fn visible(&self, reader: &Reader, folding: &Folding) -> Visible {
        let mut last = self.last_folding.lock();
        last.take_if(|(known, _)| known != folding);
        last.get_or_insert_with(|| (folding.clone(), self.shape(reader).rows(&self.tree, folding).into())).1.clone()
    }
}

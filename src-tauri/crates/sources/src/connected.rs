//! Puts a source together from its platform's traits. What it is said to do follows from the same list.

use std::ops::Deref;
use std::sync::Arc;

use watchdesk_model::request::Verb;
use watchdesk_model::{Ability, SourceConfig};

use crate::http::Http;
use crate::{Cancel, Decide, Fetch, PreviewMapping, Resume, SourceError, Start};

/// A source that is ready for calls. Every source fetches, so it derefs to [`Fetch`].
pub struct Source {
    fetch: Arc<dyn Fetch>,
    decide: Option<Arc<dyn Decide>>,
    cancel: Option<Arc<dyn Cancel>>,
    start: Option<Arc<dyn Start>>,
    resume: Option<Arc<dyn Resume>>,
    preview: Option<Arc<dyn PreviewMapping>>,
}

impl Deref for Source {
    type Target = dyn Fetch;

    fn deref(&self) -> &Self::Target {
        &*self.fetch
    }
}

impl Source {
    pub fn as_decide(&self) -> Result<&dyn Decide, SourceError> {
        self.decide.as_deref().ok_or_else(|| lacks("takes no decisions"))
    }

    pub fn as_cancel(&self) -> Result<&dyn Cancel, SourceError> {
        self.cancel.as_deref().ok_or_else(|| lacks("cannot cancel a run"))
    }

    pub fn as_start(&self) -> Result<&dyn Start, SourceError> {
        self.start.as_deref().ok_or_else(|| lacks("cannot start a run"))
    }

    pub fn as_resume(&self) -> Result<&dyn Resume, SourceError> {
        self.resume.as_deref().ok_or_else(|| lacks("holds no starts"))
    }

    pub fn as_preview(&self) -> Result<&dyn PreviewMapping, SourceError> {
        self.preview.as_deref().ok_or_else(|| lacks("has no mapping to preview"))
    }
}

fn lacks(what: &str) -> SourceError {
    SourceError::settings(format!("This kind of source {what}."))
}

/// The traits that `P` has. Each method compiles only if `P` implements the trait, and adds the abilities that rest on it.
pub struct Traits<P> {
    abilities: Vec<Ability>,
    parts: Vec<fn(&mut Source, Arc<P>)>,
}

impl<P: Fetch + 'static> Traits<P> {
    pub fn fetch() -> Self {
        Self { abilities: vec![Ability::List], parts: Vec::new() }
    }

    /// Its runs come with their steps.
    pub fn with_steps(mut self) -> Self {
        self.abilities.push(Ability::Trace);
        self
    }

    pub fn decide(self, verbs: &[Verb]) -> Self
    where
        P: Decide,
    {
        let all = [(Verb::Answer, Ability::Answer), (Verb::Approve, Ability::Approve), (Verb::Edit, Ability::Edit)];
        let taken = all.into_iter().filter_map(|(verb, ability)| verbs.contains(&verb).then_some(ability));
        self.with(taken, |source, platform| source.decide = Some(platform))
    }

    pub fn cancel(self) -> Self
    where
        P: Cancel,
    {
        self.with([Ability::Cancel], |source, platform| source.cancel = Some(platform))
    }

    /// `options` are the abilities by which its starts go beyond an agent and its input.
    pub fn start(self, options: &[Ability]) -> Self
    where
        P: Start,
    {
        self.with([Ability::Run].into_iter().chain(options.iter().copied()), |source, platform| {
            source.start = Some(platform)
        })
    }

    pub fn resume(self) -> Self
    where
        P: Resume,
    {
        self.with([], |source, platform| source.resume = Some(platform))
    }

    pub fn preview(self) -> Self
    where
        P: PreviewMapping,
    {
        self.with([Ability::Preview], |source, platform| source.preview = Some(platform))
    }

    pub fn source(&self, platform: P) -> Source {
        let platform = Arc::new(platform);
        let mut source =
            Source { fetch: platform.clone(), decide: None, cancel: None, start: None, resume: None, preview: None };
        for add in &self.parts {
            add(&mut source, platform.clone());
        }
        source
    }

    pub(crate) fn connector(self, new: fn(Http, &SourceConfig) -> Result<P, SourceError>) -> Connector {
        let abilities = self.abilities.clone();
        Connector { abilities, connect: Box::new(move |http, config| Ok(self.source(new(http, config)?))) }
    }

    fn with(mut self, abilities: impl IntoIterator<Item = Ability>, part: fn(&mut Source, Arc<P>)) -> Self {
        self.abilities.extend(abilities);
        self.parts.push(part);
        self
    }
}

type Connect = dyn Fn(Http, &SourceConfig) -> Result<Source, SourceError>;

/// [`Traits`] without the platform's type, so that the registry can list it.
pub(crate) struct Connector {
    pub abilities: Vec<Ability>,
    pub connect: Box<Connect>,
}

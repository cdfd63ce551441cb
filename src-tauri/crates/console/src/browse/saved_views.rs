//! Saved views, and noticing their new matches.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use watchdesk_model::query::{Clock, Field, Query};
use watchdesk_model::{Role, SavedView, Timestamp};
use watchdesk_store::{KnownMatches, Reader, Store};

use crate::settings::app::display_clock;
use crate::view::Destination;
use crate::{App, Browse, Caller, Error, MaskingRules, Notice, Result};

const MOST_VIEWS: usize = 100;
const LONGEST_NAME: usize = 80;
const LOOK_EVERY: Duration = Duration::from_secs(5);
/// On a large database, looking takes no more than a twentieth of the time.
const REST: u32 = 20;

/// Queries with a name.
#[derive(Clone)]
pub struct SavedViews {
    pub(crate) store: Arc<Store>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) app: Arc<App>,
    pub(crate) browse: Arc<Browse>,
}

impl SavedViews {
    pub fn saved_views(&self) -> Result<Vec<SavedView>> {
        Ok(self.store.read(|reader| reader.saved_views())?)
    }

    /// Replaces the view of the same name, if there is one, and the one that `was` its name before.
    pub fn save_view(&self, by: &Caller, view: SavedView, was: Option<&str>) -> Result<()> {
        let names = names_in(Query::parse(&view.query, by.clock)?);
        let name = view.name.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) {
            return Err(Error::Invalid(format!("give the view a name of at most {LONGEST_NAME} characters")));
        }
        self.store.write(|writer| {
            if self.masking.without_protected(writer, &view.query, &names)? != view.query {
                let advice = "use Find by value, and save the list that it opens";
                return Err(Error::Invalid(format!(
                    "the query holds a protected value, which no search finds; {advice}"
                )));
            }
            let view = SavedView { name: self.masking.without_protected(writer, &name, &names)?, ..view };
            let mut views = writer.saved_views()?;
            let is_namesake = |other: &SavedView| other.name.to_lowercase() == view.name.to_lowercase();
            let replaced: Vec<_> =
                views.iter().filter(|other| Some(&*other.name) == was || is_namesake(other)).collect();
            replaced.iter().try_for_each(|other| may_change(writer, by, other))?;
            let own = by.name().filter(|_| by.is_remote()).map(str::to_owned);
            let owner = replaced.first().map_or(own, |other| other.owner.clone());
            views.retain(|other| Some(&*other.name) != was);
            // Nobody could see this clash coming.
            if view.name != name && views.iter().any(is_namesake) {
                return Err(Error::Invalid(format!("once masked, the name is that of the view \"{}\"", view.name)));
            }
            views.retain(|other| !is_namesake(other));
            if views.len() >= MOST_VIEWS {
                return Err(Error::Invalid(format!("at most {MOST_VIEWS} views can be saved; remove one first")));
            }
            views.push(SavedView { owner, ..view });
            views.sort_by_key(|view| view.name.to_lowercase());
            Ok(writer.set_saved_views(&views)?)
        })
    }

    pub fn remove_view(&self, by: &Caller, name: &str) -> Result<()> {
        self.store.write(|writer| {
            let (removed, kept): (Vec<_>, Vec<_>) =
                writer.saved_views()?.into_iter().partition(|view| view.name == name);
            removed.iter().try_for_each(|view| may_change(writer, by, view))?;
            Ok(writer.set_saved_views(&kept)?)
        })
    }

    pub(crate) fn mask_stored_views(&self) -> Result<()> {
        let clock = Clock { now: Timestamp::now(), zone: chrono_tz::UTC };
        self.store.write(|writer| {
            let before = writer.saved_views()?;
            let mut views = before.clone();
            for view in &mut views {
                let names = names_in(Query::parse(&view.query, clock).unwrap_or_default());
                view.name = self.masking.without_protected(writer, &view.name, &names)?;
                view.query = self.masking.without_protected(writer, &view.query, &names)?;
            }
            number_namesakes(&mut views);
            if views != before {
                writer.set_saved_views(&views)?;
                writer.note_remnants()?;
            }
            Ok(())
        })
    }

    pub(crate) fn notifying(&self) -> Result<Vec<SavedView>> {
        Ok(self.saved_views()?.into_iter().filter(|view| view.notify).collect())
    }

    /// `None` if masking has rewritten its query into none, which must not silence the others.
    pub(crate) fn matches(&self, view: &SavedView, known: &KnownMatches) -> Result<Option<Matches>> {
        let Ok(query) = self.browse.query(&view.query, display_clock(&self.app.preferences()?)) else {
            return Ok(None);
        };
        let all = self.store.read(|reader| reader.matching_keys(&query))?;
        Ok(Some(Matches { new: all.iter().copied().filter(|key| !known.contains(*key)).collect(), all }))
    }
}

/// The keys of a view's runs, in ascending order.
pub(crate) struct Matches {
    pub all: Vec<i64>,
    pub new: Vec<i64>,
}

/// A team sees all its views, and each is its owner's or an admin's to change.
fn may_change(reader: &Reader, by: &Caller, view: &SavedView) -> Result<()> {
    if !by.is_remote() || view.owner.as_deref() == by.name() || by.role(reader)? == Some(Role::Admin) {
        return Ok(());
    }
    let who = view.owner.as_ref().map_or("an admin".to_owned(), |owner| format!("{owner} or an admin"));
    Err(Error::Refused(format!("only {who} can change the view \"{}\"", view.name)))
}

/// The ids and names that a query asks for. Runs keep those, even where they read like a person's.
fn names_in(query: Query) -> Vec<String> {
    const FIELDS: [Field; 6] =
        [Field::Source, Field::Agent, Field::Type, Field::Tool, Field::Model, Field::Conversation];
    let named = query.terms.into_iter().filter(|term| term.field.is_some_and(|field| FIELDS.contains(&field)));
    named.flat_map(|term| term.values).collect()
}

/// A view is edited and removed by its name, and masking can give several the same.
fn number_namesakes(views: &mut [SavedView]) {
    let mut taken = HashSet::new();
    for view in views {
        let (name, mut number) = (view.name.clone(), 1);
        while !taken.insert(view.name.to_lowercase()) {
            number += 1;
            view.name = format!("{name} ({number})");
        }
    }
}

/// Remembers each notifying view's matches, so that a run counts as new also when it changes into one.
#[derive(Default)]
pub struct ViewWatch {
    matches: HashMap<SavedView, KnownMatches>,
    revision: u64,
    rest_until: Option<Instant>,
}

impl ViewWatch {
    /// The first look at a view only takes stock.
    pub fn due(&mut self, service: &SavedViews, now: Instant) -> Result<Vec<Notice>> {
        let began = Instant::now();
        let (mut views, revision) = (service.notifying()?, service.store.read(|reader| reader.revision())?);
        self.matches.retain(|view, _| views.contains(view));
        let may_look = revision != self.revision && self.rest_until.is_none_or(|until| until <= now);
        if may_look {
            self.revision = revision;
        } else {
            views.retain(|view| !self.matches.contains_key(view));
        }
        let mut notices = Vec::new();
        for view in views {
            let known = self.matches.get(&view).unwrap_or(&KnownMatches::ALL);
            let Some(Matches { all, new }) = service.matches(&view, known)? else { continue };
            self.matches.insert(view.clone(), KnownMatches::Keys(all));
            notices.extend((!new.is_empty()).then(|| notice(view, new.len())));
        }
        if may_look {
            self.rest_until = Some(now + LOOK_EVERY.max(began.elapsed() * REST));
        }
        Ok(notices)
    }
}

/// The name stands in the title, because a desktop reads the body as markup.
fn notice(view: SavedView, new: usize) -> Notice {
    let body = if new == 1 { "1 new match.".to_owned() } else { format!("{new} new matches.") };
    Notice { title: view.name.clone(), body, urgent: false, leads_to: Destination::View { view } }
}

//! Facet groups: the executions that agree in every field of the filter controls. There are few, so a filter is worked out
//! on them and not on each execution.

use rusqlite::params_from_iter;
use watchdesk_model::query::{Field, Term};
use watchdesk_model::{Status, Visibility, Word};

use crate::columns::Columns;
use crate::filter::Filter;
use crate::{Reader, Result, Writer};

pub const FACETS: [Field; 5] = [Field::Status, Field::Source, Field::Agent, Field::Type, Field::Visibility];

/// In plain text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FacetGroup {
    pub status: Status,
    pub degraded: bool,
    pub source: String,
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub visibility: Option<Visibility>,
}

impl FacetGroup {
    pub fn value(&self, field: Field) -> Option<&str> {
        match field {
            Field::Status => Some(self.status.as_str()),
            Field::Source => Some(&self.source),
            Field::Agent => self.agent.as_deref(),
            Field::Type => self.agent_type.as_deref(),
            Field::Visibility => self.visibility.map(Word::as_str),
            _ => None,
        }
    }
}

/// Where an execution is counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub facet_group: i64,
    pub sort_at: i64,
}

/// A facet group that is shut out by one field's choice at most.
pub(crate) struct Candidate {
    pub id: i64,
    pub facet_group: FacetGroup,
    pub fails: Option<Field>,
}

const FIELDS: &str = "status, source, agent, agent_type, visibility, degraded";

fn facet_group(row: &rusqlite::Row) -> rusqlite::Result<FacetGroup> {
    let visibility = row.parsed(4, Visibility::parse)?;
    Ok(FacetGroup {
        status: row.word(0)?,
        degraded: row.get(5)?,
        source: row.get(1)?,
        agent: row.get(2)?,
        agent_type: row.get(3)?,
        visibility,
    })
}

impl Reader<'_> {
    /// The ids of the facet groups that pass all of `terms`, which are on [`FACETS`].
    pub(crate) fn passing_facet_groups(&self, terms: &[&Term]) -> Result<Vec<i64>> {
        let mut filter = Filter::new(self);
        filter.require(terms)?;
        let sql = format!("SELECT id FROM cohorts e WHERE {}", filter.sql);
        self.all(&sql, params_from_iter(filter.params), |row| row.get(0))
    }

    /// Those that pass, and those that would with another choice in one field.
    pub(crate) fn candidate_facet_groups(&self, terms: &[&Term]) -> Result<Vec<Candidate>> {
        let mut filter = Filter::new(self);
        filter.require(&terms.iter().copied().filter(|term| term.negated).collect::<Vec<_>>())?;
        let mut fails = Vec::new();
        for field in FACETS {
            let chosen: Vec<_> = terms.iter().copied().filter(|term| term.chooses(field)).collect();
            fails.push(format!("({}) IS NOT TRUE", filter.condition(&chosen)?));
        }
        let sql = format!("SELECT {FIELDS}, id, {} FROM cohorts e WHERE {}", fails.join(", "), filter.sql);
        let candidates = self.all(&sql, params_from_iter(filter.params), |row| {
            let mut failing = Vec::new();
            for (column, field) in (7..).zip(FACETS) {
                failing.extend(row.get::<_, bool>(column)?.then_some(field));
            }
            let candidate =
                || Ok(Candidate { id: row.get(6)?, facet_group: facet_group(row)?, fails: failing.first().copied() });
            (failing.len() < 2).then(candidate).transpose()
        })?;
        Ok(candidates.into_iter().flatten().collect())
    }

    /// `None` until the execution has been summarised.
    pub(crate) fn place_of(&self, key: i64) -> Result<Option<Place>> {
        let sql = "SELECT cohort, sort_at FROM executions WHERE key = ?1 AND cohort NOT NULL";
        self.first(sql, [key], |row| Ok(Place { facet_group: row.get(0)?, sort_at: row.get(1)? }))
    }
}

impl Writer<'_> {
    /// Adds the facet group if it is new. [`Self::recount`] must follow.
    pub(crate) fn facet_group_id(&self, facet_group: &FacetGroup) -> Result<i64> {
        let [status, source, agent, agent_type, visibility] = FACETS.map(|field| facet_group.value(field));
        let values = (status, source, agent, agent_type, visibility, facet_group.degraded);
        let sql = "SELECT id FROM cohorts WHERE status = ?1 AND source = ?2 AND agent IS ?3 AND agent_type IS ?4
                       AND visibility IS ?5 AND degraded = ?6";
        if let Some(id) = self.first(sql, values, |row| row.get(0))? {
            return Ok(id);
        }
        self.run(&format!("INSERT INTO cohorts ({FIELDS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"), values)?;
        Ok(self.sql.last_insert_rowid())
    }

    /// Changes only this in a long run's row, whose other columns follow behind the writer.
    pub(crate) fn put_status(&self, key: i64, status: Status) -> Result<()> {
        let Some(before) = self.place_of(key)? else { return Ok(()) };
        let sql = format!("SELECT {FIELDS} FROM cohorts WHERE id = ?1");
        let Some(old) = self.first(&sql, [before.facet_group], facet_group)? else { return Ok(()) };
        let facet_group = self.facet_group_id(&FacetGroup { status, degraded: false, ..old })?;
        let sql = "UPDATE executions SET status = ?2, degraded = 0, cohort = ?3 WHERE key = ?1";
        self.run(sql, (key, status.as_str(), facet_group))?;
        // What is being worked out has the old one.
        self.restart_deriving(key)?;
        self.drop_block_of(key)?;
        self.recount(key, Some(before), Some(Place { facet_group, ..before }))
    }

    /// Every change to an execution's facet group or time, and its removal, comes through here.
    pub(crate) fn recount(&self, key: i64, from: Option<Place>, to: Option<Place>) -> Result<()> {
        if from == to {
            return Ok(());
        }
        if let Some(place) = to {
            let sql = "UPDATE cohorts SET executions = executions + 1,
                           last_seen_at = max(last_seen_at, (SELECT first_seen_at FROM executions WHERE key = ?2))
                       WHERE id = ?1";
            self.run(sql, (place.facet_group, key))?;
            self.add_to_rollup(place, 1)?;
        }
        if let Some(place) = from {
            self.run("UPDATE cohorts SET executions = executions - 1 WHERE id = ?1", [place.facet_group])?;
            // An agent's name may be what was masked or erased.
            self.run("DELETE FROM cohorts WHERE id = ?1 AND executions = 0", [place.facet_group])?;
            self.add_to_rollup(place, -1)?;
        }
        Ok(())
    }
}

//! The roll-up: how many executions each facet group has in each quarter of an hour.
//!
//! A row for each count would be nearly a row for each execution, and reading a million rows takes too long. So one
//! row packs the counts of 256 neighbouring facet groups: each is its id's low byte and a little-endian `u32`, in id order.

use std::collections::HashMap;
use std::ops::Range;

use crate::facet_groups::Place;
use crate::{Reader, Result, Writer};

/// In microseconds. Every time zone's offset is a multiple of it.
pub const QUARTER: i64 = 15 * 60_000_000;
const ENTRY: usize = 5;
/// A row's id is its quarter, and below that its facet groups' ids without their low byte.
const FACET_GROUP_BITS: u32 = 28;

fn row_of(place: Place) -> i64 {
    (place.sort_at.div_euclid(QUARTER) << FACET_GROUP_BITS) | (place.facet_group >> 8)
}

fn entries(packed: &[u8]) -> impl Iterator<Item = (u8, u32)> {
    packed.as_chunks::<ENTRY>().0.iter().map(|[low, count @ ..]| (*low, u32::from_le_bytes(*count)))
}

fn add(packed: &mut Vec<u8>, facet_group: i64, change: i32) {
    let low = facet_group as u8;
    let at = packed.as_chunks::<ENTRY>().0.partition_point(|entry| entry[0] < low) * ENTRY;
    let old = entries(&packed[at..]).next().filter(|(found, _)| *found == low).map(|(_, count)| count);
    let count = old.unwrap_or(0).saturating_add_signed(change);
    let entry = [low].into_iter().chain(count.to_le_bytes()).filter(|_| count > 0);
    packed.splice(at..at + old.map_or(0, |_| ENTRY), entry);
}

impl Reader<'_> {
    /// Calls `each` with a quarter's start, a facet group and its count, leaving out the executions in `except`.
    pub(crate) fn each_rollup(
        &self,
        quarters: Range<i64>,
        except: &[Place],
        mut each: impl FnMut(i64, i64, u32),
    ) -> Result<()> {
        let mut left_out: HashMap<_, Vec<_>> = HashMap::new();
        except.iter().for_each(|place| left_out.entry(row_of(*place)).or_default().push(place.facet_group));
        let range = (quarters.start << FACET_GROUP_BITS, quarters.end << FACET_GROUP_BITS);
        self.each("SELECT id, counts FROM tallies WHERE id >= ?1 AND id < ?2", range, |row| {
            let (id, mut packed) = (row.get::<_, i64>(0)?, std::borrow::Cow::from(row.get_ref(1)?.as_blob()?));
            left_out.get(&id).into_iter().flatten().for_each(|facet_group| add(packed.to_mut(), *facet_group, -1));
            let (start, high) = ((id >> FACET_GROUP_BITS) * QUARTER, (id & ((1 << FACET_GROUP_BITS) - 1)) << 8);
            entries(&packed).for_each(|(low, count)| each(start, high | i64::from(low), count));
            Ok(())
        })
    }
}

impl Writer<'_> {
    pub(crate) fn add_to_rollup(&self, place: Place, change: i32) -> Result<()> {
        let id = row_of(place);
        let mut packed =
            self.first("SELECT counts FROM tallies WHERE id = ?1", [id], |row| row.get(0))?.unwrap_or_default();
        add(&mut packed, place.facet_group, change);
        if packed.is_empty() {
            self.run("DELETE FROM tallies WHERE id = ?1", [id]).map(drop)
        } else {
            self.run("INSERT OR REPLACE INTO tallies VALUES (?1, ?2)", (id, packed)).map(drop)
        }
    }
}

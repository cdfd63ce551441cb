//! Shares out the disk. What only adds data stops early, so that deciding, changing settings and removing go on.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::reserve::{self, Disk, Loan, length};
use crate::{Error, Failure, Reader, Result, Store, StoreFault, Writer, with_ending};

/// The warning comes at this many times the space at which ingest stops.
const WARNING: i64 = 3;
const WAIT_FOR_READERS: Duration = Duration::from_millis(50);
/// How long a write may be held up by giving free pages back.
const RELEASE_FOR: Duration = Duration::from_millis(100);
pub(crate) const PAGE_BYTES: u64 = 4096;
pub(crate) const LARGEST_STEP: u64 = 500;
const SMALLEST_STEP: u64 = 16;

/// How much more may be stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Room {
    Enough,
    /// Ingest stops after about this many bytes.
    Low(u64),
    Out,
}

/// What stops before the disk is full.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Arriving runs, and the work that follows them.
    Bulk,
    /// A new request for a person. It may use half of the reserve, which leaves the other half for deciding.
    Request,
}

/// In bytes.
struct Space {
    /// On the disk, once the reserve is whole. Below zero if it cannot be.
    spare: i64,
    floor: i64,
    /// Free pages inside the file.
    free: i64,
    log: i64,
    /// What the reserve should hold, and how much of that is not owed to the file.
    reserve: i64,
    for_writes: i64,
}

fn signed(bytes: u64) -> i64 {
    // Far beyond any disk, and safe to add up.
    bytes.min(1 << 60).cast_signed()
}

impl Space {
    fn allows(&self, need: Need) -> bool {
        match need {
            // Free pages are no help to the log.
            Need::Bulk => self.spare + self.free >= self.floor && self.spare >= self.floor.min(self.for_writes) / 2,
            Need::Request => self.spare + self.for_writes / 2 >= 0,
        }
    }

    /// Whether it is too large to be copied into the file with room to spare.
    fn log_is_in_the_way(&self) -> bool {
        self.log > 0 && self.spare < self.floor + 2 * self.log
    }

    fn is_low(&self) -> bool {
        self.spare < self.floor * WARNING
    }
}

impl Reader<'_> {
    /// `None` if the file system does not say. In a transaction, its own pages count already.
    fn space(&self, database: &Path) -> Result<Option<Space>> {
        let Some(disk) = Disk::of(database) else { return Ok(None) };
        let (file, used) = (self.file_bytes()?, self.used_bytes()?);
        let owed = file.saturating_sub(length(database));
        let wanted = signed(reserve::wanted(file, owed));
        Ok(Some(Space {
            spare: signed(disk.available) + signed(length(&reserve::beside(database))) - wanted,
            floor: signed(disk.floor()),
            free: signed(file - used),
            log: signed(length(&with_ending(database, "-wal"))),
            reserve: wanted,
            for_writes: wanted - signed(owed),
        }))
    }

    /// The bytes that removing has to work with: all that is free, and the reserve.
    pub fn working_room(&self) -> Result<u64> {
        let space = self.sql.path().map(|path| self.space(Path::new(path))).transpose()?.flatten();
        Ok(space.map_or(u64::MAX, |space| (space.spare + space.for_writes).max(0).unsigned_abs()))
    }

    /// How many pages one transaction of a long chore should take on. Each costs a few more in the log.
    pub fn step_pages(&self) -> Result<u64> {
        Ok((self.working_room()? / PAGE_BYTES / 8).clamp(SMALLEST_STEP, LARGEST_STEP))
    }
}

impl Writer<'_> {
    /// Whether this transaction leaves the reserve alone. Rewritten pages and the index's merges show only in the
    /// log, and a committed log that fills the disk can never be emptied.
    fn log_fits(&self, database: &Path) -> Result<bool> {
        // A savepoint makes the index write the terms that it would keep in memory until the commit.
        self.sql.execute_batch("SAVEPOINT measuring; RELEASE measuring")?;
        match self.sql.cache_flush().map_err(Error::from) {
            Err(Error::DiskFull) => Ok(false),
            flushed => flushed.and_then(|()| Ok(self.space(database)?.is_none_or(|space| space.spare >= 0))),
        }
    }
}

impl Store {
    fn space(&self) -> Result<Option<Space>> {
        self.read(|reader| reader.space(&self.path))
    }

    pub fn room(&self) -> Result<Room> {
        let Some(Space { spare, floor, free, log, .. }) = self.space()? else { return Ok(Room::Enough) };
        Ok(match spare + free - floor {
            left if left < 0 => Room::Out,
            left if left + log < floor * (WARNING - 1) => Room::Low((left + log).unsigned_abs()),
            _ => Room::Enough,
        })
    }

    /// Fails with [`Error::NoRoom`] if the disk is too full for this.
    pub fn require_room(&self, need: Need) -> Result<()> {
        let is_allowed = || Ok::<_, Error>(self.space()?.is_none_or(|space| space.allows(need)));
        if !is_allowed()? {
            self.make_room();
            if !is_allowed()? {
                return Err(Error::NoRoom);
            }
        }
        Ok(())
    }

    /// [`Self::write`] for what can wait until there is room. It never draws on the reserve.
    pub fn write_bulk<T, E: Failure>(
        &self,
        work: impl FnOnce(&Writer) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.require_room(Need::Bulk)?;
        let outcome = self.commit(|writer| {
            let before = writer.used_bytes()?;
            let value = work(writer)?;
            writer.close_packs()?;
            // The new pages go into the log first, and so need their space twice.
            let grown = signed(writer.used_bytes()?.saturating_sub(before));
            match writer.space(&self.path)? {
                Some(space) if space.spare + space.free - grown < space.floor / 2 => Err(E::from(Error::NoRoom)),
                Some(space) if space.is_low() && !writer.log_fits(&self.path)? => Err(E::from(Error::NoRoom)),
                _ => Ok(value),
            }
        });
        self.keep_reserve();
        outcome
    }

    /// Does `work` with the reserve's space, if the disk has little else.
    pub(crate) fn with_reserve<T>(&self, work: impl FnOnce() -> T) -> T {
        let loan = self.borrow();
        let outcome = work();
        if loan.as_ref().is_some_and(Loan::is_drawn) {
            self.truncate_log_within(WAIT_FOR_READERS).ok();
        }
        drop(loan);
        self.keep_reserve();
        outcome
    }

    fn borrow(&self) -> Option<Loan> {
        Loan::take(&self.path, self.store_fault() == Some(StoreFault::Full))
    }

    /// Empties the log if the disk is short, and brings the reserve to its size. What fails is tried after the next write.
    pub fn keep_reserve(&self) {
        let look = || self.space().ok().flatten();
        let mut space = look();
        if space.as_ref().is_some_and(Space::log_is_in_the_way) {
            let _loan = self.borrow();
            self.truncate_log_within(WAIT_FOR_READERS).ok();
            space = look();
        }
        if let Some(space) = space {
            self.reserve.resize(space.reserve.unsigned_abs());
        }
    }

    /// For a chore, which would otherwise fill a short disk with its log while a slow reader keeps that from being emptied.
    pub fn wait_for_log(&self) -> Result<()> {
        if self.space()?.as_ref().is_some_and(Space::log_is_in_the_way) {
            self.truncate_log().ok();
        }
        Ok(())
    }

    /// Whether the disk is short, and the file has free pages that it could give back.
    pub fn should_release_pages(&self) -> Result<bool> {
        Ok(self.space()?.is_some_and(|space| space.is_low()) && self.read(|reader| reader.has_free_pages())?)
    }

    /// If the disk is short, gives it some of the space that the log and the free pages take.
    pub fn make_room(&self) {
        self.keep_reserve();
        let began = Instant::now();
        while began.elapsed() < RELEASE_FOR && self.should_release_pages().unwrap_or(false) {
            if self.write(|writer| writer.release_pages()).is_err() {
                break;
            }
        }
    }
}

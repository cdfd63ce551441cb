-- For each tool, its calls, failures and durations as JSON.
ALTER TABLE executions ADD COLUMN tools TEXT;
ALTER TABLE cohorts ADD COLUMN degraded INTEGER NOT NULL DEFAULT 0;

-- Packed copies of what the overview and the breakdowns read, as blocks/mod.rs describes. Any row may be missing.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY,
    version TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;

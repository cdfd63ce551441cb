CREATE TABLE accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL, -- it can only take rights away: what a person may reveal depends on the keys in `holder`
    created_at INTEGER NOT NULL,
    holder TEXT NOT NULL,
    -- Attempts since the last right passphrase, and when the latest was made.
    failures INTEGER NOT NULL,
    failed_at INTEGER
) STRICT;

-- Each hash covers the entry and the hash before it. `meta` holds the last one, so that a cut-off end shows.
CREATE TABLE audit (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT,
    execution_id TEXT,
    value_id TEXT,
    detail TEXT,
    hash TEXT NOT NULL
) STRICT;

-- Who revealed what in one execution.
CREATE INDEX audit_by_execution ON audit (execution_id) WHERE execution_id IS NOT NULL;
-- The filter by person, and its choices.
CREATE INDEX audit_by_actor ON audit (actor COLLATE NOCASE);

CREATE TRIGGER audit_is_not_changed BEFORE UPDATE ON audit BEGIN SELECT raise(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT raise(ABORT, 'the audit log is append-only'); END;

-- Executions that sync, push and import must not bring back.
CREATE TABLE erased (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Fetched runs that retention removed. Sync leaves them out until they change.
CREATE TABLE pruned (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL COLLATE NOCASE,
    updated_at INTEGER
) STRICT, WITHOUT ROWID;

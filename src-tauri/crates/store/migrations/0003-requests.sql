-- Moves whenever a request changes.
INSERT INTO meta VALUES ('requests_revision', 0);

-- Questions and approvals, open and settled. A request's own sealed values are stored under minus its key.
CREATE TABLE requests (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL,
    digest TEXT NOT NULL, -- a keyed hash of the content in clear
    execution_id TEXT,
    source TEXT COLLATE NOCASE, -- only for a fetched request that belongs to no run
    execution_ref TEXT, -- the source's id that a pushed request gave, whose execution may come later
    state TEXT NOT NULL DEFAULT 'open',
    note TEXT,
    replaced_by TEXT,
    asked_at INTEGER NOT NULL,
    expires_at INTEGER,
    settled_at INTEGER,
    sent INTEGER NOT NULL DEFAULT 0, -- a decision may have left, so only a person may open it again
    decision_id TEXT,
    decided_by TEXT,
    decided_at INTEGER,
    verbs TEXT NOT NULL DEFAULT '[]',
    agent TEXT,
    -- Derived from `ask`, for lists.
    kind TEXT NOT NULL DEFAULT 'question',
    title TEXT NOT NULL DEFAULT '',
    risk TEXT,
    answerable INTEGER NOT NULL DEFAULT 0,
    refusable INTEGER NOT NULL DEFAULT 0,
    at_most_s INTEGER, -- set where `expires_at` is counted from first sight
    -- Compressed JSON. An erased pushed request keeps its row without these, so that its id stays used up.
    decision BLOB,
    ask BLOB
) STRICT;

-- The inbox, and the sweep.
CREATE INDEX requests_unsettled ON requests (state, expires_at) WHERE settled_at IS NULL;
-- The history.
CREATE INDEX requests_settled ON requests (settled_at, key) WHERE settled_at IS NOT NULL;
-- An execution's requests.
CREATE INDEX requests_by_execution ON requests (execution_id) WHERE execution_id IS NOT NULL;
-- A source's own requests.
CREATE INDEX requests_by_source ON requests (source, settled_at) WHERE source IS NOT NULL;
-- Pushed requests that wait for their execution to arrive.
CREATE INDEX requests_unlinked ON requests (execution_ref) WHERE execution_id IS NULL AND execution_ref IS NOT NULL;

-- Times are microseconds since 1970. Text from a source is marked text unless a comment says "plain".

CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value ANY NOT NULL
) STRICT, WITHOUT ROWID;

-- Moves whenever a list could look different.
INSERT INTO meta VALUES ('revision', 0);

CREATE TABLE sources (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    config TEXT NOT NULL, -- JSON, and never a token
    has_token INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    wakes INTEGER NOT NULL,
    horizon INTEGER NOT NULL,
    state TEXT NOT NULL -- JSON
) STRICT;

-- Executions up to last_key under this name were fetched, so a new source of the name may take them over.
CREATE TABLE removed_sources (
    name TEXT PRIMARY KEY,
    last_key INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- One narrow row per execution, derived from its parts.
CREATE TABLE executions (
    key INTEGER PRIMARY KEY AUTOINCREMENT, -- in order of arrival, and never used again
    id TEXT NOT NULL UNIQUE,
    version INTEGER NOT NULL DEFAULT 0,
    first_seen_at INTEGER NOT NULL,
    sort_at INTEGER NOT NULL, -- started_at, or else first_seen_at
    cohort INTEGER,
    given_source TEXT, -- for a trace: the name that overrides its service name
    external_id TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL DEFAULT 'unknown',
    started_at INTEGER,
    ended_at INTEGER,
    updated_at INTEGER,
    incomplete_at INTEGER, -- when a trace without a root stops counting as running
    -- Plain, because filters compare them.
    source TEXT NOT NULL DEFAULT '' COLLATE NOCASE,
    agent TEXT COLLATE NOCASE,
    agent_type TEXT COLLATE NOCASE,
    trigger TEXT COLLATE NOCASE,
    environment TEXT COLLATE NOCASE,
    revision TEXT COLLATE NOCASE,
    target TEXT COLLATE NOCASE,
    automation TEXT COLLATE NOCASE,
    run_type TEXT COLLATE NOCASE,
    conversation TEXT, -- with whole fingerprints, so that a protected id groups by value
    -- Set only where the marked form differs from the plain one.
    marked_agent TEXT,
    marked_agent_type TEXT,
    marked_conversation TEXT,
    -- The source's ids. A run that is its own root has none.
    parent TEXT,
    root TEXT,
    headless INTEGER,
    visibility TEXT,
    model TEXT COLLATE NOCASE,
    duration_ms INTEGER,
    step_count INTEGER NOT NULL DEFAULT 0,
    model_calls INTEGER NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cached_tokens INTEGER,
    tokens INTEGER,
    cost REAL,
    warning_count INTEGER NOT NULL DEFAULT 0,
    error_count INTEGER NOT NULL DEFAULT 0,
    has_protected INTEGER NOT NULL DEFAULT 0,
    has_step_error INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    used TEXT, -- its steps' tools, models and risks, each once, for the filters on them
    subject TEXT
) STRICT;

-- The list in time order. The other sorts read it too, as it is much narrower than the table.
CREATE INDEX executions_by_time ON executions (sort_at, id, cohort, duration_ms, tokens, cost);
-- The list under the filter controls, and a source's executions.
CREATE INDEX executions_by_cohort ON executions (cohort, sort_at, id);
-- `show` by the source's id, and lineage links.
CREATE INDEX executions_by_external_id ON executions (external_id);
-- `conversation:`, and a conversation's executions in time order.
CREATE INDEX executions_by_conversation ON executions (conversation, source, sort_at, id) WHERE conversation IS NOT NULL;
-- The runs below one in its lineage.
CREATE INDEX executions_by_parent ON executions (parent, source) WHERE parent IS NOT NULL;
CREATE INDEX executions_by_root ON executions (root, source) WHERE root IS NOT NULL;
-- The sweep that turns quiet traces from running to incomplete.
CREATE INDEX executions_going_quiet ON executions (incomplete_at) WHERE incomplete_at IS NOT NULL;

-- Each combination of the filter controls' fields that some execution has.
CREATE TABLE cohorts (
    id INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    source TEXT NOT NULL COLLATE NOCASE,
    agent TEXT COLLATE NOCASE,
    agent_type TEXT COLLATE NOCASE,
    visibility TEXT,
    executions INTEGER NOT NULL DEFAULT 0,
    last_seen_at INTEGER NOT NULL DEFAULT 0
) STRICT;

-- An arriving execution's cohort, and a source's cohorts.
CREATE INDEX cohorts_by_fields ON cohorts (source, status, agent, agent_type, visibility);

-- The cohorts' sizes in each quarter of an hour, packed as tallies.rs describes.
CREATE TABLE tallies (
    id INTEGER PRIMARY KEY,
    counts BLOB NOT NULL
) STRICT;

-- Executions whose row is yet to be derived from steps that have arrived.
CREATE TABLE unsummarised (execution INTEGER PRIMARY KEY) STRICT;

-- Payloads. A part's id is the execution's key times 2^21 plus a slot: 0 for the execution's own fields, then one per
-- step, and from 2^20 one per passage. So an execution's parts lie together, and a search hit names its execution without
-- a join. A row is a compressed pack of the parts from its id up to the next row's.
CREATE TABLE parts (
    id INTEGER PRIMARY KEY,
    body BLOB NOT NULL
) STRICT;

-- The parts that large steps are cut into, which the steps of one execution share.
CREATE TABLE passages (
    part INTEGER PRIMARY KEY,
    digest BLOB NOT NULL, -- of its JSON as stored
    users INTEGER NOT NULL
) STRICT;

-- Whether an execution has a passage already.
CREATE INDEX passages_by_digest ON passages (part >> 21, digest);

-- A step without its payloads: what the tree, the totals and the step filters need.
CREATE TABLE steps (
    part INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    parent_id TEXT,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL COLLATE NOCASE,
    status TEXT NOT NULL,
    started_at INTEGER,
    ended_at INTEGER,
    model TEXT COLLATE NOCASE,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cached_tokens INTEGER,
    cost REAL,
    risk TEXT,
    error TEXT,
    has_input INTEGER NOT NULL,
    has_output INTEGER NOT NULL,
    raw INTEGER NOT NULL,
    pseudonymized INTEGER NOT NULL,
    forbidden INTEGER NOT NULL,
    -- What a span says about its run. `paused` is null for a step that is no span.
    paused INTEGER,
    service TEXT,
    environment TEXT,
    revision TEXT,
    agent TEXT,
    conversation TEXT,
    -- Of the snapshot that it came in, so that an older snapshot cannot replace it.
    snapshot_at INTEGER,
    snapshot_finished INTEGER NOT NULL,
    child TEXT -- the source's id of the run that it started
) STRICT;

-- The way up from a run that names no parent.
CREATE INDEX steps_by_child ON steps (child) WHERE child IS NOT NULL;

-- A long run's step by its id. The first steps of a run are scanned instead, so most runs cost nothing here.
CREATE INDEX steps_by_id ON steps (part >> 21, id) WHERE part & 2097151 > 64;

-- Terms by part, numbered as search.rs describes. Without positions the index is a quarter of the size; phrases are checked against the part.
CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', columnsize = 0, detail = none, tokenize = 'ascii');
-- Text that is masked after it was indexed must leave the file at once.
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
-- A whole batch becomes one segment, which leaves less to merge.
INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);

-- Parts that the index does not hold yet. The stamp changes with the part, so that terms read before that are dropped.
CREATE TABLE unindexed (
    part INTEGER PRIMARY KEY,
    stamp INTEGER NOT NULL
) STRICT;

CREATE TABLE data_keys (
    id INTEGER PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;

-- Each distinct protected value of an execution, encrypted. Marks refer to it by its variant.
CREATE TABLE sealed_values (
    execution INTEGER NOT NULL,
    variant TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    class TEXT NOT NULL,
    kind TEXT NOT NULL,
    copy_length INTEGER, -- set if later steps are searched for its copies
    data_key INTEGER NOT NULL,
    ciphertext BLOB NOT NULL,
    PRIMARY KEY (execution, variant)
) STRICT, WITHOUT ROWID;

-- `fingerprint:`
CREATE INDEX sealed_values_by_fingerprint ON sealed_values (fingerprint);

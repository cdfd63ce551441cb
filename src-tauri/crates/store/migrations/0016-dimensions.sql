ALTER TABLE executions ADD COLUMN user_id TEXT;
ALTER TABLE executions ADD COLUMN tags TEXT; -- JSON
ALTER TABLE executions ADD COLUMN failed_tool_calls INTEGER NOT NULL DEFAULT 0;

-- What a span says about its run: user, tags, metadata and scores. A span that says nothing has no row.
CREATE TABLE span_abouts (
    part INTEGER PRIMARY KEY,
    about TEXT NOT NULL -- JSON
) STRICT;

-- Each user, tag, value of a metadata key and label of a score that some execution has. Plain, with whole fingerprints.
CREATE TABLE dimensions (
    id INTEGER PRIMARY KEY,
    field TEXT NOT NULL,
    -- As filters compare them. A user and a tag have an empty key, and a score without a label an empty value.
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    -- As they were first written.
    shown_key TEXT NOT NULL,
    shown_value TEXT NOT NULL
) STRICT;

-- `user:`, `tag:`, `meta.KEY:` and `score.NAME:`, and all the values of one of them.
CREATE UNIQUE INDEX dimensions_by_value ON dimensions (field, key, value);

-- The executions of each dimension lie together.
CREATE TABLE execution_dimensions (
    dimension INTEGER NOT NULL,
    execution INTEGER NOT NULL,
    repeat INTEGER NOT NULL, -- from 0: a run may have several scores of one name
    number REAL, -- of a score, or of metadata that is one
    PRIMARY KEY (dimension, execution, repeat)
) STRICT, WITHOUT ROWID;

-- An execution's dimensions, when its row is derived again or removed.
CREATE INDEX execution_dimensions_by_execution ON execution_dimensions (execution, number);

ALTER TABLE executions ADD COLUMN degraded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE executions ADD COLUMN loops INTEGER NOT NULL DEFAULT 0;
-- JSON: checksums of a tool call's arguments and result, or those of the results that a model call was given.
ALTER TABLE steps ADD COLUMN tool_uses TEXT;

-- Each cause that some execution has. Plain text that all its runs share, and that goes with the last of them.
CREATE TABLE problems (
    id INTEGER PRIMARY KEY, -- a hash of the other columns
    kind TEXT NOT NULL,
    tool TEXT,
    pattern TEXT NOT NULL
) STRICT;

-- A problem's runs in time order, with all that is added up of them. `sort_at`, `key` and `cohort` are the execution's.
CREATE TABLE problem_runs (
    problem INTEGER NOT NULL,
    sort_at INTEGER NOT NULL,
    key INTEGER NOT NULL,
    cohort INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    user INTEGER, -- a hash
    caused_by INTEGER, -- another problem of the run
    wasted REAL,
    wasted_estimated INTEGER NOT NULL,
    wasted_partial INTEGER NOT NULL,
    step TEXT,
    PRIMARY KEY (problem, sort_at, key)
) STRICT, WITHOUT ROWID;

-- An execution's problems, when its row is derived again or removed.
CREATE INDEX problem_runs_by_execution ON problem_runs (key);

-- A person's last word on a problem. It outlives the problem's runs, so that an ignored one stays ignored.
CREATE TABLE problem_verdicts (
    problem INTEGER PRIMARY KEY,
    state TEXT NOT NULL, -- resolved or ignored
    at INTEGER NOT NULL,
    through INTEGER NOT NULL, -- a run that began after this brings a resolved problem back
    author TEXT NOT NULL,
    note TEXT NOT NULL
) STRICT;

-- The problems that a notification has told of since they were new, or last resolved.
CREATE TABLE notified_problems (problem INTEGER PRIMARY KEY) STRICT;

-- What went wrong in the runs up to this one is no news.
INSERT INTO meta SELECT 'last_before_problems', coalesce(max(key), 0) FROM executions;

-- The latest runs that were started from here. What was sent and what came back is only in their executions.
CREATE TABLE starts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL,
    source TEXT NOT NULL,
    agent TEXT NOT NULL, -- plain, with labels for masks, as is the note
    target TEXT,
    started_by TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    execution_id TEXT,
    note TEXT,
    turn TEXT NOT NULL, -- a keyed hash of the source and the agent, which take one start at a time
    origin TEXT NOT NULL, -- the only place that its resume token may go to
    ticket TEXT -- names a hold at the source, and is no secret
) STRICT;

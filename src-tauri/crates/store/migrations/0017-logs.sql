-- Spans that arrive for such a run are joined with its stored steps.
ALTER TABLE executions ADD COLUMN has_logs INTEGER NOT NULL DEFAULT 0;

-- Which run each prompt to a coding agent is. It holds only hashes, trace ids and times.
CREATE TABLE turns (
    conversation TEXT NOT NULL,
    run TEXT NOT NULL, -- the trace id under which it is stored
    execution TEXT NOT NULL,
    trace TEXT, -- the agent's own
    prompt TEXT,
    prompted_at INTEGER,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    PRIMARY KEY (conversation, run)
) STRICT, WITHOUT ROWID;

-- The run of spans that name no conversation.
CREATE INDEX turns_by_trace ON turns (trace) WHERE trace IS NOT NULL;
-- Pruning.
CREATE INDEX turns_by_execution ON turns (execution);

-- The pruned runs whose terms the index may still have, oldest first. Erasing a copy of one must compact the index.
CREATE TABLE uncompacted_runs (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL -- a hash of its id at its source
) STRICT;

-- Log records whose span has not come.
CREATE TABLE waiting_logs (
    id INTEGER PRIMARY KEY, -- the bytes of all records up to and with this one
    run TEXT NOT NULL,
    awaited TEXT NOT NULL,
    arrived_at INTEGER NOT NULL,
    record BLOB NOT NULL -- masked, and then encrypted like a journal's
) STRICT;

-- What waits for an arriving span, and what goes with an erased run.
CREATE INDEX waiting_logs_by_run ON waiting_logs (run, awaited);

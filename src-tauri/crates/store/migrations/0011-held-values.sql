-- What finds the copies of an execution's or a request's values: keyed hashes of each value, and of its parts.
CREATE TABLE held_values (
    execution INTEGER NOT NULL, -- as in sealed_values
    anchor INTEGER NOT NULL, -- 0 for a value without a form
    fingerprint BLOB NOT NULL,
    class TEXT NOT NULL,
    kind TEXT NOT NULL,
    length INTEGER NOT NULL,
    form TEXT,
    count INTEGER,
    checksum INTEGER,
    margin_before INTEGER,
    margin_after INTEGER,
    in_names INTEGER NOT NULL DEFAULT 1, -- its copies are masked in a record's own ids and names too
    PRIMARY KEY (execution, anchor, fingerprint, class, in_names)
) STRICT, WITHOUT ROWID;

-- Up to this execution, a sealed value with a `copy_length` is held too. Version 0.1 kept no more of it.
INSERT INTO meta SELECT 'last_with_copy_lengths', key FROM executions ORDER BY key DESC LIMIT 1;

CREATE TRIGGER held_values_go_with_sealed_ones AFTER DELETE ON sealed_values
WHEN NOT EXISTS (SELECT 1 FROM sealed_values WHERE execution = old.execution)
BEGIN
    DELETE FROM held_values WHERE execution = old.execution;
END;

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

INSERT OR IGNORE INTO held_values (execution, anchor, fingerprint, class, kind, length)
SELECT execution, 0, fingerprint, class, kind, copy_length FROM sealed_values WHERE copy_length NOT NULL;
ALTER TABLE sealed_values DROP COLUMN copy_length;

CREATE TRIGGER held_values_go_with_sealed_ones AFTER DELETE ON sealed_values
WHEN NOT EXISTS (SELECT 1 FROM sealed_values WHERE execution = old.execution)
BEGIN
    DELETE FROM held_values WHERE execution = old.execution;
END;

-- The index now leads to copies with URL escapes, and to numbers in any spacing. It deletes a part by its terms, so none may stay.
INSERT INTO search (search) VALUES ('delete-all');
INSERT OR IGNORE INTO unindexed SELECT key << 21, 0 FROM executions;
INSERT OR IGNORE INTO unindexed SELECT part, 0 FROM steps;
INSERT OR IGNORE INTO unindexed SELECT part, 0 FROM passages;

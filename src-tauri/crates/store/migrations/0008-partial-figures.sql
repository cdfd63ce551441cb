-- Some of the run's calls are not in its cost, or in its tokens.
ALTER TABLE executions ADD COLUMN cost_partial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE executions ADD COLUMN tokens_partial INTEGER NOT NULL DEFAULT 0;

-- Steps whose row is yet to be read again from their part. A row now holds the exception of a stack trace, not its start.
CREATE TABLE outdated_steps (part INTEGER PRIMARY KEY) STRICT;
INSERT INTO outdated_steps SELECT part FROM steps WHERE error NOT NULL;

-- The rows that may change: those with an error, several models, a name beyond ASCII, or a call that lacks a figure.
INSERT OR IGNORE INTO unsummarised
SELECT key FROM executions
WHERE status = 'failed' OR error NOT NULL OR shares NOT NULL OR octet_length(used) > length(used)
    OR (input_tokens IS NULL) <> (output_tokens IS NULL)
UNION SELECT e.key FROM steps s JOIN executions e ON e.key = s.part >> 21
WHERE (s.kind = 'model' OR coalesce(s.input_tokens, s.output_tokens) NOT NULL)
    AND ((e.tokens NOT NULL AND (s.input_tokens IS NULL OR s.output_tokens IS NULL))
        OR (e.cost NOT NULL AND NOT e.cost_estimated AND s.cost IS NULL));

-- Text is now split into terms with its JSON escapes undone. The index deletes a part by its terms, so none may stay.
INSERT INTO search (search) VALUES ('delete-all');
INSERT OR IGNORE INTO unindexed SELECT key << 21, 0 FROM executions;
INSERT OR IGNORE INTO unindexed SELECT part, 0 FROM steps;
INSERT OR IGNORE INTO unindexed SELECT part, 0 FROM passages;

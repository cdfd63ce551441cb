-- The part of duration_ms that went to waiting for people.
ALTER TABLE executions ADD COLUMN wait_ms INTEGER NOT NULL DEFAULT 0;
-- `cost` comes from the price table, and not from the source.
ALTER TABLE executions ADD COLUMN cost_estimated INTEGER NOT NULL DEFAULT 0;
-- Each model's tokens and cost as JSON, for a run with more than one.
ALTER TABLE executions ADD COLUMN shares TEXT;

-- The rows for which the defaults are wrong are derived again.
INSERT OR IGNORE INTO unsummarised
SELECT e.key FROM steps s JOIN executions e ON e.key = s.part >> 21
WHERE s.kind = 'human' OR (s.model NOT NULL AND s.model IS NOT e.model)
UNION SELECT key FROM executions WHERE conversation = external_id
UNION SELECT e.key FROM requests r JOIN executions e ON e.id = r.execution_id;

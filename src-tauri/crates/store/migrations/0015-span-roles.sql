-- What a span is to its run, as words with spaces between them, and checksums that tell two records of one call.
ALTER TABLE steps ADD COLUMN roles TEXT;
ALTER TABLE steps ADD COLUMN recorder INTEGER;
ALTER TABLE steps ADD COLUMN call_id INTEGER;

-- The step itself is yet to be mapped again from the span's attributes, and not only its row from the step.
ALTER TABLE outdated_steps ADD COLUMN maps_again INTEGER NOT NULL DEFAULT 0;
INSERT OR REPLACE INTO outdated_steps SELECT part, 1 FROM steps WHERE paused NOT NULL;

-- An agent's own usage now counts beside that of its tools, and names the run's model.
INSERT OR IGNORE INTO unsummarised SELECT key FROM executions WHERE shares NOT NULL
UNION SELECT part >> 21 FROM steps WHERE kind <> 'model' AND coalesce(input_tokens, output_tokens, cost) NOT NULL;

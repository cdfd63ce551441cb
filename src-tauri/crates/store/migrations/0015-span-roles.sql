-- What a span is to its run, as words with spaces between them, and checksums that tell two records of one call.
ALTER TABLE steps ADD COLUMN roles TEXT;
ALTER TABLE steps ADD COLUMN recorder INTEGER;
ALTER TABLE steps ADD COLUMN call_id INTEGER;

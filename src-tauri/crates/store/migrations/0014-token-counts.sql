-- The parts of the input that were written to the cache, and of the output that were thinking.
ALTER TABLE executions ADD COLUMN cache_write_tokens INTEGER;
ALTER TABLE executions ADD COLUMN reasoning_tokens INTEGER;
ALTER TABLE steps ADD COLUMN cache_write_tokens INTEGER;
ALTER TABLE steps ADD COLUMN reasoning_tokens INTEGER;
-- A model's price depends on who serves it.
ALTER TABLE steps ADD COLUMN provider TEXT;

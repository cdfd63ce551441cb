-- Some of the run's calls are not in its cost, or in its tokens.
ALTER TABLE executions ADD COLUMN cost_partial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE executions ADD COLUMN tokens_partial INTEGER NOT NULL DEFAULT 0;

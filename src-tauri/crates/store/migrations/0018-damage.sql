-- A CRC-32 of the pack's id and body. The packs of earlier releases get theirs behind the writer, the newest first.
ALTER TABLE parts ADD COLUMN checksum INTEGER;
INSERT INTO meta SELECT 'packs_lack_checksums_up_to', CAST(id AS TEXT) FROM parts ORDER BY id DESC LIMIT 1;
INSERT INTO meta SELECT 'requests_lack_checksums_up_to', CAST(key AS TEXT) FROM requests ORDER BY key DESC LIMIT 1;

-- The executions that were found to have a part which cannot be read.
CREATE TABLE damaged (execution INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER damaged_execution_deleted AFTER DELETE ON executions BEGIN
    DELETE FROM damaged WHERE execution = old.key;
END;

-- Parts that the index may hold terms of, while the text that would name those terms is lost.
CREATE TABLE lost_terms (part INTEGER PRIMARY KEY) STRICT;

-- By our own clock: the last arrival that changed it. A run whose start was ahead of that sorts by first_seen_at.
ALTER TABLE executions ADD COLUMN heard_at INTEGER;
-- Some of its times were in the future then.
ALTER TABLE executions ADD COLUMN clock_ahead INTEGER NOT NULL DEFAULT 0;
INSERT OR IGNORE INTO unsummarised SELECT key FROM executions WHERE sort_at > unixepoch() * 1000000;

-- A part with very many terms is indexed in several turns. This many bytes of its distinct terms are in the index.
ALTER TABLE unindexed ADD COLUMN done INTEGER NOT NULL DEFAULT 0;

-- A CRC-32 of the value and its data key, so that `check` finds a change without being able to open it.
ALTER TABLE sealed_values ADD COLUMN checksum INTEGER;
INSERT INTO meta SELECT 'values_lack_checksums_up_to', CAST(execution AS TEXT) FROM sealed_values
ORDER BY execution DESC LIMIT 1;

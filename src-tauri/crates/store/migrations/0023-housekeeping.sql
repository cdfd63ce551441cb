-- Cursors that take the stored runs through today's code again, as sweeps.rs describes.
CREATE TABLE sweeps (
    id INTEGER PRIMARY KEY,
    reason TEXT NOT NULL DEFAULT '"upgrade"', -- JSON
    below INTEGER NOT NULL, -- the parts below this one are yet to come
    fills_index INTEGER NOT NULL DEFAULT 0 -- and the search index does not hold them
) STRICT;

-- Every step is read again, every row derived, and every part indexed.
INSERT INTO sweeps (below, fills_index) SELECT (key + 1) << 21, 1 FROM executions ORDER BY key DESC LIMIT 1;

-- Long runs whose row is being derived without the write lock. A result counts only while its token is here.
CREATE TABLE deriving (
    execution INTEGER PRIMARY KEY,
    token INTEGER NOT NULL
) STRICT;

-- The executions that an admin has decided to erase, and that are yet to go.
CREATE TABLE erasures (
    id INTEGER PRIMARY KEY,
    decision INTEGER NOT NULL, -- its audit entry
    executions TEXT NOT NULL -- JSON: some of their ids
) STRICT;

-- Executions whose row has gone, and whose parts, steps and values are yet to.
CREATE TABLE removed (
    execution INTEGER PRIMARY KEY,
    overwrites INTEGER NOT NULL -- its terms are overwritten in the index, and not just marked as deleted
) STRICT;

-- What the index still holds of parts that have gone.
CREATE TABLE stale_terms (
    id INTEGER PRIMARY KEY,
    part INTEGER NOT NULL,
    terms TEXT NOT NULL,
    overwrites INTEGER NOT NULL
) STRICT;

-- How many sealed values use it. Null for a key of version 0.1, which stays.
ALTER TABLE data_keys ADD COLUMN users INTEGER;

CREATE TRIGGER data_keys_go_with_their_last_value AFTER DELETE ON sealed_values BEGIN
    UPDATE data_keys SET users = users - 1 WHERE id = old.data_key;
    DELETE FROM data_keys WHERE id = old.data_key AND users = 0;
END;

-- Text is now split into other terms. The old index is set aside and emptied behind the writer, as dropping it
-- overwrites every page.
ALTER TABLE search_data RENAME TO old_search_data;
ALTER TABLE search_idx RENAME TO old_search_idx;
DROP TABLE search;
DELETE FROM old_search_data WHERE id <= 10;

CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', columnsize = 0, detail = none, tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);
-- A large part's terms are deleted in several goes, each of which FTS5 counts as a row, and it fails when its totals of
-- rows and terms fall below zero. They serve only ranking, which nothing uses, so both start at 2^55.
UPDATE search_data SET block = x'C080808080808000C080808080808000' WHERE id = 1;

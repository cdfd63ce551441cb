-- The masked values of a step that bear on what a model saw, by the start of their fingerprints. Most steps have no row.
CREATE TABLE exposures (
    part INTEGER PRIMARY KEY,
    kinds TEXT, -- the keys of `seen`, with spaces between them
    declared TEXT, -- JSON: the values at places with a treatment
    seen TEXT -- JSON: the values in a model call's input, by kind. Last, as it is long and seldom read.
) STRICT;

-- The values that were declared pseudonymized or forbidden, and stand in a model call's input.
ALTER TABLE executions ADD COLUMN leak_count INTEGER NOT NULL DEFAULT 0;

-- The start of a run's input and of its answer, for the list. They stand apart, so that scans of `executions` stay narrow.
CREATE TABLE previews (
    execution INTEGER PRIMARY KEY,
    input TEXT,
    output TEXT
) STRICT;

-- A row for each run that people have annotated, derived from the notes among its own fields.
CREATE TABLE notes (
    execution INTEGER PRIMARY KEY,
    count INTEGER NOT NULL,
    labels TEXT NOT NULL, -- JSON
    copy TEXT NOT NULL -- JSON. No source can send the notes again if the run's own fields are damaged.
) STRICT;

CREATE TRIGGER previews_and_notes_go_with_their_execution AFTER DELETE ON executions
BEGIN
    DELETE FROM previews WHERE execution = old.key;
    DELETE FROM notes WHERE execution = old.key;
END;

-- Where alerts go. The URL and the signing secret are kept with the tokens, under the id.
CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY, -- random, so that no other webhook's secret is ever under it
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    config TEXT NOT NULL, -- JSON
    state TEXT NOT NULL -- JSON
) STRICT;

-- What each webhook is yet to be told. It holds only ids: a message's text is read and masked when it is sent.
CREATE TABLE alerts (
    webhook INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    kind TEXT NOT NULL,
    message TEXT NOT NULL, -- the id of the message that carries it, and empty until the first attempt
    subject TEXT NOT NULL, -- the id of a request, problem, source or view; empty in the row that counts the overflow
    run INTEGER NOT NULL, -- the key of a view's new match, or 0
    count INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (webhook, kind, message, subject, run)
) STRICT, WITHOUT ROWID;

-- The requests that wait or are near their deadline, and the sources that are down, as of the last look.
CREATE TABLE alerted (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

-- What each notifying view matched at the last look.
CREATE TABLE view_matches (
    view TEXT PRIMARY KEY, -- a hash of its query
    saved_after INTEGER NOT NULL, -- the key of the newest run when it was saved
    gaps BLOB -- compressed JSON: the differences between the ascending keys. Null until the first look.
) STRICT;

-- Who has been told: 1 for the window and 2 for the webhooks, added up.
ALTER TABLE notified_problems ADD COLUMN audiences INTEGER NOT NULL DEFAULT 1;

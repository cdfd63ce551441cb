-- The source that the token of a parked request fixes. Such a request is linked only to that sender's runs.
ALTER TABLE requests ADD COLUMN sender TEXT COLLATE NOCASE;

-- The latest change of state of each request that an agent parked, so that only the agent concerned is woken.
CREATE TABLE request_changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    request INTEGER NOT NULL UNIQUE
) STRICT;

-- How many of those are not settled, so that a new one need not count them.
INSERT INTO meta SELECT 'unsettled_pushed', count(*) FROM requests INDEXED BY requests_unsettled
WHERE settled_at IS NULL AND origin = 'pushed';

CREATE TRIGGER pushed_request_added AFTER INSERT ON requests WHEN new.origin = 'pushed' BEGIN
    UPDATE meta SET value = value + (new.settled_at IS NULL) WHERE key = 'unsettled_pushed';
END;

-- None is ever deleted.
CREATE TRIGGER pushed_request_moved AFTER UPDATE OF state, settled_at ON requests WHEN new.origin = 'pushed' BEGIN
    UPDATE meta SET value = value + (new.settled_at IS NULL) - (old.settled_at IS NULL) WHERE key = 'unsettled_pushed';
    DELETE FROM request_changes WHERE request = new.key;
    INSERT INTO request_changes (request) VALUES (new.key);
END;

-- Set only by a gate, which writes its requests itself: the name of its server, and the run of its connection.
ALTER TABLE requests ADD COLUMN gate_server TEXT;
ALTER TABLE requests ADD COLUMN gate_connection TEXT;

-- What gates have seen, for checking rules against. Names are plain, and one that would be masked is not kept.
CREATE TABLE gate_servers (
    name TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE gate_tools (
    server TEXT NOT NULL,
    name TEXT NOT NULL,
    read_only INTEGER, -- the server's latest claim; null for a name that was only called
    PRIMARY KEY (server, name)
) STRICT, WITHOUT ROWID;

-- The stored connections tell of their servers. The upgrade's sweep adds the tools that were called.
INSERT OR IGNORE INTO gate_servers SELECT source FROM cohorts WHERE agent_type = 'mcp';

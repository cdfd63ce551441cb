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

-- The stored connections tell of their servers, and of the tools that were called.
INSERT OR IGNORE INTO gate_servers SELECT source FROM executions WHERE agent_type = 'mcp';

INSERT OR IGNORE INTO gate_tools (server, name)
SELECT e.source, s.name
FROM executions e CROSS JOIN steps s ON s.part BETWEEN e.key << 21 AND ((e.key + 1) << 21) - 1
WHERE e.agent_type = 'mcp' AND s.kind = 'tool' AND s.name != '' AND instr(s.name, char(0xFDD0)) = 0;

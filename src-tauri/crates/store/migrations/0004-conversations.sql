-- Each agent's part in each conversation. Triggers keep it, so that no way of changing an execution can forget to.
CREATE TABLE conversations (
    conversation TEXT NOT NULL,
    source TEXT NOT NULL COLLATE NOCASE,
    agent TEXT NOT NULL COLLATE NOCASE, -- empty for runs without one
    executions INTEGER NOT NULL,
    -- The latest execution's sort_at and id.
    last_at INTEGER NOT NULL,
    last_id TEXT NOT NULL,
    PRIMARY KEY (conversation, source, agent)
) STRICT, WITHOUT ROWID;

-- The list for all agents.
CREATE INDEX conversations_by_time ON conversations (last_at, last_id);
-- The list for one agent, and the agents to choose from.
CREATE INDEX conversations_by_agent ON conversations (agent, last_at, last_id);

-- Inserting an execution here counts it into its conversation, or out of it. The view holds nothing.
CREATE VIEW conversation_changes (conversation, source, agent, sort_at, id, joins) AS SELECT '', '', '', 0, '', 0 LIMIT 0;

CREATE TRIGGER conversation_joined INSTEAD OF INSERT ON conversation_changes
WHEN new.joins AND new.conversation NOT NULL BEGIN
    INSERT INTO conversations VALUES (new.conversation, new.source, new.agent, 1, new.sort_at, new.id)
    ON CONFLICT DO UPDATE SET executions = executions + 1, last_at = max(last_at, new.sort_at),
        last_id = iif((new.sort_at, new.id) > (last_at, last_id), new.id, last_id);
END;

CREATE TRIGGER conversation_left INSTEAD OF INSERT ON conversation_changes
WHEN NOT new.joins AND new.conversation NOT NULL BEGIN
    DELETE FROM conversations
    WHERE conversation = new.conversation AND source = new.source AND agent = new.agent AND executions = 1;
    UPDATE conversations SET executions = executions - 1
    WHERE conversation = new.conversation AND source = new.source AND agent = new.agent;
    UPDATE conversations SET (last_at, last_id) = (
        SELECT e.sort_at, e.id FROM executions e INDEXED BY executions_by_conversation
        WHERE e.conversation = new.conversation AND e.source = new.source AND e.id <> new.id
            AND coalesce(e.agent, '') = new.agent COLLATE NOCASE
        ORDER BY e.sort_at DESC, e.id DESC LIMIT 1)
    WHERE conversation = new.conversation AND source = new.source AND agent = new.agent AND last_id = new.id;
END;

-- An execution is inserted bare, and gets its conversation by an update.
CREATE TRIGGER execution_moved AFTER UPDATE OF conversation, source, agent, sort_at ON executions
WHEN coalesce(old.conversation, new.conversation) NOT NULL AND (old.conversation IS NOT new.conversation
    OR old.source <> new.source OR old.agent IS NOT new.agent OR old.sort_at <> new.sort_at) BEGIN
    INSERT INTO conversation_changes VALUES (old.conversation, old.source, coalesce(old.agent, ''), old.sort_at, old.id, 0);
    INSERT INTO conversation_changes VALUES (new.conversation, new.source, coalesce(new.agent, ''), new.sort_at, new.id, 1);
END;

CREATE TRIGGER execution_deleted AFTER DELETE ON executions WHEN old.conversation NOT NULL BEGIN
    INSERT INTO conversation_changes VALUES (old.conversation, old.source, coalesce(old.agent, ''), old.sort_at, old.id, 0);
END;

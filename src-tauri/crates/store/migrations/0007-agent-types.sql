-- What a span says about the type of its agent.
ALTER TABLE steps ADD COLUMN agent_type TEXT;

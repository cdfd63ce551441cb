-- Under a rule for two people: who approved first, as JSON. What they approved is in `decision`.
ALTER TABLE requests ADD COLUMN first_approval TEXT;

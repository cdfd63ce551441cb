-- What today's detectors and rules are yet to be applied to: an execution's key, or minus that of a request without one.
-- The row with 0 stands for all other stored text, and goes last.
CREATE TABLE outdated_masks (
    execution INTEGER PRIMARY KEY,
    first INTEGER, -- if set, the row stands for all executions from this one up to its own
    -- A large execution takes several transactions, and two passes, since a later step may give an earlier copy away.
    last_slot INTEGER NOT NULL DEFAULT 0,
    is_second_pass INTEGER NOT NULL DEFAULT 0,
    has_changed INTEGER NOT NULL DEFAULT 0
) STRICT;

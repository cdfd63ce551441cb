-- Equal for the spellings of one value, which have fingerprints of their own. Leaks are compared by it too.
ALTER TABLE sealed_values ADD COLUMN likeness INTEGER;

-- One row: how the automatic backups are going, for commands and other instances to see.
CREATE TABLE spinslip.backup_status (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Null if the server that started last makes none.
    folder        text,
    failure       text,
    failing_since timestamptz
);
INSERT INTO spinslip.backup_status DEFAULT VALUES;

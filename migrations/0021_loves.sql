-- A love names its track as a play does, so that corrections apply to it too.
CREATE TABLE spinslip.loves (
    account_id     bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id             uuid NOT NULL,
    -- 1 is a love and -1 a hate. One that was taken back stays as 0, so that restoring an older
    -- export does not bring it back.
    score          smallint NOT NULL CHECK (score BETWEEN -1 AND 1),
    changed_at     timestamptz NOT NULL,
    -- Null if only the recording's id was sent, until a play brings that id.
    spelling       json,
    recording_mbid uuid,
    -- The restores that brought it. It goes with the last of them, and is null if it was made here.
    import_ids     bigint[],
    -- It is new at every change, so that an instance can tell whether its cache is current.
    revision       bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (account_id, id),
    CHECK (spelling IS NOT NULL OR recording_mbid IS NOT NULL)
);

CREATE TABLE spinslip.imports (
    account_id  bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    file_name   text NOT NULL,
    format      text NOT NULL,
    -- Of what was read, so that running an interrupted import again continues it.
    fingerprint bytea NOT NULL,
    started_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    PRIMARY KEY (account_id, id)
);

-- An imported play that was not stored because another source already had it. The key lets a
-- stored play stand for only one play of each source, however many files that comes in.
CREATE TABLE spinslip.import_matches (
    account_id  bigint NOT NULL,
    import_id   bigint NOT NULL,
    play_id     uuid NOT NULL,
    imported_id uuid NOT NULL,
    source      text NOT NULL,
    PRIMARY KEY (account_id, source, play_id)
);

-- How long it was listened to, where a source says that and not the track's length.
ALTER TABLE spinslip.plays ADD played_ms integer;

ALTER TABLE spinslip.song_stats ADD import_id bigint;

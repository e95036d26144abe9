-- Each import's count for a track, and the player's count that one of them has covered. The song
-- stat shows the highest, and an undo falls back on the rest.
CREATE TABLE spinslip.reported_counts (
    account_id      bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    track_id_sha256 bytea NOT NULL,
    -- Null for a player's count.
    import_id       bigint,
    play_count      integer NOT NULL,
    last_played_at  timestamptz,
    FOREIGN KEY (account_id, import_id) REFERENCES spinslip.imports ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON spinslip.reported_counts (account_id, track_id_sha256, coalesce(import_id, 0));

-- The plays whose time or title an import adjusted, where earlier releases stored it as written.
-- Another row that gives one of these ids as it is written is another play.
CREATE TABLE spinslip.adjusted_plays (
    account_id bigint NOT NULL,
    play_id    uuid NOT NULL,
    import_id  bigint NOT NULL,
    PRIMARY KEY (account_id, play_id, import_id),
    FOREIGN KEY (account_id, import_id) REFERENCES spinslip.imports ON DELETE CASCADE
);

-- An album's cover. Rows of the source 'lookup' are a cache, and the others are the owner's data.
CREATE TABLE spinslip.album_covers (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    -- The ids that artist and album hash to, with editions apart and with editions grouped. They
    -- refer to no derived row, so a cover outlives a rebuild and a change of that setting.
    edition_id bigint NOT NULL,
    grouped_id bigint NOT NULL,
    -- 'removed' is the owner's word that the looked-up cover was wrong.
    source     text NOT NULL CHECK (source IN ('upload', 'removed', 'lookup')),
    artist     text NOT NULL,
    album      text NOT NULL,
    -- It names the picture in URLs. A new picture has a new key, so no cache can show the old one,
    -- and it is random, so nobody can test which albums an account has.
    key        uuid NOT NULL DEFAULT gen_random_uuid() UNIQUE,
    small_jpeg bytea,
    large_jpeg bytea,
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- When a look-up that gave no picture is made again.
    expires_at timestamptz,
    -- The restores that brought it. It goes with the last of them, and is null if it was made here.
    import_ids bigint[],
    -- The correction that copied an upload to the album's new name. Undoing that removes the copy.
    copied_by  uuid,
    FOREIGN KEY (account_id, copied_by) REFERENCES spinslip.corrections ON DELETE CASCADE,
    PRIMARY KEY (account_id, edition_id, source)
);
CREATE INDEX album_covers_by_group ON spinslip.album_covers (account_id, grouped_id);

INSERT INTO spinslip.jobs (kind, concurrency_key, every)
VALUES ('look_up_covers', 'musicbrainz', '10 seconds'), ('prune_covers', 'database', '1 hour');

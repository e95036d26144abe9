-- What a player says it is playing. It never becomes a play.
CREATE TABLE spinslip.now_playing (
    account_id  bigint PRIMARY KEY REFERENCES spinslip.accounts ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL,
    duration_ms integer,
    title       text NOT NULL,
    artist      text NOT NULL,
    album       text,
    track_id    text,
    artwork_url text,
    url         text,
    isrc        text
);

-- Artwork, fetched and shrunk. A cache: any row may be deleted.
CREATE TABLE spinslip.covers (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    url_sha256 bytea NOT NULL,
    -- Null when the fetch failed.
    jpeg       bytea,
    fetched_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, url_sha256)
);

-- Everything lives in the schema spinslip, because Supabase publishes public as an API.

-- One row: what all instances on this database share.
CREATE TABLE spinslip.installation (
    only_row         boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    jwt_secret       text,
    first_started_at timestamptz,
    probed_at        timestamptz
);
INSERT INTO spinslip.installation DEFAULT VALUES;

CREATE TABLE spinslip.accounts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    public     boolean NOT NULL DEFAULT true,
    time_zone  text NOT NULL DEFAULT 'UTC',
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO spinslip.accounts (name) VALUES ('me');

CREATE TABLE spinslip.tokens (
    account_id   bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id           uuid NOT NULL DEFAULT gen_random_uuid(),
    label        text NOT NULL,
    sha256       bytea NOT NULL UNIQUE,
    created_at   timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    -- The end of the grace after a rotation.
    expires_at   timestamptz,
    PRIMARY KEY (account_id, id)
);

CREATE VIEW spinslip.live_tokens AS
SELECT * FROM spinslip.tokens WHERE expires_at IS NULL OR expires_at > clock_timestamp();

-- Two indexes and no foreign key, since each of those is paid for on every row inserted.
-- Fixed-width columns come first, to spare padding.
CREATE TABLE spinslip.plays (
    account_id  bigint NOT NULL,
    seen_at     timestamptz NOT NULL,
    -- Equal for plays of the same track. The server computes it, whatever the locale here.
    track_key   bigint NOT NULL,
    import_id   bigint,
    id          uuid NOT NULL,
    duration_ms integer,
    -- A deleted play keeps its id and time and loses the rest, so that the primary key
    -- alone makes a resend a duplicate.
    deleted     boolean NOT NULL DEFAULT false,
    source      text NOT NULL,
    title       text NOT NULL,
    artist      text NOT NULL,
    album       text,
    track_id    text,
    artwork_url text,
    url         text,
    isrc        text,
    PRIMARY KEY (account_id, id)
);
CREATE INDEX plays_by_time ON spinslip.plays (account_id, seen_at, id) WHERE NOT deleted;

CREATE TABLE spinslip.song_stats (
    account_id      bigint NOT NULL,
    -- A track_id can be longer than an index entry may be.
    track_id_sha256 bytea NOT NULL,
    track_id        text NOT NULL,
    title           text NOT NULL,
    artist          text NOT NULL,
    album           text,
    play_count      integer NOT NULL,
    last_played_at  timestamptz,
    reported_at     timestamptz NOT NULL,
    PRIMARY KEY (account_id, track_id_sha256)
);

-- The UTC days on which an account's visible plays may have changed, so that totals can be
-- worked out outside the ingest transaction. Each write adds marks of its own, even for a day
-- that has one, so that neither side ever waits for the other.
CREATE TABLE spinslip.changed_days (
    account_id bigint NOT NULL,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    day        date NOT NULL,
    PRIMARY KEY (account_id, day, id)
);

CREATE TABLE spinslip.rejected_batches (
    account_id  bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id          uuid NOT NULL DEFAULT gen_random_uuid(),
    body_sha256 bytea NOT NULL,
    body        bytea NOT NULL,
    error       text NOT NULL,
    received_at timestamptz NOT NULL,
    replayed_at timestamptz,
    PRIMARY KEY (account_id, id),
    UNIQUE (account_id, body_sha256)
);

-- The advisory lock on an account's data: shared to add to it, exclusive to remove from it.
-- The high bits spell "spin", to keep clear of other programs' locks in this database.
CREATE FUNCTION spinslip.account_lock(account bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (x'7370696e'::bigint << 32) + account;

-- Takes the shared lock, then says whether the token is still good or, given none, whether the
-- account still exists. A volatile function sees what was committed while it waited for the
-- lock, which its calling statement cannot. That is what stands in for the foreign keys.
CREATE FUNCTION spinslip.admit(account bigint, token uuid) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(spinslip.account_lock(account));
    IF token IS NULL THEN
        RETURN EXISTS (SELECT FROM spinslip.accounts WHERE id = account);
    END IF;
    RETURN EXISTS (SELECT FROM spinslip.live_tokens WHERE account_id = account AND id = token);
END
$$;

-- The settings that came after the first release. Adding columns to accounts would break the
-- prepared statements of an instance of it that is still running.
CREATE TABLE spinslip.account_settings (
    account_id     bigint PRIMARY KEY REFERENCES spinslip.accounts ON DELETE CASCADE,
    group_editions boolean NOT NULL,
    cover_lookup   boolean NOT NULL
);

CREATE TABLE spinslip.corrections (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id         uuid NOT NULL,
    -- Short and never used again, for the plays that it matches to record.
    number     bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL,
    -- Its match and set.
    correction jsonb NOT NULL,
    -- The restores that brought it. It goes with the last of them, and is null if it was made here.
    import_ids bigint[],
    PRIMARY KEY (account_id, id)
);

CREATE TABLE spinslip.dismissed_suggestions (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id         uuid NOT NULL,
    import_ids bigint[],
    PRIMARY KEY (account_id, id)
);

-- The tables from here on are derived from the plays, the tombstones and the corrections, and only
-- under this lock. It is apart from account_lock(), so counting never holds up a batch.
CREATE FUNCTION spinslip.counting_lock(account bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (x'636e7421'::bigint << 32) + account;

-- Each distinct set of corrected names.
CREATE TABLE spinslip.spellings (
    account_id bigint NOT NULL,
    key        bigint NOT NULL,
    -- Only plays for which this is equal can be one listen.
    title_key  bigint NOT NULL,
    track_id   bigint NOT NULL,
    album_id   bigint,
    artist_ids bigint[] NOT NULL,
    -- The ids and the title's key above, and the key of each name that a correction can match.
    keys       bigint[] NOT NULL,
    spelling   json NOT NULL,
    -- The title, artist and album as a search compares them.
    words      text COLLATE "C" NOT NULL,
    PRIMARY KEY (account_id, key)
);
-- With fastupdate, every look-up would go through a list of pending entries.
CREATE INDEX spellings_by_keys ON spinslip.spellings USING gin (keys) WITH (fastupdate = off);

-- What became of each play and tombstone. Those that give a listen its id are the table listens.
CREATE TABLE spinslip.placements (
    account_id  bigint NOT NULL,
    seen_at     timestamptz NOT NULL,
    spelling    bigint NOT NULL,
    id          uuid NOT NULL,
    is_listen   boolean NOT NULL,
    -- The listen that it has joined or collapsed into, if that is shown.
    part_of     uuid,
    -- A listen's other plays, the most precise first.
    others      uuid[],
    -- The numbers of the corrections that match it.
    corrections bigint[]
) PARTITION BY LIST (is_listen);
CREATE TABLE spinslip.listens PARTITION OF spinslip.placements
    (PRIMARY KEY (account_id, seen_at, id)) FOR VALUES IN (true);
CREATE TABLE spinslip.other_placements PARTITION OF spinslip.placements
    (PRIMARY KEY (account_id, seen_at, id)) FOR VALUES IN (false);
CREATE INDEX placements_by_spelling ON spinslip.placements (account_id, spelling, seen_at);
CREATE INDEX placements_by_correction ON spinslip.placements USING gin (corrections)
WHERE corrections IS NOT NULL;

-- The artists (kind 0), albums (1) and tracks (2) that have listens.
CREATE TABLE spinslip.entities (
    account_id    bigint NOT NULL,
    id            bigint NOT NULL,
    first_at      timestamptz NOT NULL,
    -- Small, so that a day's counts are.
    number        integer NOT NULL,
    -- Albums that share a release id are one. That with the least id has the listens, first time
    -- and name of them all, and the others have its number here.
    merged_into   integer,
    listens       integer NOT NULL,
    kind          smallint NOT NULL,
    name          text NOT NULL,
    artist        text,
    sort_key      text COLLATE "C" NOT NULL,
    -- Release ids and release-group ids alike.
    release_mbids uuid[],
    -- Its own first time, and its own listens by spelling, in postcard's encoding.
    own_first_at  timestamptz NOT NULL,
    own_tally     bytea NOT NULL,
    PRIMARY KEY (account_id, id),
    UNIQUE (account_id, kind, number)
);
CREATE INDEX entities_by_rank ON spinslip.entities (account_id, kind, listens DESC) WHERE listens > 0;
CREATE INDEX entities_by_first_time ON spinslip.entities (account_id, first_at) INCLUDE (kind, number)
WHERE listens > 0;
CREATE INDEX entities_by_head ON spinslip.entities (account_id, merged_into) INCLUDE (number)
WHERE merged_into IS NOT NULL;
CREATE INDEX entities_by_release ON spinslip.entities USING gin (release_mbids)
WITH (fastupdate = off) WHERE release_mbids IS NOT NULL;

-- The listens of each UTC day and each block of days by entity number, packed so that ten years
-- add up in milliseconds.
CREATE TABLE spinslip.day_counts (
    account_id bigint NOT NULL,
    first_day  date NOT NULL,
    listens    integer NOT NULL,
    days       smallint NOT NULL,
    artists    bytea NOT NULL,
    albums     bytea NOT NULL,
    tracks     bytea NOT NULL,
    PRIMARY KEY (account_id, first_day, days)
);
-- They hardly compress.
ALTER TABLE spinslip.day_counts ALTER artists SET STORAGE EXTERNAL,
    ALTER albums SET STORAGE EXTERNAL, ALTER tracks SET STORAGE EXTERNAL;

-- Each spelling's listens in each UTC year, so that an artist's ten years cost no more than one.
CREATE TABLE spinslip.spelling_years (
    account_id bigint NOT NULL,
    spelling   bigint NOT NULL,
    year       integer NOT NULL,
    listens    integer NOT NULL,
    PRIMARY KEY (account_id, spelling, year)
);

-- The UTC days on which each sender has plays. An index on the plays would slow ingest.
CREATE TABLE spinslip.sender_days (
    account_id bigint NOT NULL,
    day        date NOT NULL,
    sender     text NOT NULL,
    PRIMARY KEY (account_id, day, sender)
);
CREATE INDEX sender_days_by_sender ON spinslip.sender_days (account_id, sender, day);

-- How many entities of a kind have so many listens. A rank is then a short sum.
CREATE TABLE spinslip.histogram (
    account_id bigint NOT NULL,
    kind       smallint NOT NULL,
    listens    integer NOT NULL,
    entities   integer NOT NULL,
    PRIMARY KEY (account_id, kind, listens)
);

-- Without these, an instance of an earlier release cannot use up the marks in changed_days.
DROP TABLE spinslip.totals, spinslip.counted_days;

DELETE FROM spinslip.jobs WHERE kind = 'compact_changed_days';
INSERT INTO spinslip.jobs (kind, concurrency_key, every, run_at)
VALUES ('count', 'database', '10 seconds', now() + interval '10 seconds');

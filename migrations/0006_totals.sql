-- Both tables are worked out from the plays of the days in changed_days, and only with the
-- account's row locked.

-- The visible plays of all time for each spelling of an artist, album or track.
CREATE TABLE spinslip.totals (
    account_id bigint NOT NULL,
    key        bigint NOT NULL,
    -- Equal for spellings that differ only by case or normalisation.
    folded_key bigint NOT NULL,
    plays      bigint NOT NULL,
    kind       smallint NOT NULL,
    -- Ranks it roughly. It seldom changes, so most updates leave the indexes alone.
    magnitude  smallint NOT NULL GENERATED ALWAYS AS (2 * ln(greatest(plays, 1)::float8)) STORED,
    -- Whether another row has, or had, the same folded key.
    has_twins  boolean NOT NULL DEFAULT false,
    name       text NOT NULL,
    artist     text,
    PRIMARY KEY (account_id, key)
) WITH (fillfactor = 80);
CREATE INDEX totals_by_name ON spinslip.totals (account_id, folded_key);
CREATE INDEX totals_by_rank ON spinslip.totals (account_id, kind, has_twins, magnitude);

-- What each day has added to the totals, so that it can be taken out when the day changes.
CREATE TABLE spinslip.counted_days (
    account_id bigint NOT NULL,
    day        date NOT NULL,
    plays      integer NOT NULL,
    keys       bigint[] NOT NULL,
    counts     integer[] NOT NULL,
    PRIMARY KEY (account_id, day)
);

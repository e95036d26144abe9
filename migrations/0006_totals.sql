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
    name       text NOT NULL,
    artist     text,
    PRIMARY KEY (account_id, key)
) WITH (fillfactor = 80);
CREATE INDEX totals_by_kind ON spinslip.totals (account_id, kind, folded_key);

-- What each day has added to the totals, so that it can be taken out when the day changes.
CREATE TABLE spinslip.counted_days (
    account_id bigint NOT NULL,
    day        date NOT NULL,
    plays      integer NOT NULL,
    keys       bigint[] NOT NULL,
    counts     integer[] NOT NULL,
    PRIMARY KEY (account_id, day)
);

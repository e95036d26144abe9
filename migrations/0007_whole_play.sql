-- Each migration from here on locks only one table that ingest uses, and rewrites none, so that
-- it can run beside a live server.

-- A sender's hold on a play. A null import means that the sender delivered it live.
CREATE TYPE spinslip.claim AS (sender text, import_id bigint);

-- Returns `others` with each new claim that adds something. A live claim is never undone, so it
-- makes the same sender's imported claim needless.
CREATE FUNCTION spinslip.with_claims(own spinslip.claim, others spinslip.claim[], added spinslip.claim[])
RETURNS spinslip.claim[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    claim spinslip.claim;
BEGIN
    FOREACH claim IN ARRAY added LOOP
        IF NOT (own || others) && ARRAY[claim, (claim.sender, NULL)::spinslip.claim] THEN
            others := others || claim;
        END IF;
    END LOOP;
    RETURN others;
END
$$;

CREATE FUNCTION spinslip.claims_of(senders jsonb, import bigint) RETURNS spinslip.claim[]
LANGUAGE sql IMMUTABLE STRICT
RETURN ARRAY(SELECT (sender, import)::spinslip.claim FROM jsonb_array_elements_text(senders) sender);

ALTER TABLE spinslip.plays
    ADD received_at  timestamptz,
    -- With import_id, the first claim. It is the id of a row in senders or the name of an import's
    -- source. Where it is null, the sender is the row's source.
    ADD sender       text,
    -- The claims of whoever delivered the same play later.
    ADD other_claims spinslip.claim[],
    -- The album artist, credits, track number and MusicBrainz ids that are known.
    ADD details      jsonb;

-- A deleted play's track and time, by which it is recognised when it comes again under a new id.
CREATE TABLE spinslip.tombstones (
    account_id bigint NOT NULL,
    seen_at    timestamptz NOT NULL,
    track_key  bigint NOT NULL,
    play_id    uuid NOT NULL,
    PRIMARY KEY (account_id, seen_at, play_id)
);

-- Does what admit() does for a batch, and also says whether one of its times is within a second of
-- a tombstone. Being volatile, it sees a deletion that committed while it waited for the lock.
-- Every batch pays for it, so it runs one query, which usually ends at the range of the times.
CREATE FUNCTION spinslip.admit_batch(
    account bigint, token uuid, after timestamptz, before timestamptz, times timestamptz[]
) RETURNS text LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    -- An assignment is evaluated without starting the executor, which PERFORM is not.
    locked text := pg_advisory_xact_lock_shared(spinslip.account_lock(account));
BEGIN
    IF token IS NOT NULL AND EXISTS (
        SELECT FROM spinslip.live_tokens WHERE account_id = account AND id = token AND NOT EXISTS (
            SELECT FROM spinslip.tombstones WHERE account_id = account AND seen_at > after AND seen_at < before
        )
    ) THEN
        RETURN 'stored';
    ELSIF NOT spinslip.admit(account, token) THEN
        RETURN 'writer_gone';
    ELSIF EXISTS (
        SELECT FROM spinslip.tombstones WHERE account_id = account AND seen_at > after AND seen_at < before
    ) THEN
        IF EXISTS (
            SELECT FROM unnest(times) sent, LATERAL (
                SELECT FROM spinslip.tombstones WHERE account_id = account
                  AND seen_at > sent - interval '1 second' AND seen_at < sent + interval '1 second' LIMIT 1
            ) near
        ) THEN
            RETURN 'near_tombstone';
        END IF;
    END IF;
    RETURN 'stored';
END
$$;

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

-- It is volatile so that it sees a deletion that committed while its caller waited in admit().
CREATE FUNCTION spinslip.has_tombstones(account bigint, after timestamptz, before timestamptz)
RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM spinslip.tombstones WHERE account_id = account AND seen_at > after AND seen_at < before
    );
END
$$;

-- What a ListenBrainz client has just sent for a second that already had a play. If it goes on to
-- delete that play, it is editing it.
CREATE TABLE spinslip.resubmissions (
    account_id  bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    sender      text NOT NULL,
    seen_at     timestamptz NOT NULL,
    play_id     uuid NOT NULL,
    -- Whether no play had that id before.
    is_new      boolean NOT NULL,
    spelling    json NOT NULL,
    -- Until then it is an edit even if it changes no name.
    fresh_until timestamptz NOT NULL,
    expires_at  timestamptz NOT NULL,
    PRIMARY KEY (account_id, sender, seen_at)
);

-- A listen that such a client has just deleted. If it goes on to submit another version of it, it
-- is editing it.
CREATE TABLE spinslip.retractions (
    account_id   bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    sender       text NOT NULL,
    seen_at      timestamptz NOT NULL,
    play_ids     uuid[] NOT NULL,
    -- A deleted play keeps no names.
    names_sha256 bytea NOT NULL,
    expires_at   timestamptz NOT NULL
);
CREATE INDEX ON spinslip.retractions (account_id, sender);

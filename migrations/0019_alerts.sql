ALTER TABLE spinslip.account_settings ADD alert_url text;

-- The problems that were posted to the alert_url, are being posted, or were dismissed.
CREATE TABLE spinslip.alerts (
    account_id   bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    problem_id   uuid NOT NULL,
    attempts     integer NOT NULL DEFAULT 0,
    attempt_at   timestamptz NOT NULL DEFAULT now(),
    is_posted    boolean NOT NULL DEFAULT false,
    is_dismissed boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, problem_id)
);

-- What each sender has delivered lately, a row for each minute in which it called.
CREATE TABLE spinslip.sync_log (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    sender     text NOT NULL,
    minute     timestamptz NOT NULL,
    last_at    timestamptz NOT NULL,
    requests   bigint NOT NULL,
    inserted   bigint NOT NULL,
    duplicates bigint NOT NULL,
    rejected   bigint NOT NULL,
    PRIMARY KEY (account_id, sender, minute)
);

-- This is apart from senders, so that the log is written without a lock on a table that ingest reads.
CREATE TABLE spinslip.sender_activity (
    account_id           bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    sender               text NOT NULL,
    -- When it last brought a new play.
    delivered_at         timestamptz,
    -- Null to go by its habits, and 0 for never.
    silent_after_seconds integer,
    PRIMARY KEY (account_id, sender)
);

-- A token that was revoked or replaced, so that a player that still tries it can be named.
CREATE TABLE spinslip.old_tokens (
    account_id     bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id             uuid NOT NULL,
    sender         text NOT NULL,
    label          text NOT NULL,
    sha256         bytea NOT NULL UNIQUE,
    session_sha256 bytea UNIQUE,
    tried_at       timestamptz,
    PRIMARY KEY (account_id, id)
);

-- A trigger also covers an instance of the previous release.
CREATE FUNCTION spinslip.keep_old_token() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO spinslip.old_tokens (account_id, id, sender, label, sha256, session_sha256)
    SELECT id, OLD.id, OLD.sender, OLD.label, OLD.sha256, OLD.session_sha256
    FROM spinslip.accounts WHERE id = OLD.account_id
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_old_token AFTER DELETE OR UPDATE OF expires_at ON spinslip.tokens
FOR EACH ROW EXECUTE FUNCTION spinslip.keep_old_token();

-- This fires the trigger for the tokens that have been rotated already.
UPDATE spinslip.tokens SET expires_at = expires_at WHERE expires_at IS NOT NULL;

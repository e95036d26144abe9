-- The request tokens of Last.fm players that somebody has approved.
CREATE TABLE spinslip.approvals (
    sha256     bytea PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    -- These are for the token that the player gets.
    label      text NOT NULL,
    scope      text CHECK (scope IN ('send', 'read')),
    is_spent   boolean NOT NULL DEFAULT false,
    expires_at timestamptz NOT NULL
);

-- The senders that last signed in under a user name that is not their account's.
CREATE TABLE spinslip.misnamed_senders (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    sender     text NOT NULL,
    PRIMARY KEY (account_id, sender)
);

-- Who may sign in by password, under an account's name. The owner sees every account, and a member
-- only that one.
CREATE TABLE spinslip.logins (
    account_id    bigint PRIMARY KEY REFERENCES spinslip.accounts ON DELETE CASCADE,
    password_hash text NOT NULL,
    is_owner      boolean NOT NULL
);
CREATE UNIQUE INDEX logins_one_owner ON spinslip.logins (is_owner) WHERE is_owner;

-- These are apart from owner_passes, any row of which an earlier release takes for the owner's.
CREATE TABLE spinslip.sessions (
    sha256     bytea PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES spinslip.logins ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

-- A link by which a member chooses a password.
CREATE TABLE spinslip.invitations (
    account_id bigint PRIMARY KEY REFERENCES spinslip.accounts ON DELETE CASCADE,
    sha256     bytea NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL
);

-- What lets the owner into the pages: a sign-in link, which is spent on a session.
CREATE TABLE spinslip.owner_passes (
    sha256     bytea PRIMARY KEY,
    kind       text NOT NULL CHECK (kind IN ('link', 'session')),
    expires_at timestamptz NOT NULL
);

-- Where the server that started last is reached, so that a command can print a link to it.
ALTER TABLE spinslip.installation ADD base_url text;

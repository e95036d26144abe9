-- The server fetches an account's plays from a service (in), or passes its listens on (out).
CREATE TABLE spinslip.connections (
    account_id    bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id            uuid NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    kind          text NOT NULL,
    direction     text NOT NULL,
    url           text NOT NULL,
    user_name     text,
    -- Equal for connections to the same account of the same service.
    remote        bigint NOT NULL,
    -- It is encrypted, by the key outside the database that key_id names.
    secrets       bytea NOT NULL,
    key_id        bigint NOT NULL,
    -- These three are for the direction in.
    sender        text,
    every_seconds integer,
    bookmark      text,
    state         text NOT NULL DEFAULT 'ok',
    last_error    text,
    failures      integer NOT NULL DEFAULT 0,
    failing_since timestamptz,
    worked_at     timestamptz,
    -- The plays that it has refused since it last took one.
    refusals      integer NOT NULL DEFAULT 0,
    -- While a worker has it this is the end of the lease, as it is for a job.
    run_at        timestamptz NOT NULL DEFAULT now(),
    lease         uuid,
    now_playing_changed boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, id)
);

-- Which key the server that started last has, so that a command can tell that its own is another.
ALTER TABLE spinslip.installation ADD key_id bigint;

-- The tables below are written under account_lock(), which stands in for their foreign keys.

-- The plays of one commit, on their way into the outbox. One row costs ingest far less than one a play.
CREATE TABLE spinslip.outbox_batches (
    account_id     bigint NOT NULL,
    id             bigint GENERATED ALWAYS AS IDENTITY,
    connection_id  uuid NOT NULL,
    plays          integer NOT NULL,
    -- They came from the very service that the connection relays to.
    is_from_remote boolean NOT NULL,
    play_ids       uuid[] NOT NULL,
    PRIMARY KEY (account_id, connection_id, id)
);
ALTER TABLE spinslip.outbox_batches ALTER play_ids SET STORAGE EXTERNAL;

CREATE TABLE spinslip.outbox (
    account_id    bigint NOT NULL,
    seen_at       timestamptz NOT NULL,
    connection_id uuid NOT NULL,
    play_id       uuid NOT NULL,
    -- What is sent. It is fixed at the first attempt, so that the service can drop a repeat.
    payload       text,
    -- Why it was set aside.
    refusal       text,
    PRIMARY KEY (account_id, connection_id, seen_at, play_id)
);
CREATE INDEX outbox_waiting ON spinslip.outbox (account_id, connection_id, seen_at, play_id)
WHERE refusal IS NULL;

-- The plays whose listens a service has, or is being sent. All connections to the service share
-- these rows, which outlive them.
CREATE TABLE spinslip.remote_listens (
    account_id bigint NOT NULL,
    remote     bigint NOT NULL,
    seen_at    timestamptz NOT NULL,
    -- Of the title that was sent. It is null for a play that came from the service.
    title_key  bigint,
    play_id    uuid NOT NULL,
    PRIMARY KEY (account_id, seen_at, remote, play_id)
);

-- Being volatile, it sees a connection that was made while its batch waited for the account's lock.
CREATE FUNCTION spinslip.queue_for_relays(account bigint, origin bigint, ids uuid[]) RETURNS boolean
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    INSERT INTO spinslip.outbox_batches (account_id, connection_id, plays, is_from_remote, play_ids)
    SELECT account, id, cardinality(ids), remote IS NOT DISTINCT FROM origin, ids
    FROM spinslip.connections WHERE account_id = account AND direction = 'out' AND ids <> '{}';
    RETURN FOUND;
END
$$;

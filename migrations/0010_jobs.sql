-- Background work that any instance may do.
CREATE TABLE spinslip.jobs (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id      bigint REFERENCES spinslip.accounts ON DELETE CASCADE,
    kind            text NOT NULL,
    -- A job with the same account, kind and key is queued only once.
    key             text NOT NULL DEFAULT '',
    input           text NOT NULL DEFAULT '',
    -- Jobs that wait on the same thing, such as a host, share this, and only a few run at once.
    concurrency_key text NOT NULL,
    -- A job with an interval is never removed.
    every           interval,
    -- While the job runs this is the end of its lease, so a dead worker's job comes due by itself.
    run_at          timestamptz NOT NULL DEFAULT now(),
    lease           uuid,
    attempts        integer NOT NULL DEFAULT 0,
    UNIQUE NULLS NOT DISTINCT (account_id, kind, key)
);
CREATE INDEX jobs_by_time ON spinslip.jobs (run_at);

INSERT INTO spinslip.jobs (kind, concurrency_key, every, run_at)
VALUES ('compact_changed_days', 'database', '10 seconds', now() + interval '10 seconds');

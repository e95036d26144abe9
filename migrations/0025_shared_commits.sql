-- Does what admit_batch() does for the batches of several accounts, and is true only if it admits them
-- all. No account may hold up the others, so their statement gives way to any lock.
CREATE FUNCTION spinslip.admit_batches(accounts bigint[], tokens uuid[], afters timestamptz[], befores timestamptz[])
RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
DECLARE
    lock_timeout text := set_config('lock_timeout', '50ms', true);
BEGIN
    FOR n IN 1..cardinality(accounts) LOOP
        IF NOT pg_try_advisory_xact_lock_shared(spinslip.account_lock(accounts[n])) THEN
            RETURN false;
        ELSIF NOT EXISTS (
            SELECT FROM spinslip.live_tokens WHERE account_id = accounts[n] AND id = tokens[n] AND NOT EXISTS (
                SELECT FROM spinslip.tombstones
                WHERE account_id = accounts[n] AND seen_at > afters[n] AND seen_at < befores[n]
            )
        ) THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END
$$;

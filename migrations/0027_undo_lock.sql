-- An undo holds this while it runs. Work that needs the account to itself waits for this first, since
-- batches would queue behind it if it waited for account_lock().
CREATE FUNCTION spinslip.undo_lock(account bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (x'756e646f'::bigint << 32) + account;

ALTER TABLE spinslip.account_settings ADD public_charts boolean NOT NULL DEFAULT false;

-- The forms that were posted lately, so that one which is posted again is not done again.
CREATE TABLE spinslip.submissions (
    id         uuid PRIMARY KEY,
    -- Null while it is being done. It can hold a new token, so it is encrypted by the session's secret.
    outcome    bytea,
    expires_at timestamptz NOT NULL
);

-- How many plays an import had added when it finished.
ALTER TABLE spinslip.imports ADD added bigint NOT NULL DEFAULT 0;
UPDATE spinslip.imports SET added = plays
FROM (
    SELECT account_id, import_id, count(*) AS plays FROM spinslip.plays
    WHERE import_id IS NOT NULL AND NOT deleted GROUP BY 1, 2
) counted
WHERE (imports.account_id, id) = (counted.account_id, import_id);

-- The first release stored no play that an import matched, and recorded no claim. With the claim,
-- the stored play cannot join a true repeat from that source as well.
UPDATE spinslip.plays play
SET other_claims = spinslip.with_claims((coalesce(sender, source), import_id), other_claims, claims)
FROM (
    SELECT account_id, play_id, array_agg((source, import_id)::spinslip.claim ORDER BY import_id) AS claims
    FROM spinslip.import_matches
    WHERE (account_id, import_id) IN (SELECT account_id, id FROM spinslip.imports)
    GROUP BY 1, 2
) matched
WHERE (play.account_id, id) = (matched.account_id, play_id) AND NOT deleted
  AND (other_claims IS NULL OR NOT other_claims @> claims);

-- A job counts the marked days, while plays and the card go on.
INSERT INTO spinslip.changed_days (account_id, day)
SELECT DISTINCT account_id, (seen_at AT TIME ZONE 'UTC')::date FROM spinslip.plays WHERE NOT deleted;

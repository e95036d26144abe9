ALTER TABLE spinslip.rejected_batches
    ADD sender text,
    -- Whether a replay would store any play. Such a batch is the last to be evicted.
    ADD has_good_plays boolean NOT NULL DEFAULT true;

-- The ListenBrainz and Last.fm APIs store the good listens, and keep only the bad ones here.
UPDATE spinslip.rejected_batches SET has_good_plays = false
WHERE error LIKE 'plays[0].% (sent through the % API)';

-- A deleted play's senders, length and hashed names, by which it joins other senders' plays.
ALTER TABLE spinslip.tombstones ADD remains jsonb;

-- Corrections apply to what is playing too, and can match its sender or one of its credits.
ALTER TABLE spinslip.now_playing ADD sender text, ADD details jsonb;

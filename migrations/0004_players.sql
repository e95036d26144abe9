-- Whether the ListenBrainz and Last.fm APIs show the history without a token.
ALTER TABLE spinslip.accounts ADD public_history boolean NOT NULL DEFAULT false;

ALTER TABLE spinslip.tokens
    -- The hash of the token's Last.fm session key.
    ADD session_sha256 bytea UNIQUE,
    -- The token's MD5, which Last.fm's older sign-in needs. It is enough to sign in with, so it
    -- is kept only for a token that asked for it.
    ADD legacy_md5 text;

CREATE OR REPLACE VIEW spinslip.live_tokens AS
SELECT * FROM spinslip.tokens WHERE expires_at IS NULL OR expires_at > clock_timestamp();

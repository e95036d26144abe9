-- Readers lock the view and then its table. The other order could deadlock with them.
LOCK spinslip.live_tokens;

-- A sender outlives its tokens, since its plays still name it.
CREATE TABLE spinslip.senders (
    account_id bigint NOT NULL REFERENCES spinslip.accounts ON DELETE CASCADE,
    id         text NOT NULL,
    label      text NOT NULL,
    PRIMARY KEY (account_id, id)
);

ALTER TABLE spinslip.tokens
    ADD sender text,
    -- A token without a scope may both send and read.
    ADD scope  text CHECK (scope IN ('send', 'read'));

-- A token that is not the rotation of another is a new sender. Every play holds the id, so it is
-- short. A trigger also covers the tokens that an instance of the previous release makes.
CREATE FUNCTION spinslip.add_sender() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.sender := right(NEW.id::text, 12);
    INSERT INTO spinslip.senders (account_id, id, label) VALUES (NEW.account_id, NEW.sender, NEW.label);
    RETURN NEW;
END
$$;
CREATE TRIGGER add_sender BEFORE INSERT OR UPDATE OF sender ON spinslip.tokens
FOR EACH ROW WHEN (NEW.sender IS NULL) EXECUTE FUNCTION spinslip.add_sender();

-- This fires the trigger for the tokens that already exist.
UPDATE spinslip.tokens SET sender = NULL;
ALTER TABLE spinslip.tokens ALTER sender SET NOT NULL;

CREATE OR REPLACE VIEW spinslip.live_tokens AS
SELECT * FROM spinslip.tokens WHERE expires_at IS NULL OR expires_at > clock_timestamp();

-- It rises whenever an account is counted. With the marks in changed_days, that tells whether its
-- listens have changed. It is written only under counting_lock().
CREATE TABLE spinslip.count_revisions (
    account_id bigint PRIMARY KEY,
    revision   bigint GENERATED ALWAYS AS IDENTITY
);

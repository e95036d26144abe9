//! SQL for the tables whose rows a restore can bring. `import_ids` lists the restores that claim a
//! row, and is null for one that was made here.

/// For an insert into a table called `stored`. What was made here stays so, and what was restored
/// gains the new import's claim.
macro_rules! claim_if_restored {
    () => {
        "ON CONFLICT (account_id, id) DO UPDATE
         SET import_ids = CASE WHEN excluded.import_ids IS NOT NULL THEN stored.import_ids || excluded.import_ids END
         WHERE stored.import_ids IS NOT NULL AND (stored.import_ids @> excluded.import_ids) IS NOT TRUE"
    };
}

/// Withdraws the import's claims, and removes the rows that had no other.
macro_rules! withdraw_restored {
    ($table:literal) => {
        concat!(
            "WITH shared AS (
                 UPDATE spinslip.",
            $table,
            " SET import_ids = array_remove(import_ids, $2)
                 WHERE account_id = $1 AND $2 = ANY (import_ids) AND import_ids <> ARRAY[$2]
             )
             DELETE FROM spinslip.",
            $table,
            " WHERE account_id = $1 AND import_ids = ARRAY[$2]"
        )
    };
}

pub(super) use {claim_if_restored, withdraw_restored};

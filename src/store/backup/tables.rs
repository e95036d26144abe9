//! Which tables a backup holds. They are read from the catalog, so a new table is never forgotten
//! and a database of any release can be backed up as it is.

use sqlx::{AssertSqlSafe, PgConnection};

use super::Table;
use crate::store::tokens::FIRST_START_LABEL;

const LEFT_OUT: [&[&str]; 4] = [
    // Counting makes these again. Only the first release has the last two.
    &["changed_days", "day_counts", "entities", "histogram", "placements", "sender_days"],
    &["count_revisions", "spelling_years", "spellings", "counted_days", "totals"],
    // These are about one database and the work under way in it.
    &["backup_status", "jobs", "migrations", "submissions"],
    // A session or a link that has been ended must not come back.
    &["approvals", "invitations", "owner_passes", "sessions"],
];

pub(super) async fn kept_tables(db: &mut PgConnection) -> sqlx::Result<Vec<Table>> {
    let query = sqlx::query_as(
        "WITH RECURSIVE depths (oid, depth) AS (
             SELECT oid, 0 FROM pg_class
             WHERE relnamespace = to_regnamespace('spinslip') AND relkind IN ('r', 'p') AND NOT relispartition
             UNION
             SELECT conrelid, depth + 1 FROM depths JOIN pg_constraint ON confrelid = depths.oid
             WHERE connamespace = to_regnamespace('spinslip') AND depth < 16
         )
         SELECT relname::text AS name, ARRAY(
             SELECT attname::text FROM pg_attribute
             WHERE attrelid = oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum
         ) AS columns
         FROM depths JOIN pg_class USING (oid) WHERE relname <> ALL ($1) AND NOT relispartition
         GROUP BY oid, relname ORDER BY max(depth), relname",
    );
    query.bind(LEFT_OUT.concat()).fetch_all(db).await
}

/// The tables that hold more than starting a new server and signing in to it leaves there.
pub(super) async fn tables_with_data(db: &mut PgConnection) -> sqlx::Result<Vec<String>> {
    let mut names = Vec::new();
    for table in kept_tables(db).await? {
        let is_data = match table.name.as_str() {
            "account_settings" | "alerts" | "installation" | "logins" | "senders" => continue,
            "accounts" => "name <> 'me'",
            "tokens" => &format!("label <> '{FIRST_START_LABEL}' OR last_used_at IS NOT NULL"),
            _ => "true",
        };
        let query = format!("SELECT EXISTS (SELECT FROM {} WHERE {is_data})", table.sql_name());
        if sqlx::query_scalar(AssertSqlSafe(query)).fetch_one(&mut *db).await? {
            names.push(table.name);
        }
    }
    Ok(names)
}

impl Table {
    pub(super) fn sql_name(&self) -> String {
        format!("spinslip.{}", quoted(&self.name))
    }

    pub(super) fn sql_columns(&self) -> String {
        self.columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ")
    }

    /// The table with the condition on its rows. Looked-up covers are large, and can be found again.
    pub(super) fn sql_kept_rows(&self) -> String {
        let condition = if self.name == "album_covers" { "source <> 'lookup'" } else { "true" };
        format!("{} WHERE {condition}", self.sql_name())
    }
}

pub(super) fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

//! Whether the database answers, takes writes and keeps them.

use super::{Findings, Installation, Status};
use crate::store::{Checkup, latest_schema_version};
use crate::words::{Count, Size, sentence};

const FEW_CONNECTIONS: i64 = 3;

pub(super) fn check(installation: &Installation) -> Findings {
    let mut findings = Findings::of("database");
    let checkup = match &installation.checkup {
        Ok(checkup) => checkup,
        Err(error) => {
            let advice = match installation.data_folder {
                Some(_) => {
                    "Run this with the server's --data-dir, as its user. If the data is lost, `spinslip restore` brings back a backup."
                }
                None => "Check that PostgreSQL is running, and that DATABASE_URL is the server's.",
            };
            findings.add(Status::Problem, sentence(&format!("{error:#}")), advice);
            return findings;
        }
    };
    check_schema(checkup, &mut findings);
    check_server(checkup, &mut findings);
    let plays = Count(checkup.history.as_ref().map_or(0, |history| history.plays)).of("play");
    let (version, size) = (checkup.server.major_version, Size(checkup.server.bytes.unsigned_abs()));
    findings.or_ok(format!("PostgreSQL {version} takes writes, and holds {plays} in {size}."))
}

fn check_schema(checkup: &Checkup, findings: &mut Findings) {
    match checkup.schema_version {
        None => findings.add(
            Status::Problem,
            "No spinslip has ever used this database.",
            "If a restore was cut short, run it again. If not, start the server, or check that DATABASE_URL is the server's.",
        ),
        Some(version) if version > latest_schema_version() => findings.add(
            Status::Problem,
            "A newer spinslip has upgraded this database.",
            "Run that version or a later one.",
        ),
        Some(version) if version < latest_schema_version() => findings.add(
            Status::Warning,
            "This database is from an earlier spinslip, so it was checked only in part.",
            "Run `spinslip backup FILE`, and then start this version, which upgrades it.",
        ),
        Some(_) => {}
    }
}

fn check_server(
    Checkup { server, durability, write_failure, .. }: &Checkup,
    findings: &mut Findings,
) {
    if let Some(error) = write_failure {
        findings.add(
            Status::Problem,
            sentence(&format!("No play can be stored, since {error}")),
            "Free some space on its disk, and check that it is not read-only.",
        );
    }
    if server.damaged_pages > 0 {
        findings.add(
            Status::Problem,
            format!("PostgreSQL has met damaged data {}.", Count(server.damaged_pages).of("time")),
            "The disk may be failing. Make a backup now, keep the earlier ones, and restore onto another disk.",
        );
    }
    if !durability.fsync {
        findings.add(
            Status::Problem,
            "It has fsync off, so a power cut could lose plays.",
            "Set `fsync = on` in postgresql.conf, unless its host makes writes safe another way.",
        );
    }
    if !durability.full_page_writes {
        findings.add(
            Status::Warning,
            "It has full_page_writes off, so a power cut could damage it.",
            "Set `full_page_writes = on` in postgresql.conf, unless its disk never writes half a page, as on ZFS.",
        );
    }
    if server.free_connections < FEW_CONNECTIONS {
        findings.add(
            Status::Warning,
            "It has hardly any connections left.",
            "Lower the server's --pool-size, or raise max_connections in postgresql.conf.",
        );
    }
}

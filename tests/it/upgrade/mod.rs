//! What a release left on disk opens whole with today's binary.
//!
//! The files are in `tests/it/releases`, with the script that makes them.

mod backup;
mod database;
mod export;
mod release;
mod state_folder;

use sha2::{Digest, Sha256};

/// A database refuses to open once a migration that it has run is edited, even in a comment.
#[test]
fn released_migrations_never_change() {
    for (name, checksum) in [
        ("0001_initial.sql", "59ec422c36c68e6f8157bda3da5df4a5674110e53b95899815d0012f654947b1"),
        (
            "0002_now_playing_and_covers.sql",
            "ee20a8fad5b875a42ec9aa30e1455731ccd35c4e4736f2348aa4782a5900248e",
        ),
        (
            "0003_owner_passes.sql",
            "d83e5b336020d19af678537833679f8bffbe3c38bcfb6fddbd357f912764b616",
        ),
        ("0004_players.sql", "46651bdd544aae992cfa6b53be490c91f981222dd8ffab5c9df718baac642aa7"),
        ("0005_imports.sql", "1701cff70308c55bc8b605079e470dc966658b6d20e5f8c76d62f15de86e9bcd"),
        ("0006_totals.sql", "1f144b2eac1313ba6d518316d38d707f17d06ab8d3af7decee252e09ccdf89f8"),
        ("0007_whole_play.sql", "f35781fe1342c165ba1118a15b7573a24b3abaaa75dd0eaa54675e200d67cbe2"),
        (
            "0008_senders_and_scopes.sql",
            "cf8177f53f40b7a83e190bfe4ef815e3f4d7b1c561b8da0f04a2f2e9e620130c",
        ),
        (
            "0009_rejected_plays.sql",
            "710827ba686db29526f825727ca4221cc4cae2ec240fbe3034ae99e991871625",
        ),
        ("0010_jobs.sql", "4f41b679ef19c964663cd664570c4e2a49dc7c0f30cc1243a1df6d99d14a8152"),
        ("0011_listens.sql", "369d2fd0f902c47fdbf682f568b68417dbe5820e9bcc85c2b0dd0a4c4b91471f"),
        (
            "0012_tombstone_remains.sql",
            "717082d5414a280884389bdf23ffef105e1636189697638c3b01512396052da3",
        ),
        (
            "0013_now_playing_sender.sql",
            "711433004ed275b7cb3627209a5cc501ea5ce5eaaadd1d1b96a404a404e539d4",
        ),
        (
            "0014_count_everything.sql",
            "b8f67a883349636ad33217c96aa33d1ed600e80309b8327a5c1ac23ff9c74a20",
        ),
        (
            "0015_album_covers.sql",
            "34eac3d259770e0cf8da029d265b761851365e9b79261cea11d4a7bb966f08bd",
        ),
        ("0016_members.sql", "c43a477fa462207b9abd13bb2aa06783efdf63bc5a38100d7141a89c5ab70dcf"),
        ("0017_pages.sql", "4be1ede8d6e3d0c792f9ec6fab5bd6d30e458d1e066f0d79ec5e5846e183c69a"),
        (
            "0018_connections.sql",
            "9d16a757c44cbceffefb768c2934c12c3f0da193c9038f2cfa11c4942415fdde",
        ),
        ("0019_alerts.sql", "49e082cf495ef0c1906c4c9c08721108817b55fa413c80a20866febfa7a4921e"),
        (
            "0020_import_records.sql",
            "4394dacd494ddff517b08a4c092bb28d4aacf85a77957a0170a86782cd0b718d",
        ),
        ("0021_loves.sql", "9cf6f83a82c5e7c1518324f688cb6ed5ff34bb684b98d1be0ea35620de4b8248"),
        (
            "0022_player_sign_ins.sql",
            "45e358f7c259c7014bec9161f6a8d8c5fde91402fe1e2a829f66a61151dbbf42",
        ),
        (
            "0023_resubmissions.sql",
            "6f711d95f62f6deb15b72ac4c12f7b737b0c5227ec3ce2bdc1e6bc2c813fb00c",
        ),
        ("0024_backups.sql", "1f19a810fb5b004f830a927ca6b9494b540e8c2435c6b544f66373f1a2e3313a"),
        (
            "0025_shared_commits.sql",
            "1a5eded58ad5e617419b38fdf95cadb86f430db724c7c5aad3b7cab1ed51db03",
        ),
        (
            "0026_count_revisions.sql",
            "5a3f0262c8ac7911320ff7db6f80c460eeb5b3a3b850ba5929bacabcc157c73f",
        ),
    ] {
        let sql = std::fs::read(format!("{}/migrations/{name}", env!("CARGO_MANIFEST_DIR")));
        let found = hex::encode(Sha256::digest(sql.unwrap()));
        assert_eq!(found, checksum, "{name} is released; make the change in a new migration");
    }
}

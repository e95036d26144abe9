//! The owner's commands: imports, undos and corrections, each run again until it succeeds.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;
use tempfile::TempDir;
use tokio::time::sleep;

use super::ledger::{Heard, Ledger};
use crate::harness::*;

/// Only imported plays have it, so no correction changes what is relayed.
pub const IMPORTED_ARTIST: &str = "From a File";

/// What counting has made of the plays, without the numbers that it is free to choose.
const COUNTS: [&str; 5] = [
    "SELECT seen_at, id, spelling, is_listen, part_of, others, corrections FROM spinslip.placements",
    "SELECT id, kind, listens, first_at, name, artist FROM spinslip.entities",
    "SELECT first_day, days, listens FROM spinslip.day_counts",
    "TABLE spinslip.spelling_years",
    "TABLE spinslip.histogram",
];

pub struct OwnerCommands {
    database: Database,
    folder: TempDir,
    plays_a_file: usize,
    rounds: usize,
    /// Each command's first attempt is killed after this long.
    pub kill_after: Option<Duration>,
}

impl OwnerCommands {
    pub fn new(database: Database, plays_a_file: usize) -> Self {
        Self { database, folder: scratch_dir(), plays_a_file, rounds: 0, kill_after: None }
    }

    /// Imports two files and undoes one, makes a correction, and every other time undoes one.
    pub async fn round(&mut self, ledger: &Ledger) {
        self.rounds += 1;
        let kept = self.plays("Kept", self.plays_a_file);
        ledger.expect(&kept);
        self.import("kept", &kept).await;
        kept.iter()
            .for_each(|play| ledger.acknowledge("import", play, &[("seen_at", &play.seen_at())]));

        // The ledger never hears of the new ones, so any that stay count as invented.
        let tenth = self.plays_a_file / 10;
        let import =
            self.import("undone", &[&kept[..tenth], &self.plays("Undone", tenth)].concat()).await;
        self.run(&["import", "--undo", &import], "there is no import").await;

        let (album, name) = (self.album(), format!("Corrected {}", self.rounds % 3));
        self.run(
            &[
                "correction",
                "add",
                "--artist",
                IMPORTED_ARTIST,
                "--album",
                album,
                "--set-artist",
                &name,
            ],
            "",
        )
        .await;
        if self.rounds.is_multiple_of(2) {
            let oldest =
                self.ask("SELECT id FROM spinslip.corrections ORDER BY number LIMIT 1").await;
            self.run(&["correction", "undo", &oldest], "there is no").await;
        }
    }

    /// Asserts that the counts which were kept up through every fault equal those of a rebuild.
    pub async fn assert_counts_equal_a_rebuild(&self, phone: &Api) {
        let counts = async || {
            let mut counts = Vec::new();
            for path in
                ["summary", "top/artists", "top/albums?period=2019", "top/tracks?period=2005"]
            {
                let path = format!("/v1/{path}");
                let answer = async || Some(phone.get(&path).await).filter(|it| it.status != 503);
                counts.push(eventually("it has been counted", answer).await.json(200));
            }
            for rows in COUNTS {
                let digest = format!(
                    "SELECT count(*) || ' ' || sum(hashtextextended(it::text, 0)) FROM ({rows}) it"
                );
                counts.push(json!(self.ask(&digest).await));
            }
            counts
        };
        let before = counts().await;
        // A million plays take longer than `Process::run` waits.
        let mut rebuild = tokio::process::Command::from(spinslip(&["rebuild"]));
        assert!(
            rebuild
                .env("DATABASE_URL", self.database.url.as_str())
                .status()
                .await
                .unwrap()
                .success()
        );
        assert_eq!(before, counts().await);
    }

    fn album(&self) -> &'static str {
        ["Low", "High", "Slack"][self.rounds % 3]
    }

    /// They are a minute apart, from 2005 on, which is long before any that a player sends.
    fn plays(&self, title: &str, count: usize) -> Vec<Heard> {
        let first = self.rounds * self.plays_a_file;
        let play = |n| Heard {
            title: format!("{title} {n}"),
            artist: IMPORTED_ARTIST,
            album: if n % 100 == 0 { self.album() } else { "Tides" },
            duration_seconds: 50,
            unix_time: 1_104_537_600 + 60 * n as i64,
        };
        (first..first + count).map(play).collect()
    }

    /// Returns the import's id.
    async fn import(&self, name: &str, plays: &[Heard]) -> String {
        let name = format!("{name}-{}.jsonl", self.rounds);
        let path = self.folder.path().join(&name);
        std::fs::write(
            &path,
            String::from_iter(plays.iter().map(|it| format!("{}\n", it.as_listen()))),
        )
        .unwrap();
        self.run(&["import", path.to_str().unwrap()], "").await;
        self.ask(&format!("SELECT id FROM spinslip.imports WHERE file_name LIKE '%{name}'")).await
    }

    /// An attempt that got no answer may have succeeded, and the next one then says `if_done`.
    async fn run(&self, arguments: &[&str], if_done: &str) {
        if let Some(delay) = self.kill_after {
            let doomed =
                Process::spawn(spinslip(arguments).env("DATABASE_URL", self.database.url.as_str()));
            sleep(delay).await;
            doomed.signal(Signal::SIGKILL);
        }
        until(&format!("{arguments:?} succeeds"), async || {
            let run = self.database.run(arguments).await;
            run.status.success() || (!if_done.is_empty() && run.stderr.contains(if_done))
        })
        .await;
    }

    /// PostgreSQL may be down.
    async fn ask(&self, sql: &str) -> String {
        eventually(sql, async || self.database.try_column(sql).await.ok()).await.remove(0)
    }
}

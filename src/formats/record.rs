//! spinslip's own export: JSON Lines, with a header, a record a line and a trailer.

use std::io::{self, Write};

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

use crate::json::Fields;
use crate::model::{Checked, Play, SongStat};

pub const HEADER_KEY: &str = "spinslip_export";
pub const VERSION: u32 = 1;

const MAX_SOURCE_BYTES: usize = 64;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<P = Checked<Play>, S = Checked<SongStat>> {
    Play(StoredPlay<P>),
    SongStat(S),
    Deletion { id: Uuid, seen_at: DateTime<Utc>, source: String },
}

#[derive(Serialize)]
pub struct StoredPlay<P = Checked<Play>> {
    #[serde(flatten)]
    pub play: P,
    pub source: String,
    pub played_ms: Option<i32>,
}

impl<P: Serialize, S: Serialize> Record<P, S> {
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        write_line(output, self)
    }
}

impl Record {
    /// `None` for a line that is no valid record.
    pub fn read(line: &Fields<'_>) -> Option<Self> {
        let source = || line.scalar("source").filter(|source| source.len() <= MAX_SOURCE_BYTES);
        Some(match line.scalar("type")?.as_str() {
            "play" => Self::Play(StoredPlay {
                play: Checked::from_fields(line).ok()?,
                source: source()?,
                played_ms: line
                    .scalar("played_ms")
                    .and_then(|milliseconds| milliseconds.parse().ok()),
            }),
            "song_stat" => Self::SongStat(Checked::from_fields(line).ok()?),
            "deletion" => Self::Deletion {
                id: line.uuid("id").ok()??,
                seen_at: line.time("seen_at").ok()??.max(DateTime::UNIX_EPOCH),
                source: source()?,
            },
            _ => return None,
        })
    }
}

pub fn write_header(output: &mut impl Write, account: &str, now: DateTime<Utc>) -> io::Result<()> {
    write_line(output, &json!({HEADER_KEY: VERSION, "account": account, "exported_at": now}))
}

/// By which an import can tell that the file is whole.
pub fn write_trailer(output: &mut impl Write, records: u64) -> io::Result<()> {
    write_line(output, &json!({"type": "end", "records": records}))
}

fn write_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    output.write_all(b"\n")
}

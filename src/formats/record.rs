//! spinslip's own export: JSON Lines, with a header, a record a line and a trailer.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use uuid::Uuid;

use crate::artwork::restore_cover;
use crate::json::Fields;
use crate::model::{
    AlbumName, Checked, Correction, CoverChoice, Deletion, Details, Love, MAX_TEXT_CHARS, OldMatch,
    Play, Provenance, Remains, Sender, SongStat, StoredCorrection, StoredPlay, Track,
    tidy_optional,
};

pub const HEADER_KEY: &str = "spinslip_export";

/// Each version has only added fields and types of record, so one reader takes them all.
pub const VERSION: u32 = 4;

/// This bounds a source's name and a sender's id.
const MAX_NAME_BYTES: usize = 64;
const MAX_OTHER_SENDERS: usize = 1000;

pub enum Record<P = Checked<Play>, S = Checked<SongStat>> {
    Play(StoredPlay<P>),
    SongStat(S),
    Deletion(Deletion),
    Sender(Sender),
    Correction(StoredCorrection),
    /// A suggestion's id.
    Dismissal(Uuid),
    OldMatch(OldMatch),
    Cover(CoverChoice),
    Love(Love),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line<'a, P, S> {
    Play {
        #[serde(flatten)]
        play: &'a P,
        source: &'a str,
        played_ms: Option<i32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        received_at: Option<DateTime<Utc>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        sender_id: Option<&'a str>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        other_sender_ids: &'a [String],
    },
    SongStat(&'a S),
    Deletion {
        id: Uuid,
        seen_at: DateTime<Utc>,
        source: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        sender_id: Option<&'a str>,
        /// It is a string, since many JSON tools round a number of 64 bits.
        #[serde(skip_serializing_if = "Option::is_none")]
        track_key: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        remains: Option<&'a Remains>,
    },
    Sender {
        id: &'a str,
        label: &'a str,
    },
    Correction(&'a StoredCorrection),
    Match(&'a OldMatch),
    Love(&'a Love),
    Cover {
        #[serde(flatten)]
        name: &'a AlbumName,
        changed_at: DateTime<Utc>,
        /// It is in base64, and is null if the owner removed the looked-up cover.
        jpeg: Option<String>,
    },
    DismissedSuggestion {
        id: Uuid,
    },
}

impl<P: Serialize, S: Serialize> Record<P, S> {
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let line = match self {
            Self::Play(StoredPlay { play, provenance }) => Line::Play {
                play,
                source: &provenance.source,
                played_ms: provenance.played_ms,
                received_at: provenance.received_at,
                sender_id: provenance.sender.as_deref(),
                other_sender_ids: &provenance.other_senders,
            },
            Self::SongStat(stat) => Line::SongStat(stat),
            Self::Deletion(deletion) => Line::Deletion {
                id: deletion.id,
                seen_at: deletion.seen_at,
                source: &deletion.source,
                sender_id: deletion.sender.as_deref(),
                track_key: deletion.track_key.map(|key| key.to_string()),
                remains: deletion.remains.as_ref(),
            },
            Self::Sender(Sender { id, label }) => Line::Sender { id, label },
            Self::Correction(correction) => Line::Correction(correction),
            Self::OldMatch(old) => Line::Match(old),
            Self::Love(love) => Line::Love(love),
            Self::Cover(CoverChoice { name, image, changed_at }) => Line::Cover {
                name,
                changed_at: *changed_at,
                jpeg: image.as_ref().map(|image| BASE64_STANDARD.encode(&image.large)),
            },
            Self::Dismissal(id) => Line::DismissedSuggestion { id: *id },
        };
        write_line(output, &line)
    }
}

impl Record {
    /// `None` for a line that is no valid record.
    pub fn read(line: &Fields<'_>) -> Option<Self> {
        let is_short = |name: &String| name.len() <= MAX_NAME_BYTES;
        let name = |key| line.scalar(key).filter(is_short);
        let other_senders = || line.texts("other_sender_ids", MAX_OTHER_SENDERS);
        Some(match line.scalar("type")?.as_str() {
            "play" => Self::Play(StoredPlay {
                play: Checked::from_fields(line).ok()?,
                provenance: Provenance {
                    source: name("source")?,
                    sender: name("sender_id"),
                    other_senders: other_senders().into_iter().flatten().filter(is_short).collect(),
                    received_at: line.time("received_at").ok().flatten(),
                    played_ms: line.scalar("played_ms").and_then(|text| text.parse().ok()),
                },
            }),
            "song_stat" => Self::SongStat(Checked::from_fields(line).ok()?),
            "deletion" => Self::Deletion(Deletion {
                id: line.uuid("id").ok()??,
                seen_at: line.time("seen_at").ok()??.max(DateTime::UNIX_EPOCH),
                source: name("source")?,
                sender: name("sender_id"),
                track_key: line.scalar("track_key").and_then(|text| text.parse().ok()),
                remains: parsed(line, "remains").filter(Remains::is_valid),
            }),
            "sender" => Self::Sender(Sender {
                id: name("id")?,
                label: line.scalar("label").filter(|label| label.len() as u64 <= MAX_TEXT_CHARS)?,
            }),
            "correction" => Self::Correction(StoredCorrection {
                id: line.uuid("id").ok()??,
                created_at: line.time("created_at").ok()??.max(DateTime::UNIX_EPOCH),
                correction: Correction {
                    r#match: parsed(line, "match")?,
                    set: parsed(line, "set")?,
                }
                .check()
                .map(|checked| Correction::clone(&checked))
                .ok()?,
            }),
            "dismissed_suggestion" => Self::Dismissal(line.uuid("id").ok()??),
            "match" => Self::OldMatch(OldMatch {
                source: name("source")?,
                imported_id: line.uuid("imported_id").ok()??,
                play_id: line.uuid("play_id").ok()??,
            }),
            "cover" => Self::Cover(read_cover(line)?),
            "love" => Self::Love(read_love(line)?),
            _ => return None,
        })
    }
}

fn read_cover(line: &Fields<'_>) -> Option<CoverChoice> {
    let name = |key| {
        tidy_optional(line.scalar(key)).filter(|name| name.chars().count() as u64 <= MAX_TEXT_CHARS)
    };
    let image = match line.text("jpeg").ok()? {
        Some(jpeg) => Some(restore_cover(BASE64_STANDARD.decode(jpeg).ok()?).ok()?),
        None => None,
    };
    Some(CoverChoice {
        name: AlbumName { artist: name("artist")?, album: name("album")? },
        image,
        changed_at: line.time("changed_at").ok()??.max(DateTime::UNIX_EPOCH),
    })
}

fn read_love(line: &Fields<'_>) -> Option<Love> {
    let (score, recording_mbid) = (parsed(line, "score")?, line.uuid_if_valid("recording_mbid"));
    let details = Details {
        album_artist: line.scalar("album_artist"),
        artists: line.texts("artists", Details::MAX_ARTISTS),
        recording_mbid,
        release_mbid: line.uuid_if_valid("release_mbid"),
        release_group_mbid: line.uuid_if_valid("release_group_mbid"),
        ..Details::default()
    };
    let names = Track::named(line.scalar("artist"), line.scalar("title"));
    let love = match Love::of_track(Track { album: line.scalar("album"), details, ..names }, score)
    {
        Ok(love) => love,
        Err(_) => Love::of_recording(recording_mbid?, score),
    };
    // A time in the future would outrank whatever is said of the track later.
    let changed_at = line.time("changed_at").ok()??.clamp(DateTime::UNIX_EPOCH, love.changed_at);
    Some(Love { id: line.uuid("id").ok()??, changed_at, ..love })
}

fn parsed<T: DeserializeOwned>(line: &Fields<'_>, name: &str) -> Option<T> {
    serde_json::from_str(line.raw(name)?.get()).ok()
}

pub fn write_header(output: &mut impl Write, account: &str, now: DateTime<Utc>) -> io::Result<()> {
    write_line(output, &json!({HEADER_KEY: VERSION, "account": account, "exported_at": now}))
}

/// The trailer lets an import tell that the file is whole.
pub fn write_trailer(output: &mut impl Write, records: u64) -> io::Result<()> {
    write_line(output, &json!({"type": "end", "records": records}))
}

fn write_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *output, value)?;
    output.write_all(b"\n")
}

//! Writing plays as ListenBrainz's own export has them: a zip with a file of listens for each month.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use crate::model::Play;
use crate::mutex::lock;
use crate::services::listenbrainz::track_metadata;

/// A sender that does not know a track's length may say 0, which ListenBrainz refuses.
pub fn listen(mut play: Play) -> Value {
    play.track.duration_ms.take_if(|duration_ms| *duration_ms == 0);
    json!({"listened_at": play.seen_at.timestamp(), "track_metadata": track_metadata(&play.track)})
}

/// Each call returns the bytes of the zip that have become ready, so that it can be streamed.
pub struct ListenZip {
    zip: ZipWriter<StreamWriter<Ready>>,
    ready: Ready,
    member: String,
}

#[derive(Clone, Default)]
struct Ready(Arc<Mutex<Vec<u8>>>);

impl ListenZip {
    pub fn start(account: &str) -> Result<Self> {
        let ready = Ready::default();
        let mut zip = ZipWriter::new_stream(ready.clone());
        zip.start_file("user.json", SimpleFileOptions::default())?;
        serde_json::to_writer(&mut zip, &json!({"username": account}))?;
        Ok(Self { zip, ready, member: String::new() })
    }

    /// The plays must come oldest first.
    pub fn add(&mut self, play: Play, received_at: Option<DateTime<Utc>>) -> Result<Vec<u8>> {
        let member = play.seen_at.format("listens/%Y/%-m.jsonl").to_string();
        if member != self.member {
            self.zip.start_file(&member, SimpleFileOptions::default())?;
            self.member = member;
        }
        let inserted_at = received_at.unwrap_or(play.seen_at).timestamp();
        let mut listen = listen(play);
        listen["inserted_at"] = inserted_at.into();
        self.zip.write_all(format!("{listen}\n").as_bytes())?;
        Ok(self.ready.take())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.zip.finish()?;
        Ok(self.ready.take())
    }
}

impl Ready {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Write for Ready {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

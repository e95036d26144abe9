//! Writing listens as ListenBrainz's own export has them: a zip with a file of listens for each month.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use chrono::TimeDelta;
use serde_json::{Value, json};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use crate::model::{Play, Span};
use crate::mutex::lock;
use crate::services::listenbrainz::track_metadata;
use crate::store::{Account, Slice, Store};

const LISTENS_AT_ONCE: u32 = 1000;

/// A sender that does not know a track's length may say 0, which ListenBrainz refuses.
pub fn listen(mut play: Play) -> Value {
    play.track.duration_ms.take_if(|duration_ms| *duration_ms == 0);
    json!({"listened_at": play.seen_at.timestamp(), "track_metadata": track_metadata(&play.track)})
}

/// A program that counts the lines must get each listen once, however many senders reported it.
/// Returns the number of listens written.
pub async fn write_zip(
    store: &Store,
    account: &Account,
    output: &mut (impl AsyncWrite + Unpin),
) -> Result<u64> {
    let (mut zip, mut rest, limit) = (ListenZip::new(), Span::ALL, LISTENS_AT_ONCE);
    zip.add_line("user.json", &json!({"username": account.name}))?;
    loop {
        let mut page = store.listens(account.id, rest, Slice::Oldest { limit }).await?;
        let Some(newest) = page.first().map(|listen| listen.seen_at) else { break };
        // The page may end among listens that share a time, so those are paged by themselves.
        page.retain(|listen| listen.seen_at < newest);
        rest.start = newest + TimeDelta::microseconds(1);
        let (instant, mut skip) = (Span { start: newest, end: rest.start }, 0);
        loop {
            zip.add_listens(store, account, page).await?;
            output.write_all(&zip.ready.take()).await?;
            page = store.listens(account.id, instant, Slice::Newest { limit, skip }).await?;
            skip += i64::from(limit);
            if page.is_empty() {
                break;
            }
        }
    }
    // ListenBrainz's feedback has no names, so only a recording's id can say what was loved.
    let loves = store.loves(account).await?;
    for love in loves.listed().filter(|it| it.recording_mbid.is_some()) {
        let feedback = json!({
            "recording_msid": null,
            "recording_mbid": love.recording_mbid,
            "score": love.score,
            "created": love.changed_at.timestamp(),
        });
        zip.add_line("feedback.jsonl", &feedback)?;
    }
    zip.writer.finish()?;
    output.write_all(&zip.ready.take()).await?;
    output.flush().await?;
    Ok(zip.listens)
}

struct ListenZip {
    writer: ZipWriter<StreamWriter<Ready>>,
    ready: Ready,
    member: String,
    listens: u64,
}

/// The bytes of the zip that have been packed and not yet sent.
#[derive(Clone, Default)]
struct Ready(Arc<Mutex<Vec<u8>>>);

impl ListenZip {
    fn new() -> Self {
        let ready = Ready::default();
        Self {
            writer: ZipWriter::new_stream(ready.clone()),
            ready,
            member: String::new(),
            listens: 0,
        }
    }

    /// The page is newest first, and holds nothing older than the page before it.
    async fn add_listens(
        &mut self,
        store: &Store,
        account: &Account,
        page: Vec<Play>,
    ) -> Result<()> {
        let ids: Vec<_> = page.iter().map(|play| play.id).collect();
        let received = store.times_received(account.id, &ids).await?;
        for play in page.into_iter().rev() {
            let member = play.seen_at.format("listens/%Y/%-m.jsonl").to_string();
            let inserted_at = received.get(&play.id).unwrap_or(&play.seen_at).timestamp();
            let mut listen = listen(play);
            listen["inserted_at"] = inserted_at.into();
            self.add_line(&member, &listen)?;
            self.listens += 1;
        }
        Ok(())
    }

    fn add_line(&mut self, member: &str, line: &Value) -> Result<()> {
        if member != self.member {
            self.writer.start_file(member, SimpleFileOptions::default())?;
            member.clone_into(&mut self.member);
        }
        Ok(self.writer.write_all(format!("{line}\n").as_bytes())?)
    }
}

impl Ready {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Write for Ready {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Write::write(&mut *lock(&self.0), bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

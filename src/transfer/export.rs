//! Writing out one account, a page at a time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::pin::pin;

use anyhow::Result;
use chrono::{SecondsFormat, Utc};
use futures_util::TryStreamExt;
use serde::Deserialize;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::listenbrainz::{listen, write_zip};
use crate::formats::{Record, needs_formula_escape, write_header, write_trailer};
use crate::model::{Play, Provenance, SongStat, StoredPlay};
use crate::store::{Account, Cursor, Store};

type Line = Record<Play, SongStat>;

const STATS_AT_ONCE: u32 = 2000;
const CSV_COLUMNS: [&str; 9] =
    ["time", "artist", "title", "album", "duration_ms", "track_id", "url", "isrc", "source"];

#[derive(Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    /// Everything, for `import` to restore exactly
    #[value(alias = "spinslip")]
    Jsonl,
    /// The plays, for a spreadsheet
    Csv,
    /// The plays, as ListenBrainz's JSON Lines
    Listenbrainz,
    /// The listens, as corrected, in a zip like ListenBrainz's own export
    #[serde(rename = "listenbrainz-zip")]
    ListenbrainzZip,
}

/// Returns the number of plays written.
pub async fn export(
    store: &Store,
    account: &Account,
    format: ExportFormat,
    output: impl AsyncWrite,
) -> Result<u64> {
    let (mut output, mut page) = (pin!(output), Vec::new());
    match format {
        ExportFormat::Jsonl => write_header(&mut page, &account.name.to_string(), Utc::now())?,
        // Without the byte-order mark, Excel does not take it for UTF-8.
        ExportFormat::Csv => {
            page.extend(format!("\u{feff}{}\r\n", CSV_COLUMNS.join(",")).as_bytes())
        }
        ExportFormat::Listenbrainz => {}
        ExportFormat::ListenbrainzZip => return write_zip(store, account, &mut output).await,
    }

    let (mut plays, mut sender_ids) = (0, HashSet::new());
    let mut pages = pin!(store.scan_plays(account.id));
    while let Some(rows) = pages.try_next().await? {
        for row in rows.into_iter().filter(|row| row.is_visible || format == ExportFormat::Jsonl) {
            plays += 1;
            match format {
                ExportFormat::Jsonl => {
                    let Provenance { sender, other_senders, .. } = &row.provenance;
                    sender_ids.extend(sender.iter().chain(other_senders).cloned());
                    Line::Play(StoredPlay { play: row.play, provenance: row.provenance })
                        .write(&mut page)?;
                }
                ExportFormat::Csv => write_csv_row(&mut page, &row.play, &row.provenance.source)?,
                _ => page.extend(format!("{}\n", listen(row.play)).as_bytes()),
            }
        }
        output.write_all(&std::mem::take(&mut page)).await?;
    }
    output.write_all(&page).await?;

    if format == ExportFormat::Jsonl {
        let stats = write_stats(store, account, &mut output).await?;
        let deletions = store.deletions(account.id).await?;
        sender_ids.extend(deletions.iter().filter_map(|deletion| deletion.sender.clone()));
        let remains = deletions.iter().filter_map(|deletion| deletion.remains.as_ref());
        sender_ids.extend(remains.flat_map(|remains| remains.senders.clone()));
        let senders = store.senders(account.id).await?.into_iter();
        let senders = senders.filter(|sender| sender_ids.contains(&sender.id)).map(Line::Sender);
        let corrections = store.corrections(account.id).await?.corrections;
        let dismissals = store.dismissed_suggestions(account.id).await?;
        let old_matches = store.old_matches(account.id, None).await?;
        let rest = (deletions.into_iter().map(Line::Deletion).chain(senders))
            .chain(corrections.into_iter().map(Line::Correction))
            .chain(dismissals.into_iter().map(Line::Dismissal))
            .chain(old_matches.into_iter().map(Line::OldMatch))
            .chain(store.stored_loves(account.id).await?.into_iter().map(Line::Love))
            .collect();
        let covers = write_covers(store, account, &mut output).await?;
        let records = plays + stats + covers + write_lines(&mut output, rest).await?;
        let mut trailer = Vec::new();
        write_trailer(&mut trailer, records)?;
        output.write_all(&trailer).await?;
    }
    output.flush().await?;
    Ok(plays)
}

async fn write_stats(
    store: &Store,
    account: &Account,
    output: &mut (impl AsyncWrite + Unpin),
) -> Result<u64> {
    let (mut records, mut after) = (0, None);
    loop {
        let page = store.song_stats(account.id, after, STATS_AT_ONCE).await?;
        records += write_lines(output, page.rows.into_iter().map(Line::SongStat).collect()).await?;
        after = page.next.as_deref().and_then(Cursor::decode);
        if after.is_none() {
            return Ok(records);
        }
    }
}

async fn write_covers(
    store: &Store,
    account: &Account,
    output: &mut (impl AsyncWrite + Unpin),
) -> Result<u64> {
    let mut records = 0;
    for key in store.cover_choice_keys(account.id).await? {
        let choice = store.cover_choice(account.id, key).await?;
        records += write_lines(output, choice.into_iter().map(Line::Cover).collect()).await?;
    }
    Ok(records)
}

async fn write_lines(output: &mut (impl AsyncWrite + Unpin), lines: Vec<Line>) -> Result<u64> {
    let mut page = Vec::new();
    lines.iter().try_for_each(|line| line.write(&mut page))?;
    output.write_all(&page).await?;
    Ok(lines.len() as u64)
}

fn write_csv_row(page: &mut Vec<u8>, play: &Play, source: &str) -> Result<()> {
    let (track, time) = (&play.track, play.seen_at.to_rfc3339_opts(SecondsFormat::AutoSi, true));
    let duration_ms = track.duration_ms.map(|milliseconds| milliseconds.to_string());
    let optional = [&track.album, &duration_ms, &track.track_id, &track.url, &track.isrc]
        .map(|cell| cell.as_deref().unwrap_or_default());
    let cells =
        [time.as_str(), &track.artist, &track.title].into_iter().chain(optional).chain([source]);
    // Every cell is quoted, so that a spreadsheet that splits at semicolons finds no formula either.
    let mut row = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(512)
        .from_writer(page);
    row.write_record(cells.map(|cell| guarded(cell).into_owned()))?;
    Ok(row.flush()?)
}

/// An apostrophe makes a spreadsheet take the cell as text.
fn guarded(cell: &str) -> Cow<'_, str> {
    if needs_formula_escape(cell) { format!("'{cell}").into() } else { cell.into() }
}

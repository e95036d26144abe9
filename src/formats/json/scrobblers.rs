//! The JSON of scrobbling services. Their rows were accepted as plays once, so none is too short.

use crate::formats::Reason;
use crate::formats::parsed_file::ParsedFile;
use crate::formats::times::length_ms;
use crate::json::Fields;
use crate::model::{Details, Draft, Track};
use crate::services::{Scrobble, lastfm, listenbrainz};

/// No real row has more artists or aliases, and each one that is read takes memory.
const MAX_NAMES: usize = 1000;

pub fn lastfm(row: &Fields<'_>, file: &mut ParsedFile) -> Result<Draft, Reason> {
    row.raw("date").ok_or(Reason::NowPlaying)?;
    timed(lastfm::read_recent_track(row), file)
}

pub fn listenbrainz(row: &Fields<'_>, file: &mut ParsedFile) -> Result<Draft, Reason> {
    let mut scrobble = listenbrainz::read_listen(row);
    let metadata = row.object("track_metadata");
    let extra = metadata.object("additional_info");
    if extra.raw("duration_ms").is_none() {
        scrobble.track.duration_ms = milliseconds(&extra, "duration");
    }
    timed(scrobble, file)
}

fn timed(scrobble: Scrobble, file: &mut ParsedFile) -> Result<Draft, Reason> {
    Ok(Draft::new(file.clock.utc(scrobble.time.as_deref())?, scrobble.track))
}

pub fn lastfmstats(row: &Fields<'_>, file: &mut ParsedFile) -> Result<Draft, Reason> {
    let track = Track {
        album: row.scalar("album"),
        details: Details { release_mbid: row.uuid_if_valid("albumId"), ..Details::default() },
        ..Track::named(row.scalar("artist"), row.scalar("track"))
    };
    timed(Scrobble { time: row.scalar("date"), track }, file)
}

pub fn maloja(row: &Fields<'_>, file: &mut ParsedFile) -> Result<Draft, Reason> {
    let names = |named: &Fields<'_>| -> Vec<String> {
        let names = named.list("artists").take(MAX_NAMES);
        names.filter_map(|name| serde_json::from_str(name.get()).ok()).collect()
    };
    let track = row.object("track");
    let (album, artists) = (track.object("album"), names(&track));
    let artist = artists.join(", ");
    Ok(Draft {
        started_at: file.clock.utc(row.scalar("time").as_deref())?,
        track: Track {
            album: album.scalar("albumtitle"),
            duration_ms: milliseconds(&track, "length"),
            details: Details {
                album_artist: Some(names(&album).join(", ")),
                artists: Some(artists),
                ..Details::default()
            },
            ..Track::named(Some(artist), track.scalar("title"))
        },
        played_ms: milliseconds(row, "duration"),
    })
}

/// Koito's `image_url` is left out, since it may name a server in the listener's own network.
pub fn koito(row: &Fields<'_>, file: &mut ParsedFile) -> Result<Draft, Reason> {
    let (track, album, credits) =
        (row.object("track"), row.object("album"), primary_first(row, "artists"));
    let artists: Vec<_> = credits.iter().filter_map(alias).collect();
    let artist = artists.join(", ");
    let details = Details {
        album_artist: album.is_true("various_artists").then(|| "Various Artists".to_owned()),
        artists: Some(artists),
        artist_mbids: Some(credits.iter().filter_map(|it| it.uuid_if_valid("mbid")).collect()),
        recording_mbid: track.uuid_if_valid("mbid"),
        release_mbid: album.uuid_if_valid("mbid"),
        ..Details::default()
    };
    let track = Track {
        album: alias(&album),
        duration_ms: milliseconds(&track, "duration"),
        details,
        ..Track::named(Some(artist), alias(&track))
    };
    timed(Scrobble { time: row.scalar("listened_at"), track }, file)
}

/// Koito has no names, only lists of aliases.
fn alias(named: &Fields<'_>) -> Option<String> {
    primary_first(named, "aliases").iter().find_map(|alias| alias.scalar("alias"))
}

fn primary_first<'a>(parent: &Fields<'a>, list: &str) -> Vec<Fields<'a>> {
    let mut items: Vec<_> = parent.list(list).take(MAX_NAMES).filter_map(Fields::of).collect();
    items.sort_by_key(|item| !item.is_true("is_primary"));
    items
}

fn milliseconds(row: &Fields<'_>, seconds_key: &'static str) -> Option<i32> {
    length_ms(row.scalar_number(seconds_key)?)
}

//! The flags that describe a track.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::model::{Details, Track};
use crate::services::track_number;

#[derive(clap::Args)]
pub struct TrackArgs {
    /// Who played it
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    artist: Option<String>,
    /// The track's name
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    title: Option<String>,
    /// The release that it is on
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    album: Option<String>,
    /// The artist of the whole release, such as Various Artists
    #[arg(long, allow_hyphen_values = true, value_parser = tag())]
    album_artist: Option<String>,
    /// Its place on the release, such as 3 or 3/12; ignored if it is no number
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = tag())]
    track_number: Option<String>,
    /// The player's own id for the track
    #[arg(long, value_name = "ID", allow_hyphen_values = true, value_parser = tag())]
    track_id: Option<String>,
    /// The track's length; ignored if empty or out of range
    #[arg(long, value_name = "MS", allow_hyphen_values = true, value_parser = milliseconds)]
    duration_ms: Option<f64>,
    /// The cover's address
    #[arg(long, value_name = "URL", value_parser = tag())]
    artwork_url: Option<String>,
    /// The track's page
    #[arg(long, value_parser = tag())]
    url: Option<String>,
}

impl From<TrackArgs> for Track {
    fn from(args: TrackArgs) -> Self {
        let TrackArgs { artist, title, album, track_id, duration_ms, artwork_url, url, .. } = args;
        let details = Details {
            album_artist: args.album_artist,
            track_number: args.track_number.as_deref().and_then(track_number),
            ..Details::default()
        };
        let duration_ms = duration_ms.filter(|it| it.is_finite());
        let duration_ms = duration_ms.and_then(|it| i32::try_from(it.round() as i64).ok());
        Self {
            album,
            track_id,
            duration_ms,
            artwork_url,
            url,
            details,
            ..Self::named(artist, title)
        }
    }
}

/// A tag that is not UTF-8 is decoded lossily, so that the play is still queued.
fn tag() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|text: OsString| text.to_string_lossy().into_owned())
}

/// A hook passes an empty value for a stream, which has no length.
fn milliseconds(text: &str) -> Result<f64, &'static str> {
    if text.is_empty() { Ok(f64::INFINITY) } else { text.parse().map_err(|_| "must be a number") }
}

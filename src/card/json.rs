//! The card as JSON, for a page that draws its own.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Card, web_url};
use crate::wire::{Play, Track};

#[derive(Serialize, ToSchema)]
#[schema(as = Card)]
pub struct CardJson<'a> {
    account: &'a str,
    /// Null unless a player says that it is playing. A finished play never stands in for it.
    now_playing: Option<CardTrack<'a>>,
    /// Collapsed, newest first.
    plays: Vec<CardPlay<'a>>,
}

#[derive(Serialize, ToSchema)]
struct CardPlay<'a> {
    id: Uuid,
    #[serde(flatten)]
    track: CardTrack<'a>,
    seen_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
struct CardTrack<'a> {
    title: &'a str,
    artist: &'a str,
    album: Option<&'a str>,
    track_id: Option<&'a str>,
    duration_ms: Option<i32>,
    /// Null unless http(s).
    artwork_url: Option<&'a str>,
    /// Null unless http(s).
    url: Option<&'a str>,
}

impl<'a> From<&'a Card> for CardJson<'a> {
    fn from(card: &'a Card) -> Self {
        let plays = card.plays.iter().map(CardPlay::from).collect();
        Self { account: &card.account, now_playing: None, plays }
    }
}

impl<'a> From<&'a Play> for CardPlay<'a> {
    fn from(play: &'a Play) -> Self {
        Self { id: play.id, track: CardTrack::from(&play.track), seen_at: play.seen_at }
    }
}

impl<'a> From<&'a Track> for CardTrack<'a> {
    fn from(track: &'a Track) -> Self {
        Self {
            title: &track.title,
            artist: &track.artist,
            album: track.album.as_deref(),
            track_id: track.track_id.as_deref(),
            duration_ms: track.duration_ms,
            artwork_url: web_url(track.artwork_url.as_deref()),
            url: web_url(track.url.as_deref()),
        }
    }
}

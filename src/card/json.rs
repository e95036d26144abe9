//! The cards as JSON, for a page that draws its own.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Card, TopCard, web_url};
use crate::catalog::EntityId;
use crate::model::{Play, Track};

#[derive(Serialize, ToSchema)]
#[schema(as = Card)]
pub struct CardJson<'a> {
    account: &'a str,
    /// Null unless a player says that it is playing. A finished play never stands in for it.
    now_playing: Option<CardTrack<'a>>,
    /// The listens, newest first.
    plays: Vec<ListenJson<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = CardPlay)]
pub struct ListenJson<'a> {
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
    /// This server's copy of the cover, relative to the card's URL. Absent until it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cover_url: Option<&'a str>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = TopCard)]
pub struct TopJson<'a> {
    top: Vec<TopCardRow<'a>>,
}

#[derive(Serialize, ToSchema)]
struct TopCardRow<'a> {
    id: EntityId,
    name: &'a str,
    /// For an album or a track.
    #[serde(skip_serializing_if = "Option::is_none")]
    artist: Option<&'a str>,
    /// The number of its listens.
    plays: i64,
    /// This server's copy of the cover, relative to the card's URL. Absent until it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cover_url: Option<&'a str>,
}

impl TopCard {
    pub fn to_json(&self) -> String {
        let top = self.entries.iter().map(|entry| TopCardRow {
            id: entry.id,
            name: &entry.name,
            artist: entry.artist.as_deref(),
            plays: entry.listens,
            cover_url: entry.cover.as_ref().map(|cover| cover.path.as_str()),
        });
        serde_json::to_string(&TopJson { top: top.collect() }).expect("a card is plain data")
    }
}

impl Card {
    pub fn to_json(&self, limit: u32) -> String {
        let mut paths = self.covers.iter().map(|cover| Some(cover.as_ref()?.path.as_str()));
        let mut describe =
            |track| CardTrack { cover_url: paths.next().flatten(), ..CardTrack::new(track) };
        let now_playing = self.now_playing.as_ref().map(&mut describe);
        let plays = self.plays.iter().take(limit as usize);
        let plays =
            plays.map(|play| ListenJson { track: describe(&play.track), ..ListenJson::new(play) });
        let json = CardJson { account: &self.account, now_playing, plays: plays.collect() };
        serde_json::to_string(&json).expect("a card is plain data")
    }
}

impl<'a> ListenJson<'a> {
    pub fn new(listen: &'a Play) -> Self {
        Self { id: listen.id, track: CardTrack::new(&listen.track), seen_at: listen.seen_at }
    }
}

impl<'a> CardTrack<'a> {
    fn new(track: &'a Track) -> Self {
        Self {
            title: &track.title,
            artist: &track.artist,
            album: track.album.as_deref(),
            track_id: track.track_id.as_deref(),
            duration_ms: track.duration_ms,
            artwork_url: web_url(track.artwork_url.as_deref()),
            url: web_url(track.url.as_deref()),
            cover_url: None,
        }
    }
}

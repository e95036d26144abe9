//! The kinds of connection to other services, and the states that one can be in.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::hash::hash;

#[derive(
    Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Service {
    #[value(alias = "apple-music")]
    AppleMusic,
    /// Also Maloja, Koito or another spinslip
    Listenbrainz,
    /// Also Libre.fm
    Lastfm,
    /// An AT Protocol account, for teal.fm
    Pds,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Direction {
    /// Fetch plays from it
    In,
    /// Pass listens on to it
    Out,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ConnectionState {
    Ok,
    /// It will try again.
    Failing,
    NeedsSignIn,
}

/// One account at one service. Plays are never relayed to the one that they came from.
#[derive(Debug, Clone, Copy, PartialEq, sqlx::Type)]
#[sqlx(transparent)]
pub struct RemoteId(i64);

impl Service {
    /// Its name in requests and commands.
    pub fn key(self) -> &'static str {
        match self {
            Self::AppleMusic => "apple_music",
            Self::Listenbrainz => "listenbrainz",
            Self::Lastfm => "lastfm",
            Self::Pds => "pds",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::AppleMusic => "Apple Music",
            Self::Listenbrainz => "ListenBrainz",
            Self::Lastfm => "Last.fm",
            Self::Pds => "Your PDS",
        }
    }

    /// What a server at another address speaks.
    pub fn protocol(self) -> &'static str {
        match self {
            Self::AppleMusic => "Apple Music’s API",
            Self::Listenbrainz => "ListenBrainz’s API",
            Self::Lastfm => "Last.fm’s API",
            Self::Pds => "AT Protocol",
        }
    }

    pub fn default_url(self) -> &'static str {
        match self {
            Self::AppleMusic => "https://api.music.apple.com",
            Self::Listenbrainz => "https://api.listenbrainz.org",
            Self::Lastfm => "https://ws.audioscrobbler.com",
            Self::Pds => "https://bsky.social",
        }
    }

    pub fn directions(self) -> &'static [Direction] {
        match self {
            Self::AppleMusic => &[Direction::In],
            Self::Listenbrainz => &[Direction::Out, Direction::In],
            Self::Lastfm | Self::Pds => &[Direction::Out],
        }
    }

    /// What a listener calls the service at this URL.
    pub fn name_at(self, url: &str) -> &str {
        let address = url.split_once("://").map_or(url, |(_, address)| address);
        let host = address.split('/').next().unwrap_or(address);
        if url == self.default_url() { self.name() } else { host }
    }
}

impl Direction {
    pub fn key(self) -> &'static str {
        match self {
            Self::In => "in",
            Self::Out => "out",
        }
    }
}

impl ConnectionState {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Ok => "working",
            Self::Failing => "failing",
            Self::NeedsSignIn => "needs a sign-in",
        }
    }
}

impl RemoteId {
    /// The header in which one spinslip tells another whose plays it relays.
    pub const HEADER: &str = "x-spinslip-origin";

    /// It is stored, so its derivation must never change.
    pub fn of(place: &str, account: &str) -> Self {
        Self(hash(place, [account]))
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().ok().map(Self)
    }
}

impl fmt::Display for RemoteId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

//! One description of a play, and how each sender spells it.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

pub use Sender::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sender {
    /// This token and the next use the native route.
    #[default]
    Phone,
    Tablet,
    /// This token and the next use the ListenBrainz API.
    Player,
    Speaker,
    /// This token uses the Last.fm API.
    Scrobbler,
    LastfmFile,
    SpotifyFile,
    CsvFile,
}

impl Sender {
    pub fn label(self) -> &'static str {
        match self {
            Phone => "phone",
            Tablet => "tablet",
            Player => "player",
            Speaker => "speaker",
            Scrobbler => "scrobbler",
            LastfmFile => "lastfm_export",
            SpotifyFile => "spotify_extended",
            CsvFile => "csv",
        }
    }

    pub fn is_native(self) -> bool {
        matches!(self, Phone | Tablet)
    }

    pub fn is_file(self) -> bool {
        matches!(self, LastfmFile | SpotifyFile | CsvFile)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Play {
    pub sender: Sender,
    pub at: DateTime<Utc>,
    pub artist: String,
    pub title: String,
    pub artists: Option<Vec<String>>,
    pub album: Option<String>,
    pub album_artist: Option<String>,
    pub release: Option<Uuid>,
    pub release_group: Option<Uuid>,
    /// This is the track's duration, or for Spotify how long it was played.
    pub seconds: Option<i64>,
}

/// So many seconds after midnight on 1 January 2024, in UTC.
pub fn time(seconds: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(1_704_067_200 + seconds, 0).unwrap()
}

/// The phone's play at `time(seconds)`.
pub fn heard(artist: &str, title: &str, seconds: i64) -> Play {
    Play { at: time(seconds), artist: artist.into(), title: title.into(), ..Play::default() }
}

pub fn tide(sender: Sender, seconds: i64) -> Play {
    heard("Ana", "Tide", seconds).by(sender)
}

impl Play {
    pub fn by(self, sender: Sender) -> Self {
        Self { sender, ..self }
    }

    pub fn later_ms(self, ms: i64) -> Self {
        Self { at: self.at + TimeDelta::milliseconds(ms), ..self }
    }

    pub fn lasting(self, seconds: i64) -> Self {
        Self { seconds: Some(seconds), ..self }
    }

    pub fn crediting(self, artists: &[&str]) -> Self {
        Self { artists: Some(artists.iter().map(|name| name.to_string()).collect()), ..self }
    }

    pub fn on(self, album: &str) -> Self {
        Self { album: Some(album.into()), ..self }
    }

    pub fn of(self, album_artist: &str) -> Self {
        Self { album_artist: Some(album_artist.into()), ..self }
    }

    pub fn release(self, n: u128) -> Self {
        Self { release: Some(Uuid::from_u128(0xa000 + n)), ..self }
    }

    pub fn release_group(self, n: u128) -> Self {
        Self { release_group: Some(Uuid::from_u128(0xb000 + n)), ..self }
    }

    /// The native route takes any id. The other ways in derive theirs as this does.
    pub fn id(&self) -> Uuid {
        const NAMESPACE: Uuid = Uuid::from_u128(0x5f3c_9a52_61d7_4b0e_8a14_c2e7_90b6_d3f1);
        let Self { sender, at, artist, title, .. } = self;
        let name = if sender.is_native() {
            format!("{sender:?}\0{at}\0{artist}\0{title}")
        } else {
            format!("{}\0{artist}\0{title}", at.timestamp()).to_lowercase()
        };
        Uuid::new_v5(&NAMESPACE, name.as_bytes())
    }

    /// Leaves out what the sender's format has no place for.
    pub fn carried(mut self) -> Self {
        if self.sender.is_file() {
            self.artists = None;
        }
        if self.sender == LastfmFile {
            self.seconds = None;
        }
        if self.sender == SpotifyFile {
            (self.album_artist, self.release, self.release_group) = (None, None, None);
            self.seconds = self.seconds.or(Some(30));
        }
        self
    }

    fn ms(&self) -> Option<i64> {
        self.seconds.map(|seconds| seconds * 1000)
    }

    pub fn native(&self) -> Value {
        json!({
            "id": self.id(), "seen_at": self.at, "artist": self.artist, "title": self.title,
            "artists": self.artists, "album": self.album, "album_artist": self.album_artist,
            "release_mbid": self.release, "release_group_mbid": self.release_group,
            "duration_ms": self.ms(),
        })
    }

    pub fn listenbrainz(&self) -> Value {
        json!({"listened_at": self.at.timestamp(), "track_metadata": {
            "artist_name": self.artist, "track_name": self.title, "release_name": self.album,
            "additional_info": {
                "artist_names": self.artists, "release_artist_name": self.album_artist,
                "release_mbid": self.release, "release_group_mbid": self.release_group,
                "duration_ms": self.ms(),
            },
        }})
    }

    /// Spotify stamps the end, and the importer takes the played time off again.
    fn spotify(&self) -> Value {
        let played = TimeDelta::seconds(self.seconds.unwrap_or(30));
        json!({
            "ts": self.at + played, "ms_played": played.num_milliseconds(),
            "master_metadata_album_artist_name": self.artist,
            "master_metadata_track_name": self.title,
            "master_metadata_album_album_name": self.album,
        })
    }
}

/// The file in which their one sender would export these plays.
pub fn file_of(plays: &[Play]) -> Vec<u8> {
    let time_column = match plays[0].sender {
        SpotifyFile => return Value::from_iter(plays.iter().map(Play::spotify)).to_string().into(),
        LastfmFile => "uts",
        _ => "time",
    };
    let columns = "artist,title,album,album_artist,release_mbid,release_group_mbid,duration_ms";
    let mut table = csv::Writer::from_writer(format!("{time_column},{columns}\n").into_bytes());
    for play in plays {
        let Play { artist, title, album, album_artist, release, release_group, .. } = play;
        let second = play.at.timestamp();
        let row = (second, artist, title, album, album_artist, release, release_group, play.ms());
        table.serialize(row).unwrap();
    }
    table.into_inner().unwrap()
}

//! The formats, and the source that each one's plays record.

use serde::Serialize;

/// A zip's formats are imported in this order, so that the most precise times are stored first when
/// two formats hold the same plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Format {
    Spinslip,
    ListenBrainzZip,
    ListenBrainzLines,
    ListenBrainzArray,
    SpotifyExtended,
    ApplePlayActivity,
    LastfmJson,
    LastfmUts,
    LastfmStats,
    Maloja,
    Koito,
    Rockbox,
    YoutubeMusic,
    SpotifyAccount,
    LastfmHeaderless,
    Csv,
    AppleDailyTracks,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spinslip => "spinslip",
            Self::ListenBrainzZip => "listenbrainz_zip",
            Self::ListenBrainzLines => "listenbrainz_jsonl",
            Self::ListenBrainzArray => "listenbrainz_array",
            Self::SpotifyExtended => "spotify_extended",
            Self::ApplePlayActivity => "apple_play_activity",
            Self::LastfmJson => "lastfm_json",
            Self::LastfmUts => "lastfm_csv_uts",
            Self::LastfmStats => "lastfmstats",
            Self::Maloja => "maloja",
            Self::Koito => "koito",
            Self::Rockbox => "rockbox",
            Self::YoutubeMusic => "youtube_music",
            Self::SpotifyAccount => "spotify_account",
            Self::LastfmHeaderless => "lastfm_csv_headerless",
            Self::Csv => "csv",
            Self::AppleDailyTracks => "apple_daily_tracks",
        }
    }

    /// What its plays record as their source. Formats that hold the very same rows share one.
    pub fn source(self) -> &'static str {
        match self {
            Self::ListenBrainzZip | Self::ListenBrainzLines | Self::ListenBrainzArray => {
                "listenbrainz_export"
            }
            Self::LastfmJson | Self::LastfmUts | Self::LastfmStats => "lastfm_export",
            other => other.name(),
        }
    }
}

impl From<Format> for &'static str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

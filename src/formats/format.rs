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
    SpotifyExtendedCsv,
    ApplePlayActivity,
    LastfmJson,
    LastfmUts,
    LastfmStats,
    LastfmOfficial,
    Lastexport,
    PanoLines,
    PanoCsv,
    Maloja,
    Koito,
    Rockbox,
    YoutubeMusic,
    SpotifyAccount,
    Tidal,
    LastfmHeaderless,
    Csv,
    AppleDailyTracks,
    ItunesLibrary,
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
            Self::SpotifyExtendedCsv => "spotify_extended_csv",
            Self::LastfmOfficial => "lastfm_official",
            Self::Lastexport => "lastexport",
            Self::PanoLines => "pano_jsonl",
            Self::PanoCsv => "pano_csv",
            Self::Tidal => "tidal",
            Self::ItunesLibrary => "itunes_library",
        }
    }

    /// What a message calls it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Spinslip => "spinslip's own export",
            Self::ListenBrainzZip | Self::ListenBrainzLines | Self::ListenBrainzArray => {
                "a ListenBrainz export"
            }
            Self::SpotifyExtended | Self::SpotifyExtendedCsv => "Spotify's extended history",
            Self::SpotifyAccount => "Spotify's account data",
            Self::ApplePlayActivity => "Apple Music's Play Activity",
            Self::AppleDailyTracks => "Apple Music's Daily Tracks",
            Self::LastfmJson
            | Self::LastfmUts
            | Self::LastfmStats
            | Self::LastfmOfficial
            | Self::LastfmHeaderless
            | Self::Lastexport => "a Last.fm export",
            Self::PanoLines | Self::PanoCsv => "Pano Scrobbler's log",
            Self::Maloja => "a Maloja export",
            Self::Koito => "a Koito export",
            Self::Rockbox => "a Rockbox log",
            Self::YoutubeMusic => "YouTube's history",
            Self::Tidal => "Tidal's history",
            Self::Csv => "a table of plays",
            Self::ItunesLibrary => "an iTunes or Music library",
        }
    }

    /// What its plays record as their source. Formats that hold the very same rows share one.
    pub fn source(self) -> &'static str {
        match self {
            Self::ListenBrainzZip | Self::ListenBrainzLines | Self::ListenBrainzArray => {
                "listenbrainz_export"
            }
            Self::LastfmJson | Self::LastfmUts | Self::LastfmStats => "lastfm_export",
            Self::PanoLines | Self::PanoCsv => "pano",
            other => other.name(),
        }
    }
}

impl From<Format> for &'static str {
    fn from(format: Format) -> Self {
        format.name()
    }
}

//! What each column of a table may be called, with the likeliest meaning first.

pub const ARTIST: &[&str] = &["artist", "artistname", "artists", "artistnames", "performer"];
pub const TITLE: &[&str] =
    &["title", "tracktitle", "trackname", "songtitle", "songname", "song", "track", "name"];
pub const ALBUM: &[&str] = &["album", "albumname", "albumtitle", "releasename", "release"];
pub const MOMENT: &[&str] = &[
    "uts",
    "utctime",
    "timeutc",
    "datetimeutc",
    "timestamputc",
    "playedatutc",
    "seenat",
    "playedat",
    "listenedat",
    "scrobbledat",
    "startedat",
    "timestamp",
    "unixtime",
    "datetime",
    "playedtime",
    "timeplayed",
    "starttime",
    "time",
    "played",
];
pub const DAY: &[&str] = &["dateutc", "date", "dateplayed", "day"];
pub const ALBUM_ARTIST: &[&str] = &["albumartist", "albumartistname", "releaseartistname"];

/// `number` is Rockbox's. `track` is a number only where another column is the title.
pub const TRACK_NUMBER: &[&str] = &["tracknumber", "trackno", "tracknum", "number", "track"];
pub const ARTIST_MBID: &[&str] = &["artistmbid", "artistmbids", "musicbrainzartistid"];

/// Last.fm and Rockbox call a recording a track.
pub const RECORDING_MBID: &[&str] = &["recordingmbid", "trackmbid", "musicbrainztrackid"];
pub const RELEASE_MBID: &[&str] = &["releasembid", "albummbid", "musicbrainzalbumid"];
pub const RELEASE_GROUP_MBID: &[&str] = &["releasegroupmbid", "musicbrainzreleasegroupid"];
pub const ARTWORK_URL: &[&str] = &["artworkurl", "coverurl", "imageurl"];

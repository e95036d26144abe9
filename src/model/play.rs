//! A play, and what makes two plays the same track.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use url::Url;
use uuid::Uuid;
use validator::Validate;

use super::check::{Checked, Item, not_empty, storable_year, to_microseconds};
use super::details::Details;
use super::hash::hash;
use super::text::{MAX_TEXT_CHARS, fold, tidy, tidy_optional};

/// One sender's report that a track was played.
#[derive(Debug, Clone, PartialEq, Validate)]
pub struct Play {
    /// The id is the same on every resend, which is what makes a resend harmless.
    pub id: Uuid,
    #[validate(nested)]
    pub track: Track,
    #[validate(custom(function = storable_year))]
    pub seen_at: DateTime<Utc>,
}

/// What was played.
#[derive(Debug, Clone, Default, PartialEq, Validate)]
pub struct Track {
    #[validate(custom(function = not_empty), length(max = MAX_TEXT_CHARS))]
    pub title: String,
    #[validate(custom(function = not_empty), length(max = MAX_TEXT_CHARS))]
    pub artist: String,
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub album: Option<String>,
    /// The player's own id for the track.
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub track_id: Option<String>,
    pub duration_ms: Option<i32>,
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub artwork_url: Option<String>,
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub url: Option<String>,
    #[validate(length(max = MAX_TEXT_CHARS))]
    pub isrc: Option<String>,
    pub details: Details,
}

impl Track {
    /// A missing name becomes an empty one, which the check then refuses.
    pub fn named(artist: Option<String>, title: Option<String>) -> Self {
        let (artist, title) = (artist.unwrap_or_default(), title.unwrap_or_default());
        Self { artist, title, ..Self::default() }
    }

    /// The sender's artwork, or else that of the release.
    pub fn cover_url(&self) -> Option<Cow<'_, str>> {
        let sent = self.artwork_url.as_deref().map(Cow::Borrowed);
        sent.or_else(|| self.details.cover_url().map(Cow::Owned))
    }

    /// Its `url`, if others may see that. Any other address could show somebody's folders or password.
    pub fn web_page(&self) -> Option<Url> {
        Url::parse(self.url.as_deref()?).ok().filter(|url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().is_none()
        })
    }

    /// Equal for the same `track_id` or, without one, the same artist and title in any case.
    ///
    /// It is stored with every play, so its derivation must never change. Keys are compared only
    /// within one second of one account, for which 64 bits are plenty.
    pub fn key(&self) -> i64 {
        // Tidied text holds no NUL, so the parts cannot run into each other.
        match &self.track_id {
            Some(track_id) => hash("id", [track_id]),
            None => hash("name", [fold(&self.artist), fold(&self.title)]),
        }
    }

    fn tidied(self) -> Self {
        Self {
            title: tidy(self.title),
            artist: tidy(self.artist),
            album: tidy_optional(self.album),
            track_id: tidy_optional(self.track_id),
            duration_ms: self.duration_ms.filter(|duration_ms| *duration_ms >= 0),
            artwork_url: tidy_optional(self.artwork_url),
            url: tidy_optional(self.url),
            isrc: tidy_optional(self.isrc),
            details: self.details.tidied(),
        }
    }
}

/// The id for a play whose sender has none: the same for the same second, artist and title in any
/// case, so that a resend adds nothing. Stored ids derive from it, so it must never change.
pub fn derived_id(seen_at: DateTime<Utc>, track: &Track) -> Uuid {
    const NAMESPACE: Uuid = Uuid::from_u128(0x5f3c_9a52_61d7_4b0e_8a14_c2e7_90b6_d3f1);
    let (artist, title) = (fold(&tidy(&track.artist)), fold(&tidy(&track.title)));
    Uuid::new_v5(&NAMESPACE, format!("{}\0{artist}\0{title}", seen_at.timestamp()).as_bytes())
}

impl Checked<Play> {
    /// No rule concerns the id, so the play stays checked.
    pub fn with_id(self, id: Uuid) -> Self {
        Self(Play { id, ..self.0 })
    }
}

impl Item for Play {
    fn tidied(self) -> Self {
        Self { id: self.id, track: self.track.tidied(), seen_at: to_microseconds(self.seen_at) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn track_keys_and_derived_ids_stay_what_databases_already_hold() {
        let named = Track { title: "Low Tide".into(), artist: "ÅSA".into(), ..Track::default() };
        let with_id = Track { track_id: Some("1440000001".into()), ..named.clone() };
        let seen_at = DateTime::from_timestamp(1_700_000_000, 5000).unwrap();
        assert_eq!(
            derived_id(seen_at, &with_id).to_string(),
            "a7563d4b-e9e6-5f38-b513-552e99e1d264"
        );
        assert_eq!(named.key(), 6_866_841_248_115_659_792);
        assert_eq!(with_id.key(), 7_371_295_731_008_539_326);
    }
}

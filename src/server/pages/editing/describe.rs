//! A correction in a listener's words.

use std::fmt;

use chrono::{DateTime, Utc};

use crate::model::{Conditions, Correction, Edits, Play};
use crate::server::pages::viewer::Viewer;
use crate::words::Count;

pub struct Description {
    /// Such as `Every listen by “Anna”`.
    pub which: String,
    /// Such as `The artist becomes “Ana”.`
    pub what: String,
}

impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}. {}", self.which, self.what)
    }
}

/// A correction of chosen plays is named by the first of them that is among `plays`.
pub fn describe(viewer: &Viewer, correction: &Correction, plays: &[Play]) -> Description {
    Description { which: which(viewer, &correction.r#match, plays), what: what(&correction.set) }
}

fn which(viewer: &Viewer, conditions: &Conditions, plays: &[Play]) -> String {
    let Conditions { artist, album, title, sender, from, to, ids } = conditions;
    let start = match ids.as_deref() {
        None => "Every listen".to_owned(),
        Some(ids) => match plays.iter().find(|play| ids.contains(&play.id)) {
            Some(Play { track, seen_at, .. }) => {
                let others = if ids.len() > 1 { ", with the others chosen" } else { "" };
                format!(
                    "“{}” by “{}” on {}{others}",
                    track.title,
                    track.artist,
                    viewer.local(seen_at)
                )
            }
            None => Count::from(ids.len()).of("chosen play"),
        },
    };
    let named = |word, name: &Option<String>| Some(format!(" {word} “{}”", name.as_ref()?));
    let timed = |word, time: &Option<DateTime<Utc>>| {
        Some(format!(" {word} {}", viewer.local(time.as_ref()?)))
    };
    let parts =
        [named("of", title), named("by", artist), named("on", album), named("from", sender)];
    let parts = parts.into_iter().chain([timed("since", from), timed("before", to)]);
    parts.flatten().fold(start, |text, part| text + &part)
}

fn what(Edits { artist, artists, album, album_artist, title, hidden }: &Edits) -> String {
    let becomes =
        |field, name: &Option<String>| Some(format!("The {field} becomes “{}”.", name.as_ref()?));
    let sentences = [
        becomes("title", title),
        becomes("artist", artist),
        artists.as_ref().map(|names| format!("It counts for “{}”.", names.join("” and “"))),
        becomes("album", album),
        becomes("album artist", album_artist),
        hidden.then(|| "It is hidden.".to_owned()),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

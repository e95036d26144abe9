//! YouTube Music's part of Google Takeout's history, which words each title as a sentence in the
//! account's language.

use crate::formats::Reason;
use crate::formats::former::Reading;
use crate::formats::parsed_file::ParsedFile;
use crate::json::Fields;
use crate::model::{Draft, Track, fold};

/// What comes before a title, and what after it.
#[derive(Clone, Copy)]
struct Wording(&'static str, &'static str);

/// What a file's sentences have shown of its language.
#[derive(Default)]
pub struct YoutubeWordings {
    /// With this, a sentence that fits no wording is not about watching.
    pub is_language_known: bool,
    last: Option<Wording>,
    fitting: u64,
    unfitting: u64,
}

impl YoutubeWordings {
    /// In a language that is not known a title may fit by chance, but never half of them.
    pub fn shows_other_events(&self) -> bool {
        (1..=self.fitting).contains(&self.unfitting)
    }
}

const WATCHED: [Wording; 8] = [
    Wording("Watched ", ""),
    Wording("Vous avez regardé ", ""),
    Wording("", " を視聴しました"),
    Wording("", " angesehen"),
    Wording("Has visto ", ""),
    Wording("Assistiu a ", ""),
    Wording("Hai guardato ", ""),
    Wording("Obejrzano: ", ""),
];

/// Earlier releases knew only these, and kept any other wording as part of the title.
const FORMERLY_WATCHED: [Wording; 2] = [WATCHED[0], WATCHED[1]];

const RATED: [Wording; 2] = [Wording("Liked ", ""), Wording("Disliked ", "")];

impl Wording {
    /// YouTube writes some of the spaces as no-break spaces.
    fn title_in(self, sentence: &str) -> Option<String> {
        let (Self(before, after), spaced) = (self, sentence.replace('\u{a0}', " "));
        let title = spaced.strip_prefix(before)?.strip_suffix(after)?;
        Some(sentence.chars().skip(before.chars().count()).take(title.chars().count()).collect())
    }
}

pub fn music(row: &Fields<'_>, parsed_file: &mut ParsedFile) -> Result<Draft, Reason> {
    let is_music =
        row.scalar("header").is_some_and(|header| header.replace('\u{a0}', " ") == "YouTube Music");
    let is_advert = row.raw("details").is_some_and(|details| details.get().contains("Google Ads"));
    if !is_music || is_advert {
        return Err(Reason::NotMusic);
    }
    let sentence = row.scalar("title").ok_or(Reason::NoName)?;
    let channel =
        row.list("subtitles").next().and_then(Fields::of).and_then(|first| first.scalar("name"));
    let channel = channel.ok_or(Reason::NoName)?;
    let (artist, title) = artist_and_title(&channel, &watched_title(&sentence, parsed_file)?)
        .ok_or(Reason::ArtistUnknown)?;
    let track = Track { url: row.scalar("titleUrl"), ..Track::named(Some(artist), Some(title)) };
    let draft = Draft::new(parsed_file.clock.utc(row.scalar("time").as_deref())?, track);

    let former_title = FORMERLY_WATCHED.iter().find_map(|wording| wording.title_in(&sentence));
    let former = Track::named(Some(draft.track.artist.clone()), former_title.or(Some(sentence)));
    if channel.ends_with(" - Topic") {
        parsed_file.current().note_as_written(&draft, Reading::of(draft.started_at, &former));
    }
    Ok(draft)
}

/// Where two wordings fit, as in `Watched Pots angesehen`, the rows before it tell the language.
fn watched_title(sentence: &str, parsed_file: &mut ParsedFile) -> Result<String, Reason> {
    let seen = &mut parsed_file.youtube;
    let mut wordings = seen.last.into_iter().chain(WATCHED);
    if let Some((wording, title)) = wordings.find_map(|it| Some((it, it.title_in(sentence)?))) {
        seen.last = Some(wording);
        seen.fitting += 1;
        return Ok(title);
    }
    if seen.is_language_known || RATED.iter().any(|wording| wording.title_in(sentence).is_some()) {
        return Err(Reason::OtherEvent);
    }
    seen.unfitting += 1;
    parsed_file.current().rows.warn(
        "some titles may still hold YouTube's word for \"Watched\"; if so, undo this import, set the \
         Google account's language to English and export again",
    );
    Ok(sentence.to_owned())
}

/// `None` for a channel that is only an uploader.
fn artist_and_title(channel: &str, video: &str) -> Option<(String, String)> {
    if let Some(artist) = channel.strip_suffix(" - Topic") {
        // `Release` stands in for an artist that YouTube lacks.
        return (artist != "Release").then(|| (artist.to_owned(), video.to_owned()));
    }
    let (credit, title) = video.split_once(" - ")?;
    let letters = |text: &str| fold(text).replace(|c: char| !c.is_alphanumeric(), "");
    let owner = letters(channel.strip_suffix("VEVO").unwrap_or(channel));
    // The credit may go on to name guests.
    let mut first_words = String::new();
    let is_owners = credit.split_whitespace().any(|word| {
        first_words += &letters(word);
        !owner.is_empty() && first_words == owner
    });
    is_owners.then(|| (credit.to_owned(), title.to_owned()))
}

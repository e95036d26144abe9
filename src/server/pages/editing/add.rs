//! Adding a listen or a whole album by hand.

use std::sync::LazyLock;

use askama::Template;
use axum::extract::State;
use chrono::TimeDelta;
use regex::Regex;
use serde::Deserialize;

use crate::catalog::{EntityId, Kind, fold_name};
use crate::model::{Checked, Details, Draft, Period, Play, Span, Track, positive_ms};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageError, PageResult, not_found, page};
use crate::store::{Entity, ListenFilter, PlayPosition, Side};
use crate::words::{Count, sentence};

const MAX_TRACKS: usize = 200;

/// The next track starts this long after one whose length is not given.
const USUAL_LENGTH: TimeDelta = TimeDelta::seconds(210);

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\d{1,3})(?:[.)]|\s+-)?\s+(\S.*)").expect("a valid pattern"));
static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(.*\S)\s+\(?(\d{1,3}(?::[0-5]\d){1,2})\)?$").expect("a valid pattern")
});

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    artist: String,
    album: String,
    /// One on each line.
    titles: String,
    time: String,
}

#[derive(Deserialize)]
pub struct Like {
    album: Option<EntityId>,
    track: Option<EntityId>,
}

#[derive(Template)]
#[template(path = "pages/editing/add.html")]
struct AddPage {
    form: Form,
    problem: Option<String>,
    viewer: Session,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(like): Query<Like>,
) -> PageResult {
    let form =
        match like.album.map(|id| (Kind::Albums, id)).or(like.track.map(|id| (Kind::Tracks, id))) {
            Some((kind, id)) => filled_in(&app, &session, kind, id).await?,
            None => Form::default(),
        };
    page(AddPage { form, problem: None, viewer: session })
}

pub async fn add(app: App, session: Session, form: Form) -> PageResult<Outcome> {
    let plays = match form.plays(&session) {
        Ok(plays) => plays,
        Err(problem) => {
            let page = AddPage { form, problem: Some(sentence(&problem)), viewer: session };
            return Err(PageError::Refused(ApiError::bad_request(problem), page.to_string()));
        }
    };
    let new = app.ingest.add_by_hand(session.account.id, &plays).await?;
    let known = (new < plays.len())
        .then(|| format!("You already had {}, or had deleted them.", plays.len() - new));
    let notice = Notice {
        details: Vec::from_iter(known),
        ..Notice::new(format!("Added {}.", Count::from(new).of("listen")))
    };
    let last_day = plays.last().map(|play| Period::Day(session.day_of(play.seen_at)));
    Ok(notice.on(session.link("history").with("date", last_day.unwrap_or_default())))
}

/// The tracks of an album are put in the order of their numbers, or else of when they were first heard.
async fn filled_in(app: &App, session: &Session, kind: Kind, id: EntityId) -> PageResult<Form> {
    let (store, account) = (&app.store, session.account.id);
    let missing = || not_found("that is no longer in your history");
    let Entity { name, artist, .. } = store.entity(account, kind, id).await?.ok_or_else(missing)?;
    let filter = ListenFilter { entities: vec![(kind, id)], ..ListenFilter::default() };
    let limit = if kind == Kind::Albums { MAX_TRACKS as u32 } else { 1 };
    let oldest = Side::After(PlayPosition::at(Span::ALL.start));
    let mut tracks: Vec<Track> = Vec::new();
    for Play { track, .. } in
        store.browse_listens(account, &filter, oldest, limit).await?.listens.into_iter().rev()
    {
        if !tracks.iter().any(|known| fold_name(&known.title) == fold_name(&track.title)) {
            tracks.push(track);
        }
    }
    tracks.sort_by_key(|track| track.details.track_number.unwrap_or(i32::MAX));
    let artist = artist.unwrap_or_default();
    let line = |track: &Track| {
        let needs_artist =
            fold_name(&track.artist) != fold_name(&artist) || track.title.contains(" | ");
        let by = if needs_artist { format!("{} | ", track.artist) } else { String::new() };
        // Without a length, the end of a title such as "John 3:16" would be taken for one.
        let seconds =
            track.duration_ms.map(|ms| ms / 1000).or(LENGTH.is_match(&track.title).then_some(0));
        let length = seconds.map(|seconds| format!(" {}:{:02}", seconds / 60, seconds % 60));
        format!("{by}{}{}", track.title, length.unwrap_or_default())
    };
    let album = if kind == Kind::Albums {
        Some(name)
    } else {
        tracks.first().and_then(|it| it.album.clone())
    };
    let titles = Vec::from_iter(tracks.iter().map(line)).join("\n");
    Ok(Form { artist, album: album.unwrap_or_default(), titles, time: String::new() })
}

impl Form {
    /// Without a time, the last track ends now.
    fn plays(&self, session: &Session) -> Result<Vec<Checked<Play>>, String> {
        let tracks = self.tracks();
        if !(1..=MAX_TRACKS).contains(&tracks.len()) {
            return Err(format!("give 1 to {MAX_TRACKS} titles, each on a line of its own"));
        }
        let length = |track: &Track| {
            track.duration_ms.map_or(USUAL_LENGTH, |ms| TimeDelta::milliseconds(ms.into()))
        };
        let mut start = match self.time.trim() {
            "" => session.now - tracks.iter().map(length).sum::<TimeDelta>(),
            time => session.parse_time_field(time)?,
        };
        let mut plays = Vec::new();
        for track in tracks {
            if start >= Span::so_far(session.now).end {
                return Err(format!(
                    "“{}” would start in the future; give an earlier time",
                    track.title
                ));
            }
            let next = start + length(&track);
            let play = Draft::new(start, track).check();
            plays.push(play.map_err(|fault| format!("the {fault}").replace("seen_at", "time"))?);
            start = next;
        }
        Ok(plays)
    }

    /// A line may begin with its number and its own artist, and end with its length, as when a list
    /// of tracks is pasted. A number is part of the title unless all lines are numbered in order.
    fn tracks(&self) -> Vec<Track> {
        let lines: Vec<_> =
            self.titles.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let unnumbered = lines.iter().zip(1..).map(|(line, place)| {
            let (_, [number, rest]) = NUMBER.captures(line)?.extract();
            (number.parse() == Ok(place) && lines.len() > 1).then_some(rest)
        });
        let lines = unnumbered.collect::<Option<Vec<_>>>().unwrap_or_else(|| lines.clone());
        let has_other_artists = lines.iter().any(|line| line.contains(" | "));
        let tracks = lines.into_iter().map(|line| {
            let timed = LENGTH.captures(line).map(|found| found.extract().1);
            let seconds = |length: &str| {
                length.split(':').fold(0.0, |sum, part| sum * 60.0 + part.parse().unwrap_or(0.0))
            };
            let duration_ms = timed.and_then(|[_, length]| positive_ms(seconds(length) * 1000.0));
            let line = timed.map_or(line, |[rest, ..]| rest);
            let (artist, title) = line.split_once(" | ").unwrap_or((&self.artist, line));
            let album_artist = Some(self.artist.clone()).filter(|_| has_other_artists);
            Track {
                album: Some(self.album.clone()),
                duration_ms,
                details: Details { album_artist, ..Details::default() },
                ..Track::named(Some(artist.to_owned()), Some(title.to_owned()))
            }
        });
        tracks.collect()
    }
}

//! Rejected batches: what was wrong with each, rescuing its good plays, and mending its bad ones.

use std::collections::HashMap;
use std::sync::LazyLock;

use askama::Template;
use axum::extract::State;
use regex::Regex;
use serde::Deserialize;
use uuid::Uuid;

use crate::ingest::{SentPlay, items_of};
use crate::json::mended;
use crate::model::{Checked, Play, Track};
use crate::server::App;
use crate::server::http::error::ApiError;
use crate::server::http::extract::Query;
use crate::server::pages::access::Session;
use crate::server::pages::forms::{Notice, Outcome};
use crate::server::pages::reply::{PageResult, bad_request, not_found, page};
use crate::store::RejectedSummary;
use crate::words::{Count, sentence};

/// A page shows this many bad items, and as many good ones.
const MAX_ITEMS_SHOWN: usize = 200;
const MAX_EXCERPT_CHARS: usize = 2000;

#[derive(Template)]
#[template(path = "pages/setup/rejected_list.html")]
struct ListPage {
    viewer: Session,
    batches: Vec<RejectedSummary>,
}

#[derive(Template)]
#[template(path = "pages/setup/rejected_batch.html")]
struct BatchPage<'a> {
    viewer: Session,
    batch: &'a RejectedSummary,
    body: &'a str,
    bad: ItemGroup<'a>,
    good: ItemGroup<'a>,
    stored: HashMap<Uuid, Play>,
    /// How many of the bad plays that are not stored can be added as they are.
    readable: usize,
    skip: usize,
}

#[derive(Default)]
struct ItemGroup<'a> {
    count: usize,
    shown: Vec<Item<'a>>,
}

struct Item<'a> {
    place: usize,
    json: &'a str,
    sent: SentPlay,
    problem: Option<String>,
}

#[derive(Deserialize)]
pub struct Which {
    id: Option<Uuid>,
    /// How many items of each group come before those shown.
    #[serde(default)]
    skip: usize,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    Rescue {
        id: Uuid,
    },
    Delete {
        id: Uuid,
    },
    Mend(Mending),
    /// Adds the bad plays whose names and times can be read.
    AddReadable {
        id: Uuid,
    },
    /// Takes the batch off the home page, and keeps it.
    Dismiss {
        id: Uuid,
    },
}

#[derive(Deserialize)]
pub struct Mending {
    id: Uuid,
    place: String,
    #[serde(default)]
    skip: String,
    title: String,
    artist: String,
    album: String,
    time: String,
}

pub async fn show(
    State(app): State<App>,
    session: Session,
    Query(Which { id, skip }): Query<Which>,
) -> PageResult {
    let account = session.account.id;
    let Some(id) = id else {
        return page(ListPage {
            batches: app.store.rejected_batches(account).await?.rejected,
            viewer: session,
        });
    };
    let batch = app.store.rejected_batch(account, id).await?;
    let body = mended(&batch.body);
    let (mut bad, mut good) = (ItemGroup::default(), ItemGroup::default());
    if let Ok((source, items)) = items_of(&body) {
        for (place, item) in items.enumerate() {
            let group = if item.checked.is_err() { &mut bad } else { &mut good };
            group.count += 1;
            if group.count > skip && group.shown.len() < MAX_ITEMS_SHOWN {
                let sent = SentPlay::read(id, place, source, &item);
                let problem = item.checked.err().map(|refusal| in_words(&refusal.to_string()));
                group.shown.push(Item { place, json: item.json, sent, problem });
            }
        }
    }
    let readable: Vec<_> = SentPlay::readable(&batch).iter().map(|play| play.id).collect();
    let ids: Vec<_> = bad.shown.iter().map(|item| item.sent.id).chain(readable.clone()).collect();
    let stored = app.store.plays_with_ids(account, &ids).await?;
    let stored: HashMap<_, _> = stored.into_iter().map(|play| (play.id, play)).collect();
    let readable = readable.iter().filter(|id| !stored.contains_key(id)).count();
    page(BatchPage {
        viewer: session,
        batch: &batch.summary,
        body: &body,
        bad,
        good,
        stored,
        readable,
        skip,
    })
}

pub async fn act(app: App, session: Session, action: Action) -> PageResult<Outcome> {
    let (account, list) = (session.account.id, session.link("rejected"));
    match action {
        Action::Rescue { id } => {
            let replay = app.ingest.replay(account, id).await.map_err(ApiError::from)?;
            let (new, known) =
                (Count::from(replay.receipt.inserted), Count::from(replay.receipt.duplicates));
            let stats = Count::from(replay.receipt.song_stats);
            let details = [
                (known.0 > 0).then(|| format!("You already had {known}.")),
                (stats.0 > 0)
                    .then(|| format!("Kept {} from your library.", stats.of("play count"))),
            ];
            let details = details.into_iter().flatten().collect();
            Ok(Notice { details, ..Notice::new(format!("Rescued {}.", new.of("play"))) }
                .on(list.with("id", id)))
        }
        Action::Delete { id } => {
            app.store.delete_rejected(account, id).await?;
            Ok(Notice::new("Deleted that batch.").on(list))
        }
        Action::AddReadable { id } => {
            let batch = app.store.rejected_batch(account, id).await?;
            let new = app.ingest.add_mended(account, &batch, &SentPlay::readable(&batch)).await?;
            Ok(Notice::new(format!("Added {}.", Count::from(new).of("play")))
                .on(list.with("id", id)))
        }
        Action::Dismiss { id } => {
            app.store.note_replay(account, id).await?;
            Ok(Notice::new("The home page no longer mentions it. It is still kept here.").on(list))
        }
        Action::Mend(mending) => {
            let page = list.with("id", mending.id).with("skip", &mending.skip);
            Ok(mend(&app, &session, mending).await?.on(page))
        }
    }
}

async fn mend(app: &App, session: &Session, mending: Mending) -> PageResult<Notice> {
    let Mending { id, place, title, artist, album, time, .. } = mending;
    let batch = app.store.rejected_batch(session.account.id, id).await?;
    let found = place.parse().ok().and_then(|place| SentPlay::find(&batch, place));
    let sent =
        found.filter(|it| it.is_play).ok_or_else(|| not_found("that batch has no such play"))?;
    // The field has only whole seconds, and cannot tell the two halves of a clock change apart.
    let seen_at = match sent
        .seen_at
        .filter(|at| session.time_field(*at).starts_with(&time) && time.len() >= 16)
    {
        Some(unchanged) => unchanged,
        None => session.parse_time_field(&time).map_err(bad_request)?,
    };
    let track = Track { title, artist, album: Some(album), ..sent.track };
    let play = Checked::new(Play { id: sent.id, track, seen_at });
    let play = play.map_err(|fault| bad_request(in_words(&format!("plays[0].{fault}"))))?;
    let added = format!("“{}” is in your history now.", play.track.title);
    Ok(match app.ingest.add_mended(session.account.id, &batch, &[play]).await? {
        0 => Notice::new("You already had that play, or have deleted it."),
        _ => Notice::new(added),
    })
}

/// Says what a sender was told, such as `plays[3].artist must not be empty`, as a listener would.
fn in_words(refusal: &str) -> String {
    static BAD_FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\w+\[\d+\]\.(\w+) ([^(]*)").expect("a valid pattern"));
    let Some((_, [field, problem])) = BAD_FIELD.captures(refusal).map(|found| found.extract())
    else {
        return "It did not come in a form that spinslip can read.".to_owned();
    };
    let field = field.replace("seen_at", "time").replace("duration_ms", "length").replace('_', " ");
    sentence(&match problem.trim_end() {
        "is required" | "must not be empty" => format!("the {field} is missing"),
        problem if problem.ends_with("characters") => format!("the {field} is too long"),
        problem if problem.contains("years") => format!("the {field} {problem}"),
        _ => format!("the {field} cannot be read"),
    })
}

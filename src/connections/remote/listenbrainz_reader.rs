//! Fetching listens from ListenBrainz, a page at a time, from the newest back.

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::listenbrainz::Listenbrainz;
use super::{Fetched, SignedIn, Source};
use crate::client::SendError;
use crate::ingest::Polled;
use crate::json::Fields;
use crate::services::listenbrainz::read_listen_with_id;

const PAGE_LISTENS: i64 = 100;

/// Pages are cut by time, so a second with more than a page of listens needs the largest there is.
const LARGEST_PAGE_LISTENS: i64 = 1000;

/// A player that was offline sends old listens, so every thirtieth poll goes back further.
const POLLS_PER_LOOK_BACK: u32 = 30;
const LOOK_BACK: TimeDelta = TimeDelta::days(14);

pub struct ListenbrainzReader {
    pub service: Listenbrainz,
    pub user_name: String,
}

/// All times are Unix seconds.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    connected_at: i64,
    /// When the last poll that was finished began.
    read_up_to: i64,
    polls: u32,
    unfinished: Option<Paging>,
}

/// A poll that takes several pages goes on from here, also after a failure.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Paging {
    began_at: i64,
    back_to: i64,
    before: Option<i64>,
    count: i64,
}

impl Bookmark {
    fn at(now: i64) -> Self {
        Self { connected_at: now, read_up_to: now, polls: 0, unfinished: None }
    }

    fn paging(&self, now: i64) -> Paging {
        let looks_back = (self.polls + 1).is_multiple_of(POLLS_PER_LOOK_BACK);
        let back_to =
            self.read_up_to.min(if looks_back { now - LOOK_BACK.num_seconds() } else { now });
        self.unfinished.unwrap_or(Paging {
            began_at: now,
            back_to,
            before: None,
            count: PAGE_LISTENS,
        })
    }
}

fn has_arrived_since(time: i64, listen: &Value) -> bool {
    listen["listened_at"].as_i64() >= Some(time) || listen["inserted_at"].as_i64() > Some(time)
}

impl Paging {
    /// `max_ts` is exclusive, and the page may have ended amid the listens of one second.
    fn after(self, listens: &[Value], oldest_of_all: Option<i64>) -> Option<Self> {
        let oldest = listens.iter().filter_map(|listen| listen["listened_at"].as_i64()).min()?;
        let is_full = listens.len() as i64 >= self.count;
        if is_full && self.count < LARGEST_PAGE_LISTENS && self.before == oldest.checked_add(1) {
            return Some(Self { count: LARGEST_PAGE_LISTENS, ..self });
        }
        let has_older = is_full || oldest_of_all.is_some_and(|time| time < oldest);
        let before = oldest.saturating_add(1).min(self.before.map_or(i64::MAX, |it| it - 1));
        let next = Self { before: Some(before), count: PAGE_LISTENS, ..self };
        (has_older && oldest >= self.back_to && before >= oldest).then_some(next)
    }
}

impl ListenbrainzReader {
    /// Maloja and Koito know tokens but list nothing, so a page is read too.
    pub fn sign_in(service: Listenbrainz) -> Result<SignedIn, SendError> {
        let (signed_in, bookmark) = (service.sign_in()?, Bookmark::at(Utc::now().timestamp()));
        Self { service, user_name: signed_in.user_name.clone().unwrap_or_default() }
            .page(None, 1)?;
        Ok(SignedIn { bookmark: Some(json!(bookmark).to_string()), ..signed_in })
    }

    /// The listens, and the time of the oldest that the user has.
    fn page(
        &self,
        before: Option<i64>,
        count: i64,
    ) -> Result<(Vec<Value>, Option<i64>), SendError> {
        let name = String::from_iter(byte_serialize(self.user_name.as_bytes())).replace('+', "%20");
        let mut query = vec![("count", count)];
        query.extend(before.map(|time| ("max_ts", time)));
        let mut reply = self.service.get(&format!("/1/user/{name}/listens"), &query)?;
        let oldest = reply["payload"]["oldest_listen_ts"].as_i64();
        match reply.pointer_mut("/payload/listens").map(Value::take) {
            Some(Value::Array(listens)) => Ok((listens, oldest)),
            _ => Err(SendError::outage(
                "it does not list listens, so nothing can be fetched from it",
            )),
        }
    }
}

impl Source for ListenbrainzReader {
    /// Plays that are read twice have the same id, so pages may overlap.
    fn fetch(&self, bookmark: &str) -> Result<Fetched, SendError> {
        let now = Utc::now().timestamp();
        let mut bookmark = serde_json::from_str(bookmark).unwrap_or_else(|_| Bookmark::at(now));
        let paging = bookmark.paging(now);
        let (listens, oldest_of_all) = self.page(paging.before, paging.count)?;

        let mut polled = Polled::default();
        // What the service held before the connection was made is for an import to bring.
        for listen in listens.iter().filter(|it| has_arrived_since(bookmark.connected_at, it)) {
            let json = listen.to_string();
            let (scrobble, id) = read_listen_with_id(&Fields::parse(&json).unwrap_or_default());
            match scrobble.check_with_id(id) {
                Ok(play) => polled.plays.push(play),
                Err(fault) if has_arrived_since(bookmark.read_up_to - 1, listen) => {
                    polled.bad.push((scrobble, fault));
                }
                // An earlier poll has kept it.
                Err(_) => {}
            }
        }
        bookmark.unfinished = paging.after(&listens, oldest_of_all);
        let has_more = bookmark.unfinished.is_some();
        if !has_more {
            (bookmark.read_up_to, bookmark.polls) = (paging.began_at, bookmark.polls + 1);
        }
        polled.bookmark = json!(bookmark).to_string();
        Ok(Fetched { polled, has_more })
    }
}

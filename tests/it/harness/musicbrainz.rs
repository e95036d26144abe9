//! A stand-in for MusicBrainz's search and the Cover Art Archive, which enforces their documented
//! limits. It follows musicbrainz.org/doc/MusicBrainz_API and /doc/Cover_Art_Archive/API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use uuid::Uuid;

use super::artwork::{Colour, png_in};

pub struct MusicBrainz {
    /// Each service has its own address, as the real ones have their own hosts.
    search_address: String,
    archive_address: String,
    state: Shared,
}

type Shared = Arc<Mutex<Service>>;

#[derive(Default)]
struct Service {
    release_groups: Vec<Value>,
    /// Where each front is stored, by its `release/{mbid}` or `release-group/{mbid}`.
    fronts: HashMap<String, String>,
    /// How many more requests under each path get 503.
    overloads: HashMap<String, usize>,
    last_search_at: Option<Instant>,
    requests: Vec<String>,
    searches: Vec<String>,
    user_agents: Vec<String>,
    violations: Vec<String>,
}

impl MusicBrainz {
    pub async fn start() -> Self {
        let state = Shared::default();
        let serve = async |routes: Router<Shared>| {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap().to_string();
            let routes = routes.layer(from_fn_with_state(state.clone(), admit));
            tokio::spawn(axum::serve(listener, routes.with_state(state.clone())).into_future());
            address
        };
        let archive = Router::new()
            .route("/{kind}/{mbid}/front-500", get(front))
            .route("/download/{colour}", get(download))
            .route("/items/{colour}", get(item));
        let search_address = serve(Router::new().route("/ws/2/release-group", get(search))).await;
        Self { search_address, archive_address: serve(archive).await, state }
    }

    /// The flags that point a server here. The first two allow the archive's host.
    pub fn flags(&self) -> Vec<String> {
        vec![
            "--cover-hosts".to_owned(),
            self.archive_address.clone(),
            format!("--musicbrainz-url=http://{}", self.search_address),
            format!("--cover-art-archive-url=http://{}", self.archive_address),
        ]
    }

    /// Adds an album with a cover. Searches rank albums in the order in which they were added.
    pub fn add_album(&self, artist: &str, title: &str, colour: Colour) -> Uuid {
        let id = Uuid::new_v4();
        let artist_id = Uuid::new_v5(&Uuid::nil(), artist.as_bytes());
        let credit = json!({"name": artist, "artist": {"id": artist_id, "name": artist}});
        let group =
            json!({"id": id, "title": title, "primary-type": "Album", "artist-credit": [credit]});
        self.state.lock().unwrap().release_groups.push(group);
        self.add_front(&format!("release-group/{id}"), colour);
        id
    }

    pub fn add_front(&self, path: &str, colour: Colour) {
        let url = format!("http://{}/download/{}", self.archive_address, hex::encode(colour));
        self.redirect_front(path, &url);
    }

    pub fn redirect_front(&self, path: &str, url: &str) {
        self.state.lock().unwrap().fronts.insert(path.to_owned(), url.to_owned());
    }

    /// Answers 503 to the next requests whose path starts like this.
    pub fn overload(&self, path: &str, requests: usize) {
        self.state.lock().unwrap().overloads.insert(path.to_owned(), requests);
    }

    /// The path of each request to either service.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The album's name in each search that was answered.
    pub fn searches(&self) -> Vec<String> {
        self.state.lock().unwrap().searches.clone()
    }

    pub fn user_agents(&self) -> Vec<String> {
        self.state.lock().unwrap().user_agents.clone()
    }
}

/// Breaking a rule of the services fails any test.
impl Drop for MusicBrainz {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.state.lock().unwrap().violations, [""; 0]);
        }
    }
}

impl Service {
    fn refuse(&mut self, status: StatusCode, violation: String) -> Response {
        self.violations.push(violation.clone());
        (status, Json(json!({"error": violation}))).into_response()
    }

    fn refusal(&mut self, path: &str, user_agent: &str) -> Option<Response> {
        self.requests.push(path.to_owned());
        self.user_agents.push(user_agent.to_owned());
        if !user_agent.contains('/') {
            return Some(self.refuse(StatusCode::FORBIDDEN, "no name and version".to_owned()));
        }
        if path.starts_with("/ws/2/") {
            let last = self.last_search_at.replace(Instant::now());
            if let Some(gap) =
                last.map(|at| at.elapsed()).filter(|gap| *gap < Duration::from_secs(1))
            {
                let violation = format!("two requests within {gap:?}");
                return Some(self.refuse(StatusCode::SERVICE_UNAVAILABLE, violation));
            }
        }
        let mut overloads = self.overloads.iter_mut();
        let (_, left) = overloads.find(|(start, left)| path.starts_with(*start) && **left > 0)?;
        *left -= 1;
        Some(StatusCode::SERVICE_UNAVAILABLE.into_response())
    }
}

async fn admit(State(state): State<Shared>, request: Request, next: Next) -> Response {
    let user_agent = request.headers().get("user-agent").map_or("", |text| text.to_str().unwrap());
    let refusal = state.lock().unwrap().refusal(request.uri().path(), user_agent);
    match refusal {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

/// Like the real search, this finds a phrase anywhere in a name, and gives its first hit 100.
async fn search(
    State(state): State<Shared>,
    Query(parameters): Query<HashMap<String, String>>,
) -> Response {
    let mut service = state.lock().unwrap();
    let limit = parameters.get("limit").map_or(25, |limit| limit.parse().unwrap());
    let is_valid = (1..=100).contains(&limit) && parameters["fmt"] == "json";
    let Some([title, artist]) = parse_query(&parameters["query"]).filter(|_| is_valid) else {
        return service.refuse(StatusCode::BAD_REQUEST, format!("bad search: {parameters:?}"));
    };
    service.searches.push(title.clone());
    let has = |name: &Value, phrase: &str| {
        name.as_str().unwrap().to_lowercase().contains(&phrase.to_lowercase())
    };
    let mut hits = service.release_groups.clone();
    hits.retain(|hit| has(&hit["title"], &title) && has(&hit["artist-credit"][0]["name"], &artist));
    let count = hits.len();
    hits.truncate(limit);
    hits.iter_mut().enumerate().for_each(|(rank, hit)| hit["score"] = json!(100 - rank));
    Json(json!({"count": count, "offset": 0, "release-groups": hits})).into_response()
}

fn parse_query(query: &str) -> Option<[String; 2]> {
    let (title, rest) = parse_phrase(query.strip_prefix("releasegroup:")?)?;
    let (artist, rest) = parse_phrase(rest.strip_prefix(" AND artist:")?)?;
    rest.is_empty().then_some([title, artist])
}

/// Reads a quoted phrase as Lucene does, and returns it with the text after it.
fn parse_phrase(text: &str) -> Option<(String, &str)> {
    let (mut phrase, mut characters) = (String::new(), text.strip_prefix('"')?.chars());
    loop {
        match characters.next()? {
            '"' => return Some((phrase, characters.as_str())),
            '\\' => phrase.push(characters.next()?),
            character => phrase.push(character),
        }
    }
}

async fn front(
    State(state): State<Shared>,
    Path((kind, mbid)): Path<(String, String)>,
) -> Response {
    let mut service = state.lock().unwrap();
    if mbid.parse::<Uuid>().is_err() {
        return service.refuse(StatusCode::BAD_REQUEST, format!("{mbid} is no UUID"));
    }
    match service.fronts.get(&format!("{kind}/{mbid}")) {
        Some(url) => Redirect::temporary(url).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// The Internet Archive sends a download on to the machine that stores it.
async fn download(Path(colour): Path<String>) -> Response {
    (StatusCode::FOUND, [("location", format!("/items/{colour}"))]).into_response()
}

async fn item(Path(colour): Path<String>) -> Vec<u8> {
    png_in(hex::decode(colour).unwrap().try_into().unwrap(), 40, 40)
}

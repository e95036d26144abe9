//! The exact URL to type into each player.

use askama::Template;

use crate::server::pages::access::Session;
use crate::server::pages::reply::{PageResult, page};

/// A player, where its setting is, and what follows the server's own URL there.
const PLAYERS: [(&str, &str, &str); 8] = [
    (
        "Navidrome",
        "Set ND_LISTENBRAINZ_BASEURL, then link ListenBrainz in your personal settings.",
        "/1/",
    ),
    ("Jellyfin", "In the ListenBrainz plugin, as its API URL.", ""),
    ("Web Scrobbler", "Under Accounts, as ListenBrainz's API URL.", "/1/submit-listens"),
    ("Pano Scrobbler", "As a custom ListenBrainz account.", "/"),
    (
        "multi-scrobbler",
        "As the url of a ListenBrainz client, with the account's name as its username.",
        "",
    ),
    (
        "A Last.fm or GNU FM client",
        "Sign in with the account's name, and the token as the password.",
        "/2.0/",
    ),
    ("spinslip's own client", "spinslip login --server URL", ""),
    ("An app of your own", "POST batches, with the token in X-Ingest-Token.", "/v1/ingest"),
];

#[derive(Template)]
#[template(path = "pages/setup/players.html")]
struct PlayersPage {
    viewer: Session,
}

pub async fn show(session: Session) -> PageResult {
    page(PlayersPage { viewer: session })
}

//! What to type into each player.

use askama::Template;
use axum::extract::State;

use crate::server::App;
use crate::server::pages::access::Session;
use crate::server::pages::reply::{PageResult, page};
use crate::store::Label;

/// The tests set the real programs up with these very settings.
struct Player {
    name: &'static str,
    advice: &'static str,
    /// `{url}` stands for the server's URL, `{host}` for that without its scheme, and `{account}`
    /// for the account's name.
    settings: &'static [&'static str],
}

const LOGIN: &str = "spinslip login --server {url}";

const PLAYERS: [Player; 15] = [
    Player {
        name: "Navidrome",
        advice: "Set ND_LISTENBRAINZ_BASEURL, then link ListenBrainz in your personal settings.",
        settings: &["{url}/1/"],
    },
    Player {
        name: "Jellyfin",
        advice: "In the ListenBrainz plugin, as its API URL. Favourites need a token that also reads.",
        settings: &["{url}"],
    },
    Player {
        name: "Web Scrobbler",
        advice: "Under Accounts, as ListenBrainz's API URL. It has no queue.",
        settings: &["{url}/1/submit-listens"],
    },
    Player {
        name: "Pano Scrobbler",
        advice: "As a custom ListenBrainz account.",
        settings: &["{url}/"],
    },
    Player {
        name: "multi-scrobbler",
        advice: "As the url of a ListenBrainz client, with the account's name as its username. \
                 Its token must also read.",
        settings: &["{url}"],
    },
    Player {
        name: "mpd with mpdscribble",
        advice: "In ~/.mpdscribble/mpdscribble.conf, in place of its other sections. The token must \
                 allow Last.fm's older sign-in. The journal is a file in which plays wait.",
        settings: &[
            "journal_interval = 10\n\n[spinslip]\nurl = {url}/1.2/\nusername = {account}\npassword = TOKEN\n\
                     journal = /path/to/spinslip.journal",
        ],
    },
    Player {
        name: "cmus",
        advice: "Sign in with spinslip's own client, then give cmus its hook, from below.",
        settings: &[LOGIN, ":set status_display_program=/path/to/cmus-hook.sh"],
    },
    Player {
        name: "mpv, or any MPRIS player",
        advice: "Install playerctl, and for mpv also mpv-mpris. Sign in with spinslip's own client, \
                 then start its hook, from below, with your desktop session.",
        settings: &[LOGIN, "/path/to/playerctl-hook.sh"],
    },
    Player {
        name: "Mopidy",
        advice: "Install Mopidy-Listenbrainz, and put this in mopidy.conf. It needs HTTPS, and has \
                 no queue.",
        settings: &["[listenbrainz]\ntoken = TOKEN\nurl = {host}"],
    },
    Player {
        name: "Supysonic",
        advice: "Put this in supysonic.conf, then link ListenBrainz in your profile. It cannot \
                 reach a server under a sub-path, and has no queue.",
        settings: &["[listenbrainz]\napi_url = {url}"],
    },
    Player {
        name: "Quod Libet",
        advice: "In the AudioScrobbler Submission plugin, as the URL of another service. The \
                 password is a token that allows Last.fm's older sign-in.",
        settings: &["{url}/1.2"],
    },
    Player {
        name: "cmusfm",
        advice: "Put this in cmusfm.conf, run cmusfm init, and approve it at the link that it \
                 prints. It needs no token, and takes URLs of up to 63 characters.",
        settings: &["service-api-url = \"{url}/2.0/\"\nservice-auth-url = \"{url}/api/auth/\""],
    },
    Player {
        name: "A Last.fm or GNU FM client",
        advice: "Sign in with the account's name, and the token as the password.",
        settings: &["{url}/2.0/"],
    },
    Player { name: "spinslip's own client", advice: "It asks for the token.", settings: &[LOGIN] },
    Player {
        name: "An app of your own",
        advice: "POST batches, with the token in X-Ingest-Token.",
        settings: &["{url}/v1/ingest"],
    },
];

#[derive(Template)]
#[template(path = "pages/setup/players.html")]
struct PlayersPage {
    viewer: Session,
    misnamed: Vec<Label>,
}

impl PlayersPage {
    fn filled_in(&self, setting: &str) -> String {
        let url = &self.viewer.base_url;
        let host = url.split_once("://").map_or(url.as_str(), |(_, host)| host);
        let account = self.viewer.account.name.to_string();
        setting.replace("{url}", url).replace("{host}", host).replace("{account}", &account)
    }
}

pub async fn show(State(app): State<App>, session: Session) -> PageResult {
    let misnamed = app.store.misnamed_senders(session.account.id).await?;
    page(PlayersPage { viewer: session, misnamed })
}

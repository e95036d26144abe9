//! Signed calls to Last.fm or a server with its API: the approval, the sign-in and sending.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use md5::{Digest, Md5};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::lastfm_reply::{self, Failure};
use super::{Answer, Destination, SignInError, SignedIn, batch_size_at};
use crate::client::verdict::Verdict;
use crate::client::{Http, SendError, ServerUrl};
use crate::connections::{Credential, Draft};
use crate::model::{Play, RemoteId, Service, Track};

const BATCH_SIZE: usize = 50;

/// Last.fm allows five requests a second.
const PAUSE: Duration = Duration::from_millis(250);

/// Last.fm may answer an older play with success, and not store it.
const MAX_AGE: TimeDelta = TimeDelta::days(14);

/// Last.fm ignores a play that is said to be shorter.
const MIN_SECONDS: i32 = 31;

const APPROVAL_SITE: &str = "https://www.last.fm";

/// They are sorted by byte, as the signature needs them.
type Parameters = BTreeMap<String, String>;

struct Api {
    url: ServerUrl,
    key: String,
    secret: String,
    origin: Option<RemoteId>,
    http: Http,
}

pub struct Lastfm {
    api: Api,
    session_key: String,
}

/// Last.fm's desktop flow, which needs no address that Last.fm can call back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Approval {
    /// Where the listener approves.
    pub url: Url,
    token: String,
}

pub fn begin_approval(draft: &Draft) -> Result<Approval, SignInError> {
    let api = Api::new(draft.url.clone(), &draft.credential, None)?;
    let token = text_at(&api.call("auth.getToken", []).map_err(SendError::from)?, "/token")?;
    let site = if api.is_lastfm_itself() { APPROVAL_SITE.to_owned() } else { api.url.to_string() };
    let query = [("api_key", &api.key), ("token", &token)];
    let url = Url::parse_with_params(&format!("{site}/api/auth/"), query);
    Ok(Approval { url: url.map_err(SendError::outage)?, token })
}

/// The session key, once the listener has approved.
pub fn finish_approval(draft: &Draft, approval: &Approval) -> Result<Option<String>, SignInError> {
    let api = Api::new(draft.url.clone(), &draft.credential, None)?;
    match api.call("auth.getSession", [("token".to_owned(), approval.token.clone())]) {
        Ok(reply) => Ok(Some(text_at(&reply, "/session/key")?)),
        Err(failure) if failure.is_not_yet_approved() => Ok(None),
        Err(failure) => Err(SendError::from(failure).into()),
    }
}

fn text_at(reply: &Value, pointer: &str) -> Result<String, SendError> {
    let text = reply.pointer(pointer).and_then(Value::as_str);
    text.map(str::to_owned).ok_or_else(lastfm_reply::not_the_api)
}

impl Api {
    fn new(
        url: ServerUrl,
        credential: &Credential,
        origin: Option<RemoteId>,
    ) -> Result<Self, String> {
        let [key, secret] = ["api_key", "api_secret"].map(|name| credential.required(name));
        let (key, secret) = (key?.to_owned(), secret?.to_owned());
        Ok(Self { url, key, secret, origin, http: Http::for_service() })
    }

    fn is_lastfm_itself(&self) -> bool {
        self.url.to_string() == Service::Lastfm.default_url()
    }

    fn call(
        &self,
        method: &str,
        parameters: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Value, Failure> {
        let mut form = Parameters::from_iter(parameters);
        form.extend([("method".into(), method.into()), ("api_key".into(), self.key.clone())]);
        form.insert("api_sig".into(), signature(&form, &self.secret));
        form.insert("format".into(), "json".into());
        lastfm_reply::read(self.url.join("/2.0/").and_then(|url| {
            self.http.send(Method::POST, url, |request| {
                let origin = self.origin.iter().map(RemoteId::to_string);
                origin.fold(request.form(&form), |it, origin| it.header(RemoteId::HEADER, origin))
            })
        }))
    }
}

fn signature(parameters: &Parameters, secret: &str) -> String {
    let text = String::from_iter(parameters.iter().flat_map(|(name, value)| [&**name, value]));
    hex::encode(Md5::digest(text + secret))
}

impl Lastfm {
    pub fn new(url: ServerUrl, credential: &Credential, origin: RemoteId) -> Result<Self, String> {
        let api = Api::new(url, credential, Some(origin))?;
        Ok(Self { api, session_key: credential.required("session_key")?.to_owned() })
    }

    /// A server that cannot say whose session it is gets an empty notice, which it refuses in one
    /// way for a bad session and in another for a good one.
    pub fn sign_in(&self) -> Result<SignedIn, SendError> {
        let user_name = match self.call("user.getInfo", Parameters::new()) {
            Ok(reply) => Some(text_at(&reply, "/user/name")?),
            Err(failure) if failure.is_about_the_call() => {
                match self.call("track.updateNowPlaying", parameters_of(&Track::default())) {
                    Err(failure) if !failure.is_about_the_call() => return Err(failure.into()),
                    _ => None,
                }
            }
            Err(failure) => return Err(failure.into()),
        };
        Ok(SignedIn::as_user(&self.api.url, user_name.as_deref()))
    }

    fn call(&self, method: &str, mut parameters: Parameters) -> Result<Value, Failure> {
        parameters.insert("sk".into(), self.session_key.clone());
        self.api.call(method, parameters)
    }

    /// A play may have grown too old while it waited, so this is asked at each attempt.
    fn is_too_old(&self, play: &Parameters, now: DateTime<Utc>) -> bool {
        let time = play.get("timestamp").and_then(|time| time.parse().ok());
        self.api.is_lastfm_itself() && time < Some((now - MAX_AGE).timestamp())
    }
}

impl Destination for Lastfm {
    fn batch_size(&self) -> usize {
        batch_size_at(&self.api.url, BATCH_SIZE)
    }

    fn encode(&self, listen: &Play) -> Result<String, String> {
        let mut parameters = parameters_of(&listen.track);
        parameters.insert("timestamp".into(), listen.seen_at.timestamp().to_string());
        Ok(json!(parameters).to_string())
    }

    fn send(&self, payloads: &[String]) -> (Answer, Duration) {
        let plays: Vec<Parameters> =
            payloads.iter().map(|json| serde_json::from_str(json).unwrap_or_default()).collect();
        let too_old = plays.iter().take_while(|play| self.is_too_old(play, Utc::now())).count();
        if too_old > 0 {
            let verdict = Verdict::Refused("Last.fm takes no play that is over 14 days old".into());
            return (Answer::ForEach(vec![verdict; too_old]), Duration::ZERO);
        }
        let indexed = plays.into_iter().enumerate().flat_map(|(index, play)| {
            play.into_iter().map(move |(name, value)| (format!("{name}[{index}]"), value))
        });
        let reply = self.call("track.scrobble", indexed.collect());
        (lastfm_reply::judge(reply, payloads.len()), PAUSE)
    }

    fn announce(&self, track: &Track, _: DateTime<Utc>) {
        let _ = self.call("track.updateNowPlaying", parameters_of(track));
    }
}

/// An absent field is left out, since an empty one can get the play ignored.
fn parameters_of(Track { artist, title, album, duration_ms, details, .. }: &Track) -> Parameters {
    let seconds = duration_ms.map(|ms| ms / 1000).filter(|seconds| *seconds >= MIN_SECONDS);
    let fields = [
        ("artist", Some(artist.clone())),
        ("track", Some(title.clone())),
        ("album", album.clone()),
        ("albumArtist", details.album_artist.clone()),
        ("trackNumber", details.track_number.map(|number| number.to_string())),
        ("duration", seconds.map(|seconds| seconds.to_string())),
        ("mbid", details.recording_mbid.map(String::from)),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_sorts_names_by_byte() {
        let query = "method=track.scrobble&api_key=k&sk=SK&artist[0]=A&track[0]=T&album[0]=B\
            &albumArtist[0]=C&trackNumber[0]=1&timestamp[0]=1700000000";
        let parameters = serde_urlencoded::from_str(query).unwrap();
        assert_eq!(signature(&parameters, "s"), "a064354a4bfcc893ad0e2dbd538909c2");
    }

    #[test]
    fn only_lastfm_itself_has_an_age_limit() {
        let mut credential = Credential::default();
        ["api_key", "api_secret", "session_key"].iter().for_each(|name| credential.set(name, "x"));
        let now = Utc::now();
        for (url, days, is_too_old) in [
            (Service::Lastfm.default_url(), 15, true),
            (Service::Lastfm.default_url(), 13, false),
            ("https://libre.fm", 15, false),
        ] {
            let url = url.to_owned().try_into().unwrap();
            let service = Lastfm::new(url, &credential, RemoteId::of("", "")).unwrap();
            let time = (now - TimeDelta::days(days)).timestamp().to_string();
            assert_eq!(service.is_too_old(&[("timestamp".into(), time)].into(), now), is_too_old);
        }
    }
}

//! Which addresses the server may be made to call. No redirect is ever followed.

use std::str::FromStr;

use url::Url;

use crate::client::ServerUrl;
use crate::model::Service;

/// Where a member's alerts may always go.
const NTFY: &str = "https://ntfy.sh";

/// The addresses that the owner has allowed members to name, each with whatever is under it.
#[derive(Clone, Default)]
pub struct AllowedUrls(Vec<Url>);

/// Who names an address.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    Owner,
    Member(&'a AllowedUrls),
}

impl FromStr for AllowedUrls {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let urls = list.split(',').map(str::trim).filter(|text| !text.is_empty());
        let parse =
            |text: &str| ServerUrl::try_from(text.to_owned())?.join("").map_err(|_| "must be URLs");
        urls.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Author<'_> {
    pub(super) fn check_service_url(self, kind: Service, url: &ServerUrl) -> Result<(), String> {
        let url = url.to_string();
        if url == kind.default_url() { Ok(()) } else { self.check(&url, None) }
    }

    pub fn check_alert_url(self, url: &str) -> Result<(), String> {
        self.check(url, Url::parse(NTFY).ok().as_ref())
    }

    fn check(self, url: &str, also: Option<&Url>) -> Result<(), String> {
        let Self::Member(AllowedUrls(allowed)) = self else { return Ok(()) };
        let is_allowed = |url: Url| allowed.iter().chain(also).any(|base| is_under(&url, base));
        if Url::parse(url).is_ok_and(is_allowed) {
            return Ok(());
        }
        Err("that address needs the server’s owner, who can set it for you or allow it with --member-urls"
            .to_owned())
    }
}

/// A server might decode an escape in the path into a way out of the base.
fn is_under(url: &Url, base: &Url) -> bool {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'));
    url.origin() == base.origin()
        && rest
            .is_some_and(|rest| (rest.is_empty() || rest.starts_with('/')) && !rest.contains('%'))
}

/// The service's base, without the part of an API's path that people paste along with it.
pub(super) fn base_url(kind: Service, typed: Option<&str>) -> Result<ServerUrl, String> {
    let typed = typed.map(str::trim).filter(|text| !text.is_empty()).unwrap_or(kind.default_url());
    let parse = |text: &str| {
        ServerUrl::try_from(text.to_owned()).map_err(|why| format!("the address {why}"))
    };
    let url = parse(typed)?.to_string();
    let endings: &[&str] = match kind {
        Service::AppleMusic => &["/v1"],
        Service::Listenbrainz => &["/1/submit-listens", "/1"],
        Service::Lastfm => &["/2.0"],
        Service::Pds => &["/xrpc"],
    };
    match endings.iter().find_map(|ending| url.strip_suffix(ending)).unwrap_or(&url) {
        "https://listenbrainz.org"
        | "https://www.last.fm"
        | "https://last.fm"
        | "https://bsky.app" => parse(kind.default_url()),
        base => parse(base),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_may_name_only_what_is_under_an_allowed_address() {
        let allowed = "https://home.test/maloja/, http://box.test:8080".parse().unwrap();
        for (url, is_allowed) in [
            ("https://home.test/maloja", true),
            ("https://HOME.test:443/maloja/apis/listenbrainz", true),
            ("http://box.test:8080/topic?auth=1", true),
            ("https://ntfy.sh/topic", true),
            ("https://home.test/malojas", false),
            ("https://home.test/maloja/../admin", false),
            ("https://home.test/maloja/..%2fadmin", false),
            ("http://home.test/maloja", false),
            ("http://box.test", false),
            ("https://ntfy.sh.other.test/topic", false),
            ("https://ntfy.sh@other.test/topic", false),
        ] {
            assert_eq!(Author::Member(&allowed).check_alert_url(url).is_ok(), is_allowed, "{url}");
            assert_eq!(Author::Owner.check_alert_url(url), Ok(()));
        }
    }

    #[test]
    fn an_address_is_taken_as_people_paste_it() {
        for (kind, typed, base) in [
            (Service::Listenbrainz, " ", "https://api.listenbrainz.org"),
            (Service::Listenbrainz, "https://listenbrainz.org/", "https://api.listenbrainz.org"),
            (
                Service::Listenbrainz,
                "http://box.test/apis/listenbrainz/1/",
                "http://box.test/apis/listenbrainz",
            ),
            (Service::Listenbrainz, "https://box.test/1/submit-listens", "https://box.test"),
            (Service::Lastfm, "https://libre.fm/2.0/", "https://libre.fm"),
        ] {
            assert_eq!(base_url(kind, Some(typed)).unwrap().to_string(), base);
        }
    }
}

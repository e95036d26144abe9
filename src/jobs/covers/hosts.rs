//! Where artwork may be fetched from. An artwork URL is anybody's input, so no other host
//! is ever contacted.

use std::str::FromStr;

use url::Url;

/// Apple's, Spotify's, Last.fm's, and the Cover Art Archive with the Internet Archive, to which it redirects.
pub const DEFAULT_COVER_HOSTS: &str = "*.mzstatic.com,*.scdn.co,*.spotifycdn.com,\
    lastfm.freetls.fastly.net,coverartarchive.org,archive.org,*.archive.org";

/// What Apple's artwork URLs leave to be filled in.
const PLACEHOLDERS: [(&str, &str); 4] = [("w", "320"), ("h", "320"), ("c", "bb"), ("f", "jpg")];

#[derive(Debug, Clone)]
pub struct CoverHosts(Vec<Pattern>);

#[derive(Debug, Clone)]
struct Pattern {
    /// With a leading dot, any host under it.
    host: String,
    /// Without one, only the scheme's own.
    port: Option<u16>,
}

/// `none`, or a list of `host`, `*.domain` and `host:port` with commas between.
impl FromStr for CoverHosts {
    type Err = &'static str;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let entries = list.split(',').map(str::trim).filter(|entry| !matches!(*entry, "" | "none"));
        let patterns = entries.map(Pattern::parse).collect::<Option<_>>();
        patterns.map(Self).ok_or("expected none, or hosts such as covers.example.com,*.example.net")
    }
}

impl Pattern {
    fn parse(entry: &str) -> Option<Self> {
        let (dot, authority) = entry.strip_prefix("*.").map_or(("", entry), |domain| (".", domain));
        let url = Url::parse(&format!("http://{authority}")).ok()?;
        let host = url.host_str().filter(|_| !authority.contains(['/', '@', '*', '?', '#']))?;
        Some(Self { host: format!("{dot}{host}"), port: url.port() })
    }

    fn matches(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let is_under = self.host.starts_with('.') && host.ends_with(&self.host);
        let is_on_port = url.port() == self.port || url.port_or_known_default() == self.port;
        (host == self.host || is_under) && is_on_port
    }
}

impl CoverHosts {
    pub fn allows(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https")
            && (url.username(), url.password()) == ("", None)
            && self.0.iter().any(|pattern| pattern.matches(url))
    }

    /// The address to fetch for a play's artwork URL, if it is allowed.
    pub fn fetchable(&self, artwork_url: &str) -> Option<Url> {
        let filled = PLACEHOLDERS.iter().fold(artwork_url.to_owned(), |url, (name, value)| {
            url.replace(&format!("{{{name}}}"), value).replace(&format!("%7B{name}%7D"), value)
        });
        Url::parse(&filled).ok().filter(|url| self.allows(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_list_allows_its_hosts_and_no_lookalike() {
        let hosts: CoverHosts = DEFAULT_COVER_HOSTS.parse().unwrap();
        let apple = hosts.fetchable("https://is1-ssl.MZSTATIC.com/a/{w}x%7Bh%7D{c}.{f}").unwrap();
        assert_eq!(apple.as_str(), "https://is1-ssl.mzstatic.com/a/320x320bb.jpg");
        assert!(hosts.fetchable("http://coverartarchive.org/release/1/front").is_some());
        for url in [
            "https://notmzstatic.com/a",
            "https://a.mzstatic.com.example.com/a",
            "https://a.mzstatic.com@example.com/a",
            "https://example.com\\@a.mzstatic.com/a",
            "https://user@a.mzstatic.com/a",
            "https://a.mzstatic.com:8443/a",
            "ftp://a.mzstatic.com/a",
            "musicKit://artwork/1",
        ] {
            assert_eq!(hosts.fetchable(url), None, "{url}");
        }
    }
}

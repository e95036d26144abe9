//! Handles, DIDs and collection names. Each is checked once, and is then safe in a URL or a line.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_DOMAIN_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

name! {
    /// An account's domain name, in lower case.
    Handle
}
name! {
    /// An account's lasting identifier.
    Did
}
name! {
    /// A collection's name: a reversed domain and one more word.
    Nsid
}

impl TryFrom<String> for Handle {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.strip_prefix('@').unwrap_or(&text).to_ascii_lowercase();
        let is_valid = is_domain(&name) && name.rsplit('.').next().is_some_and(starts_with_letter);
        is_valid.then_some(Self(name)).ok_or("must be a domain name such as name.example.com")
    }
}

impl TryFrom<String> for Did {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plc = |id: &str| {
            id.len() == 24 && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'2'..=b'7'))
        };
        let is_web = |host: &str| Handle::try_from(host.to_owned()).is_ok_and(|it| it.0 == host);
        let is_valid = text.strip_prefix("did:plc:").is_some_and(is_plc)
            || text.strip_prefix("did:web:").is_some_and(is_web);
        is_valid.then_some(Self(text)).ok_or("not a did:plc or a did:web")
    }
}

impl TryFrom<String> for Nsid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_valid = text.rsplit_once('.').is_some_and(|(domain, word)| {
            [domain, word].into_iter().all(starts_with_letter)
                && is_domain(domain)
                && is_label(word)
                && !word.contains('-')
        });
        is_valid.then_some(Self(text)).ok_or("must be an NSID such as fm.teal.feed.play")
    }
}

fn is_domain(text: &str) -> bool {
    text.len() <= MAX_DOMAIN_BYTES && text.contains('.') && text.split('.').all(is_label)
}

fn is_label(text: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && text.trim_matches('-') == text
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_takes<T: TryFrom<String>>(good: &[&str], bad: &[&str]) {
        for text in good.iter().chain(bad) {
            assert_eq!(T::try_from(text.to_string()).is_ok(), good.contains(text), "{text}");
        }
    }

    #[test]
    fn a_name_can_hold_no_address_port_or_path() {
        let (long_label, long_name) = ("a".repeat(64) + ".test", "a.".repeat(125) + "test");
        assert_takes::<Handle>(
            &["me.test", "@Me.Test", "8.a-b.test"],
            &["", "me", "1.2.3.4", "a..test", "-a.test", "a.test/x", "a.test:1", "a@b.test"],
        );
        assert_takes::<Handle>(&[], &["å.test", &long_label, &long_name]);
        assert_takes::<Did>(
            &["did:plc:abcdefghijklmnopqrstuv27", "did:web:me.test"],
            &["did:plc:short", "did:plc:../../../../../../../../", "did:key:z6", "did:web:1.2.3.4"],
        );
        assert_takes::<Did>(&[], &["did:web:me.test:path", "did:web:@me.test"]);
        assert_takes::<Nsid>(
            &["fm.teal.feed.play", "com.a-b.someThing2"],
            &["fm.play", "1fm.teal.play", "fm.teal.2play", "fm.teal.a-b", "fm.teal.play/x"],
        );
    }
}

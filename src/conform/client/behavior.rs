//! What the mock server does during one sync.

use std::fmt;

/// A sync gets one bad answer this often. Then it gets 200, so that a client in a loop ends.
const REPEATS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Behavior {
    Accept,
    /// The batch is accepted, but the reply waits until the mock is released.
    Hold,
    Status(u16),
    NoRetryAfter(u16),
    /// The connection is closed unanswered.
    Silence,
    /// The batch is stored, and then the connection is closed unanswered.
    LoseReply,
    /// The request stalls until the client times out.
    Timeout,
    /// The request stalls until the client is killed.
    Kill,
    /// Nothing listens on the port.
    Refuse,
    Portal,
    Redirect,
}

impl Behavior {
    /// Returns the answers to a sync's first batches. Any later batch is accepted.
    pub fn answers(self) -> Vec<Self> {
        match self {
            Self::Accept | Self::Refuse => Vec::new(),
            Self::Hold => vec![self],
            Self::Status(status @ 400..500) if !matches!(status, 401 | 429) => vec![self],
            // A second stall would only make the test longer.
            Self::Timeout | Self::Kill => [vec![self], Self::Silence.answers()].concat(),
            _ => vec![self; REPEATS],
        }
    }
}

impl fmt::Display for Behavior {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accept | Self::Hold => formatter.write_str("200"),
            Self::Status(status) => status.fmt(formatter),
            Self::NoRetryAfter(status) => write!(formatter, "{status} with no Retry-After"),
            Self::Silence | Self::LoseReply => formatter.write_str("no reply"),
            Self::Timeout => formatter.write_str("a timeout"),
            Self::Kill => formatter.write_str("a kill in mid-request"),
            Self::Refuse => formatter.write_str("a refused connection"),
            Self::Portal => formatter.write_str("200 with a web page"),
            Self::Redirect => formatter.write_str("302 to a web page"),
        }
    }
}

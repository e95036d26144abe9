//! What shows whether an account's plays are still arriving.

mod alerts;
mod old_tokens;
mod senders;
mod sync_log;

pub use self::alerts::AlertUrl;
pub use self::old_tokens::TriedToken;
pub(super) use self::old_tokens::note_old_token;
pub use self::senders::{ActiveSender, SenderList, SilentAfter};
pub use self::sync_log::{SyncEntry, SyncList};

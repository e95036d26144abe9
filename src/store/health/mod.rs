//! What shows whether an account's plays are still arriving.

mod alerts;
mod senders;
mod sync_log;
mod troubles;

pub use self::alerts::AlertUrl;
pub use self::senders::{ActiveSender, SenderList, SilentAfter};
pub use self::sync_log::{SyncEntry, SyncList};
pub(super) use self::troubles::note_old_token;
pub use self::troubles::{RejectedPlays, TriedToken};

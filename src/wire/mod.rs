//! The native JSON: what travels between a phone and the server. No I/O.

mod batch;
mod item;
mod play;
mod receipt;
mod refusal;
mod replay;

pub use self::batch::BatchSchema;
pub use self::item::WireItem;
pub use self::play::{ReceivedPlayJson, read_track_loosely};
pub use self::receipt::{Receipt, ReplayReceipt};
pub use self::refusal::{MAX_BATCH_ITEMS, Refusal};
pub use self::replay::{GoodItem, ReplayItem, replay_items};

/// The largest request body.
pub const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;

//! What travels between a phone and the server, and the rules it must meet. No I/O.

mod batch;
mod fields;
mod item;
mod play;
mod receipt;
mod salvage;
mod scrobbling;
mod song_stat;
mod text;

pub use batch::{Batch, Refusal};
pub use fields::Fields;
pub use item::{Checked, Fault};
pub use play::{Play, Track, derived_id};
pub use receipt::{Receipt, ReplayReceipt};
pub use salvage::ItemReport;
pub use scrobbling::unix_time;
pub use song_stat::SongStat;
pub use text::fold;

/// The most items in each list of a request.
pub const MAX_BATCH_ITEMS: usize = 100;

/// The largest request body.
pub const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;

/// The longest text, in Unicode scalar values.
pub const MAX_TEXT_CHARS: u64 = 4096;

//! What travels between a phone and the server, and the rules it must meet. No I/O.

mod batch;
mod receipt;
mod salvage;

pub use batch::{Batch, Refusal};
pub use receipt::{Receipt, ReplayReceipt};
pub use salvage::ItemReport;

pub use crate::model::{Checked, Play, SongStat, Track};

/// The most items in each list of a request.
pub const MAX_BATCH_ITEMS: usize = 100;

/// The largest request body.
pub const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;

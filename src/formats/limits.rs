//! How much a file may hold. Each limit is well above what real exports have.

pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// Memory grows by a few hundred bytes a row at most.
pub const MAX_ROWS: u64 = 10_000_000;

/// A page of Last.fm's JSON is the largest real row, at about 1 MiB.
pub const MAX_JSON_ROW_BYTES: u64 = 8 << 20;

/// Cutting a row into cells can take twenty times its size. Apple's rows, the longest, have 2 KiB.
pub const MAX_TABLE_ROW_BYTES: u64 = 1 << 20;

/// A library's values are five deep.
pub const MAX_XML_DEPTH: usize = 32;

pub const MAX_ZIP_MEMBERS: usize = 20_000;
pub const MAX_ZIP_DEPTH: u32 = 3;
pub const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// Real histories shrink about twentyfold in a zip. A zip bomb shrinks a thousandfold.
const MAX_GROWTH: u64 = 250;

/// Any file may grow to this size, however small it is.
const FREE_GROWTH_BYTES: u64 = 32 << 20;

/// The most that a file of this size may unpack to, or take as temporary files.
pub fn max_grown_bytes(file_bytes: u64) -> u64 {
    FREE_GROWTH_BYTES + file_bytes * MAX_GROWTH
}

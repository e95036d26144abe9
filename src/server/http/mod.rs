//! What every handler uses to read a request and to word a reply.

pub mod error;
pub mod extract;
pub mod revalidate;

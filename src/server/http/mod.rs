//! What every handler uses to read a request and to word a reply.

pub mod credentials;
pub mod error;
pub mod extract;
pub mod paths;
pub mod revalidate;
pub mod when;

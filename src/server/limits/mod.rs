//! What lets a request in: its token and rate, and the memory for its body.

pub mod body_budget;
pub mod token_auth;
pub mod visitors;

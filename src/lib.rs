//! spinslip takes a person's music plays into PostgreSQL and shows them on a now-playing card.
//!
//! Its interfaces are the command line and HTTP. The library exports only the entry point.

#![forbid(unsafe_code)]

mod artwork;
mod backup;
mod card;
mod catalog;
mod cli;
mod client;
mod conform;
mod connections;
mod doctor;
mod draft_file;
mod formats;
mod health;
mod ingest;
mod jobs;
mod json;
mod model;
mod mutex;
mod postgres;
mod sealing;
mod server;
mod services;
mod store;
mod transfer;
mod wire;
mod words;

pub use cli::run;

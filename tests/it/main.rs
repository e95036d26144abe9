//! The real binary, over real HTTP, on real PostgreSQL. A file per promise.

mod accounts;
mod admin_access;
mod any_body;
mod card;
mod client;
mod collapse;
mod commands;
mod concurrency;
mod connections;
mod crashes;
mod database_trouble;
mod deployment;
mod harness;
mod ingest;
mod openapi;
mod own_database;
mod private_postgres;
mod reads;
mod rejected;
mod start_up;
mod tokens;
mod validation;
mod wrong_url;

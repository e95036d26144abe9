//! Publishing to a PDS: a stand-in or, under `.ci/pds.sh`, the real one.

#[cfg(debug_assertions)]
mod faults;
mod from_the_server;
mod handles;
mod order;
mod publishing;
mod session;
mod support;
mod usage;
mod validation;

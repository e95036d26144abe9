//! What snapshots leave out.
//!
//! `INSTA_UPDATE=always cargo test` rewrites those in `tests/it/snapshots`; read the diff after.

/// Sample plays have ids of version 0 and times in 2024, so theirs stay in a snapshot.
const FILTERS: [(&str, &str); 9] = [
    (r"[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}", "[id]"),
    (r"20(2[5-9]|[3-9]\d)-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?", "[time]"),
    (r#""inserted_at": \d+"#, r#""inserted_at": [time]"#),
    (r"just now|\d+ (min|h|days?) ago", "[age]"),
    (r"spinslip_[0-9A-Za-z]{20,}", "[token]"),
    (r"\b[0-9a-f]{32}\b", "[session key]"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[port]"),
    // A card's style sheet and generated covers would bury its text.
    (r"(?s)<style>.*?</style>", "[style]"),
    (r#"<path d="M0 0h40v40H0z".*r="11\.6"/></g>"#, "[sleeve]"),
];

/// Filters this thread's snapshots until the guard is dropped.
pub fn snapshot_filters() -> impl Drop {
    let mut settings = insta::Settings::clone_current();
    settings.set_filters(FILTERS);
    settings.set_omit_expression(true);
    settings.bind_to_scope()
}

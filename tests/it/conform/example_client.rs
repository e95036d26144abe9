//! The example client, and edits that each give it one flaw.

pub const TRAY: &str = include_str!("../../../docs/examples/conform-tray.sh");

/// Text of the example, and what replaces it.
pub type Edit<'a> = (&'a str, &'a str);

/// The request ends with this text, so `$?` after it is curl's exit status.
const REQUEST_END: &str = r#""$CONFORM_URL")"#;

pub const TRUSTS_ANY_200: Edit = ("|| is_receipt", "|| true");
pub const DROPS_ON_RARE_5XX: Edit =
    ("429 | 5??) exit", "429 | 50[0-3]) exit 1 ;; 5??) rm -f $batch; exit");
pub const NEEDS_RETRY_AFTER: Edit = (
    REQUEST_END,
    r#"-D ../head "$CONFORM_URL"); [ $status != 429 ] || grep -qi retry-after ../head || rm $batch"#,
);
pub const DROPS_WHEN_REFUSED: Edit = (REQUEST_END, r#""$CONFORM_URL"); [ $? != 7 ] || rm $batch"#);
pub const DROPS_ON_TIMEOUT: Edit = (REQUEST_END, r#""$CONFORM_URL"); [ $? != 28 ] || rm $batch"#);
pub const GIVES_UP_AFTER_SIX: Edit =
    (REQUEST_END, r#""$CONFORM_URL"); echo >> ../n; [ $(wc -l < ../n) != 6 ] || rm $batch"#);
/// The batch leaves the tray just before curl starts, and is put back when curl ends.
pub const EMPTIES_TRAY_FIRST: Edit =
    (REQUEST_END, r#""$CONFORM_URL" $(mv $batch ../new.$$); mv ../new.$$/* .)"#);

pub fn edited((right, wrong): Edit) -> String {
    assert!(TRAY.contains(right), "{right}");
    TRAY.replace(right, wrong)
}

/// A shorter timeout saves a test from idling for 30 s.
pub fn with_timeout(script: &str, seconds: u32) -> String {
    assert!(script.contains("-m 30"));
    script.replace("-m 30", &format!("-m {seconds}"))
}

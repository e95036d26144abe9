//! A dry run of several files counts what the real run does.

use serde_json::Value;

use super::{counts, lastfm, spotify};
use crate::harness::*;

async fn counts_of_both_runs(app: &Fixture, files: &[&[u8]]) -> Vec<[u64; 2]> {
    let folder = scratch_dir();
    let paths = files.iter().enumerate().map(|(number, contents)| {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    });
    let paths = Vec::from_iter(paths);
    let run = async |flags: &[&str]| -> Vec<Value> {
        let paths = Vec::from_iter(paths.iter().map(String::as_str));
        let printed = app.run(&[&["import", "--json"], flags, &paths].concat()).await.json();
        printed["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| with(it.clone(), "import_id", 0))
            .collect()
    };
    let (dry, real) = (run(&["--dry-run"]).await, run(&[]).await);
    assert_eq!(dry, real);
    real.iter().map(counts).collect()
}

#[tokio::test]
async fn each_file_is_compared_with_the_account_and_with_those_before_it() {
    let app = Fixture::start().await;
    app.import(lastfm(&[9200]), &[]).await;
    let (ends, starts) = (lastfm(&[200, 400, 600, 5201]), spotify(&[0, 200, 400, 5000, 9000]));
    let log = sample_export("more/rockbox_4.scrobbler.log");
    let first_lines = log.split_inclusive(|byte| *byte == b'\n').take(5);
    let short_log = Vec::from_iter(first_lines).concat();
    let zip = zip_of(&[
        ("uts.csv", &sample_export("lastfm_uts.csv")),
        ("minutes.csv", &sample_export("lastfm_headerless.csv")),
    ]);
    let files = [starts.as_bytes(), ends.as_bytes(), starts.as_bytes(), &short_log, &log, &zip];
    assert_eq!(
        counts_of_both_runs(&app, &files).await,
        [[4, 1], [1, 3], [0, 5], [1, 0], [4, 1], [6, 0], [0, 6]]
    );
}

#[tokio::test]
async fn a_few_plays_are_compared_with_a_long_history() {
    let app = Fixture::start().await;
    let long = lastfm(&Vec::from_iter((0..21_000).map(|play| play * 1000)));
    let few = spotify(&[30, 10_000_030, 10_000_500, 20_999_030]);
    let files = [long.as_bytes(), few.as_bytes()];
    assert_eq!(counts_of_both_runs(&app, &files).await, [[21_000, 0], [1, 3]]);
}

//! Plays that a connection has fetched.

use chrono::Utc;

use super::Ingest;
use super::scrobbles::as_native_play;
use crate::model::{Checked, Fault, Play, Provenance};
use crate::services::Scrobble;
use crate::store::{BatchWrite, ConnectionLease, Rejection, StoreError, Writer};
use crate::wire::Receipt;

/// What one poll has found.
#[derive(Default)]
pub struct Polled {
    pub plays: Vec<Checked<Play>>,
    pub bad: Vec<(Scrobble, Fault)>,
    pub bookmark: String,
}

impl Ingest {
    /// The bad plays are kept first, since the bookmark then moves past them.
    pub async fn add_polled(
        &self,
        lease: ConnectionLease,
        (source, sender): (&'static str, &str),
        Polled { plays, bad, bookmark }: Polled,
    ) -> Result<(), StoreError> {
        let mut writer = Writer::owner(lease.account);
        writer.origin = Some(lease.remote);
        for (scrobble, fault) in bad {
            let body = format!("{{\"plays\":[{}]}}", as_native_play(&scrobble, None));
            let error = format!("plays[0].{fault} (fetched from {source})");
            let (body, error) = (body.as_bytes(), &*error);
            self.keep(writer, Rejection { body, error, sender, has_good_plays: false }).await?;
        }
        let provenance = Provenance {
            source: source.to_owned(),
            sender: Some(sender.to_owned()),
            received_at: Some(Utc::now()),
            ..Provenance::default()
        };
        let plays = self.store.not_yet_fetched(lease, plays).await?;
        let plays = plays.iter().map(|play| (play, &provenance)).collect();
        let write =
            BatchWrite { writer, plays, song_stats: vec![], import_id: None, sent_at: None };
        let new = self.store.add_polled(lease, &write, &bookmark).await?;
        if !write.plays.is_empty() {
            let receipt = Receipt::new(write.plays.len(), new, 0);
            self.metrics.count_plays(source, &receipt);
            self.sync_log.note_request(lease.account, sender, &receipt);
        }
        Ok(())
    }
}

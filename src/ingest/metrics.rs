//! What has come in. No label holds anything that a user chose.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use crate::wire::Receipt;

#[derive(Clone, Default)]
pub struct IngestMetrics {
    plays: Family<[(&'static str, &'static str); 2], Counter>,
    pub(super) rejected_batches: Counter,
}

impl IngestMetrics {
    pub fn register(&self, registry: &mut Registry) {
        registry.register("plays", "Plays acknowledged", self.plays.clone());
        let rejected_batches = self.rejected_batches.clone();
        registry.register("rejected_batches", "Batches kept among the rejected", rejected_batches);
    }

    pub(super) fn count_plays(&self, source: &'static str, receipt: &Receipt) {
        for (outcome, plays) in [("new", receipt.inserted), ("duplicate", receipt.duplicates)] {
            let labels = [("source", source), ("outcome", outcome)];
            self.plays.get_or_create(&labels).inc_by(plays as u64);
        }
    }
}

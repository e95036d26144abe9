//! The 64-bit hash that stored keys and ids are made with. It must never change.

use sha2::{Digest, Sha256};

/// `purpose` keeps the hashes of one text for two purposes apart.
pub fn hash(purpose: &str, parts: impl IntoIterator<Item: AsRef<[u8]>>) -> i64 {
    let with_part = |hasher: Sha256, part| Sha256::chain_update(hasher.chain_update([0]), part);
    let digest = parts.into_iter().fold(Sha256::new_with_prefix(purpose), with_part).finalize();
    i64::from_be_bytes(std::array::from_fn(|index| digest[index]))
}

#[cfg(test)]
mod tests {
    use crate::model::{RemoteId, Track};

    #[test]
    fn stored_keys_stay_as_they_are() {
        let named = Track::named(Some("Ana".into()), Some("Tide".into()));
        assert_eq!(named.key(), -5_228_190_301_740_820_960);
        assert_eq!(
            Track { track_id: Some("i.1".into()), ..named }.key(),
            3_955_902_586_378_201_782
        );
        assert_eq!(RemoteId::of("pds", "did").to_string(), "1044478788006671656");
    }
}

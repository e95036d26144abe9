//! From a recently-played list to plays with times, for `sync` and for the server's poller alike.

use anyhow::{Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use uuid::Uuid;

use super::{Detection, detect};
use crate::model::Play;
use crate::services::apple_music::ListItem;

pub struct NewPlays<'a> {
    /// Newest first.
    pub items: &'a [ListItem],
    pub bookmark: Vec<String>,
}

impl<'a> NewPlays<'a> {
    pub fn find(bookmark: &[String], listed: &'a [ListItem]) -> Result<Self> {
        // Bare ids would move the bookmark past plays that a whole reply could still deliver.
        ensure!(
            bookmark.is_empty()
                || listed.is_empty()
                || listed.iter().any(|item| !item.track.title.is_empty()),
            "the list names no track"
        );
        let ids: Vec<_> = listed.iter().map(|item| item.id.clone()).collect();
        let Detection { new_plays, bookmark } = detect(bookmark, &ids);
        Ok(Self { items: &listed[..new_plays], bookmark })
    }

    /// The plays that pass `check`, oldest first. They are stamped a full second apart, so that the
    /// card does not collapse two into one.
    pub fn stamped<T>(
        &self,
        polled_at: DateTime<Utc>,
        mut check: impl FnMut(&ListItem, Play) -> Option<T>,
    ) -> Vec<T> {
        let mut plays = Vec::new();
        for item in self.items {
            let seen_at = polled_at - TimeDelta::seconds(plays.len() as i64);
            plays.extend(check(
                item,
                Play { id: Uuid::now_v7(), track: item.track.clone(), seen_at },
            ));
        }
        plays.reverse();
        plays
    }
}

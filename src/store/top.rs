//! Top artists, albums and tracks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::collapse::visible_plays_in_span;
use super::{AccountId, Result, Span, Store, TopKind};
use crate::model::fold;

/// So many times 24 hours up to now, or everything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
pub enum Period {
    #[serde(rename = "7d")]
    Week,
    #[serde(rename = "30d")]
    Month,
    #[serde(rename = "365d")]
    Year,
    #[default]
    #[serde(rename = "all", alias = "")]
    All,
}

impl Period {
    pub fn span(self, now: DateTime<Utc>) -> Span {
        let days = match self {
            Self::Week => 7,
            Self::Month => 30,
            Self::Year => 365,
            Self::All => return Span::ALL,
        };
        Span::so_far(now).since(now - TimeDelta::days(days))
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Ranked {
    /// In its most played spelling.
    pub name: String,
    /// For an album or a track.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artist: Option<String>,
    pub plays: i64,
}

/// A name and, for an album or a track, its artist.
type Names = (String, Option<String>);

macro_rules! counted {
    ($names:literal) => {
        concat!("SELECT ", $names, ", count(*) FROM ", visible_plays_in_span!(), " GROUP BY 1, 2")
    };
}

/// Selects every spelling of the `$3` most played names, ties included. Totals with `has_twins` are
/// always candidates, since a name's several spellings are summed before ranking.
const LEADING_TOTALS: &str = "
    SELECT name, artist, plays FROM spinslip.totals
    WHERE account_id = $1 AND folded_key = ANY (ARRAY(
        SELECT folded_key FROM (
            (SELECT folded_key, plays FROM spinslip.totals
             WHERE account_id = $1 AND kind = $2 AND NOT has_twins
             ORDER BY magnitude DESC FETCH FIRST ($3) ROWS WITH TIES)
            UNION ALL
            SELECT folded_key, plays FROM spinslip.totals
            WHERE account_id = $1 AND kind = $2 AND has_twins
        ) candidates
        GROUP BY 1 ORDER BY sum(plays) DESC FETCH FIRST ($3) ROWS WITH TIES
    ))";

impl Store {
    /// Most played first, and then by name.
    pub async fn top(
        &self,
        account: AccountId,
        kind: TopKind,
        span: Span,
        limit: u32,
    ) -> Result<Vec<Ranked>> {
        let query = if span == Span::ALL && self.update_totals(account).await {
            sqlx::query_as(LEADING_TOTALS).bind(account).bind(kind as i16).bind(i64::from(limit))
        } else {
            let sql = match kind {
                TopKind::Artists => counted!("artist, NULL::text"),
                TopKind::Albums => counted!("album, artist"),
                TopKind::Tracks => counted!("title, artist"),
            };
            sqlx::query_as(sql).bind(account).bind(span.start).bind(span.end)
        };
        let spellings: Vec<(Option<String>, Option<String>, i64)> =
            self.read_history(account, async |db| query.fetch_all(db).await).await?;
        let named = spellings
            .into_iter()
            .filter_map(|(name, artist, plays)| Some(((name?, artist), plays)));
        Ok(rank(named, limit))
    }
}

/// Adds up the spellings that differ only by case or normalisation.
fn rank(spellings: impl Iterator<Item = (Names, i64)>, limit: u32) -> Vec<Ranked> {
    let mut groups: HashMap<Names, Vec<(Reverse<i64>, Names)>> = HashMap::new();
    for ((name, artist), plays) in spellings {
        let folded = (fold(&name), artist.as_deref().map(fold));
        groups.entry(folded).or_default().push((Reverse(plays), (name, artist)));
    }
    let ordered: BTreeMap<_, _> = (groups.into_iter())
        .filter_map(|(folded, group)| {
            let plays = group.iter().map(|(Reverse(plays), _)| plays).sum();
            let (_, (name, artist)) = group.into_iter().min()?;
            Some(((Reverse(plays), folded), Ranked { name, artist, plays }))
        })
        .collect();
    ordered.into_values().take(limit as usize).collect()
}

//! Searching the history, whatever the case or accents.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::collapse::play_is_visible;
use super::plays::{PlayPosition, play_columns};
use super::{AccountId, Page, Result, Store};
use crate::model::{Play, Track, fold};

/// Words that must all occur in a play's title, artist or album.
pub struct Search(Vec<String>);

impl Search {
    pub fn new(query: &str) -> Self {
        Self(plain(query).split_whitespace().map(str::to_owned).collect())
    }

    fn matches(&self, track: &Track) -> bool {
        let text = plain(&format!(
            "{} {} {}",
            track.title,
            track.artist,
            track.album.as_deref().unwrap_or_default()
        ));
        self.0.iter().all(|word| text.contains(word))
    }

    fn like_patterns(&self) -> Vec<String> {
        let escaped =
            |word: &String| word.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
        self.0.iter().map(|word| format!("%{}%", escaped(word))).collect()
    }
}

/// The text as somebody would type it on a keyboard with no accents.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in fold(&text.nfkd().collect::<String>()).nfd() {
        match character {
            'æ' => plain += "ae",
            'œ' => plain += "oe",
            'þ' => plain += "th",
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' | 'ð' => plain.push('d'),
            'ı' => plain.push('i'),
            '‘' | '’' => plain.push('\''),
            '\0' => plain.push(' '),
            mark if is_combining_mark(mark) => {}
            other => plain.push(other),
        }
    }
    plain
}

/// SQL filters only the ASCII rows. The others are all returned and matched in Rust, since
/// PostgreSQL's case folding depends on the database's locale.
const CANDIDATES: &str = concat!(
    "SELECT ",
    play_columns!(),
    " FROM spinslip.plays play, concat_ws(' ', title, artist, album) AS words
     WHERE account_id = $1 AND (seen_at, id) < ($2, $3)
       AND (lower(words COLLATE \"C\") LIKE ALL ($4) OR words ~ '[^\\x01-\\x7f]') AND ",
    play_is_visible!(),
    " ORDER BY seen_at DESC, id DESC LIMIT $5"
);

const CANDIDATES_AT_ONCE: i32 = 500;

impl Store {
    /// The plays that people see and that match, newest first.
    pub async fn search_plays(
        &self,
        account: AccountId,
        search: &Search,
        after: Option<PlayPosition>,
        limit: u32,
    ) -> Result<Page<Play>> {
        let mut position = after.unwrap_or(PlayPosition::BEFORE_NEWEST);
        let mut found = Vec::new();
        let scan = self.read_history(account, async |db| {
            while found.len() <= limit as usize {
                let query = sqlx::query_as(CANDIDATES)
                    .bind(account)
                    .bind(position.seen_at())
                    .bind(position.id())
                    .bind(search.like_patterns())
                    .bind(CANDIDATES_AT_ONCE);
                let candidates: Vec<Play> = query.fetch_all(&mut *db).await?;
                let Some(last) = candidates.last() else { break };
                position = PlayPosition::of(last);
                found.extend(candidates.into_iter().filter(|play| search.matches(&play.track)));
            }
            Ok(())
        });
        scan.await?;
        Ok(Page::cut(found, limit, PlayPosition::of))
    }
}

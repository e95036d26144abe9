//! What has been read from a file so far, format by format. A zip can hold several.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, anyhow};
use chrono_tz::Tz;

use super::advice::{NOT_RECOGNISED, first_few};
use super::json::YoutubeWordings;
use super::parsed_format::ParsedFormat;
use super::play_activity::PlayActivity;
use super::times::TimeReader;
use super::{DateOrder, Format, Options};

pub struct ParsedFile {
    pub clock: TimeReader,
    /// A zip's plain tables may be left out, so their dates say nothing about the others'.
    pub plain_clock: TimeReader,
    pub asked_zone: Option<Tz>,
    pub account_zone: Tz,
    pub includes_private: bool,
    pub play_activity: PlayActivity,
    pub youtube: YoutubeWordings,
    /// The fields for true or false that have held another word.
    pub unreadable_flags: HashSet<&'static str>,
    /// The member of a zip that is being read.
    pub member: Option<String>,
    /// The members that were not recognised.
    pub passed_over: Vec<String>,
    /// Why each member that resembles a history could not be used.
    pub near_misses: Vec<String>,
    /// Why each damaged member could not be unpacked.
    pub damaged: Vec<String>,
    /// Each format may write this much to its temporary file.
    max_temporary_bytes: u64,
    by_format: BTreeMap<Format, ParsedFormat>,
    current: Option<Format>,
}

impl ParsedFile {
    pub fn new(options: Options, max_temporary_bytes: u64) -> Self {
        Self {
            clock: TimeReader::new(options.date_order),
            plain_clock: TimeReader::new(options.date_order),
            asked_zone: options.time_zone,
            account_zone: options.account_zone,
            includes_private: options.include_private,
            youtube: YoutubeWordings::default(),
            unreadable_flags: HashSet::new(),
            play_activity: PlayActivity::default(),
            member: None,
            passed_over: Vec::new(),
            near_misses: Vec::new(),
            damaged: Vec::new(),
            max_temporary_bytes,
            by_format: BTreeMap::new(),
            current: None,
        }
    }

    /// Declares the format of the text that is being read.
    pub fn recognised(&mut self, format: Format) -> Result<()> {
        if let Entry::Vacant(entry) = self.by_format.entry(format) {
            entry.insert(ParsedFormat::new(format, self.max_temporary_bytes)?);
        }
        self.current = Some(format);
        self.current().rows.member = self.member.clone();
        Ok(())
    }

    pub fn current(&mut self) -> &mut ParsedFormat {
        self.current
            .and_then(|format| self.by_format.get_mut(&format))
            .expect("a format was recognised")
    }

    /// What was read before a text broke off is kept, with the reason beside it.
    pub fn end_of_text(&mut self, outcome: Result<()>) -> Result<()> {
        if self.current.is_none() {
            return outcome.and(Err(anyhow!(NOT_RECOGNISED)));
        }
        let clocks = [&mut self.clock, &mut self.plain_clock];
        if clocks.map(|clock| std::mem::take(&mut clock.has_met_rounding)).contains(&true) {
            self.current().rows.warn(
                "a spreadsheet has rounded some times to the likes of 1.70410E+12, which cannot be used; import the file as it was before",
            );
        }
        if let Err(error) = outcome {
            let place =
                self.member.as_ref().map(|member| format!("{member}: ")).unwrap_or_default();
            self.current()
                .rows
                .unread
                .push(format!("{place}{error:#}; what came before that was read"));
        }
        self.current = None;
        Ok(())
    }

    /// `None` if no date needed the order.
    pub fn order_to_read_again_with(&self) -> Result<Option<DateOrder>> {
        let is_plain = self.by_format.keys().eq([&Format::Csv]);
        if is_plain { &self.plain_clock } else { &self.clock }.order_to_read_again_with()
    }

    pub fn is_empty(&self) -> bool {
        self.by_format.is_empty()
    }

    pub fn finish(mut self) -> Result<Vec<ParsedFormat>> {
        if let Some(parsed) = self.by_format.get_mut(&Format::ApplePlayActivity) {
            self.play_activity.settle(parsed)?;
        }
        // A service's zip has other tables too, such as its library, that can pass for a history.
        let table =
            (self.by_format.len() > 1).then(|| self.by_format.remove(&Format::Csv)).flatten();
        if self.by_format.contains_key(&Format::ListenBrainzZip) {
            self.passed_over.retain(|name| name.rsplit('/').next() != Some("user.json"));
        }
        if let Some(ParsedFormat { rows, .. }) = self.by_format.values_mut().next() {
            if let Some(name) = table.and_then(|table| table.rows.member) {
                rows.warn(&format!(
                    "plain tables in the zip, such as {name}, were left out; if one is a history, import it by itself"
                ));
            }
            if !self.passed_over.is_empty() {
                rows.warn(&format!(
                    "no history was found in {}",
                    first_few(&self.passed_over, ", ")
                ));
            }
            if !self.near_misses.is_empty() {
                rows.warn(&format!("left out {}", first_few(&self.near_misses, "; ")));
            }
            rows.unread.append(&mut self.damaged);
        }
        self.by_format.into_values().map(ParsedFormat::finish).collect()
    }
}

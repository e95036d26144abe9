//! Follows what a player's hook reports, and queues a track once enough of it has been heard.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::disk::{self, Lock};
use super::stored::{self, Unreadable};
use super::{Credential, Enqueuer, Http, Profile, ProfileName, Settings};
use crate::model::{Checked, Play};

/// A track counts after half its length, or after this long.
const ALWAYS_ENOUGH: TimeDelta = TimeDelta::minutes(4);

/// A stream's songs have no length, and most would be over before four minutes.
const ENOUGH_WITHOUT_LENGTH: TimeDelta = TimeDelta::seconds(30);

/// How far an event may be overtaken, in its sequence number and in time. Beyond that the numbers
/// have started again, as process ids do.
const MAX_OVERTAKEN: (u32, TimeDelta) = (1000, TimeDelta::seconds(10));

pub enum Event {
    Playing { play: Box<Checked<Play>>, is_at_start: bool },
    Paused,
    Stopped,
}

/// One track, from when it began.
#[derive(Clone, Serialize, Deserialize)]
struct Listening {
    play: Checked<Play>,
    /// How long it had played before `since`.
    heard_ms: i64,
    /// It is `None` during a pause.
    since: Option<DateTime<Utc>>,
    is_queued: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The id of the last event. The follower of an earlier one has nothing left to do.
    event: Uuid,
    listening: Option<Listening>,
    /// The last event's sequence number, and when it came.
    sequence: Option<(u32, DateTime<Utc>)>,
}

impl State {
    fn has_overtaken(&self, sequence: u32, now: DateTime<Utc>) -> bool {
        self.sequence.is_some_and(|(last, came_at)| {
            (1..MAX_OVERTAKEN.0).contains(&last.wrapping_sub(sequence))
                && (now - came_at).abs() < MAX_OVERTAKEN.1
        })
    }
}

impl Listening {
    fn heard(&self, now: DateTime<Utc>) -> TimeDelta {
        let running = self.since.map(|since| now - since).unwrap_or_default();
        TimeDelta::milliseconds(self.heard_ms) + running.max(TimeDelta::zero())
    }

    fn is_enough(&self, now: DateTime<Utc>) -> bool {
        let length_ms = self.play.track.duration_ms.filter(|ms| *ms > 0);
        let half = length_ms.map(|ms| TimeDelta::milliseconds(ms.into()) / 2);
        self.heard(now) >= half.map_or(ENOUGH_WITHOUT_LENGTH, |half| half.min(ALWAYS_ENOUGH))
    }

    /// A player reports a start, the end of a pause and a late tag all alike, and a stream repeats
    /// its song's title as it goes.
    fn goes_on_as(&self, new: &Play, is_at_start: bool) -> bool {
        let has_length = self.play.track.duration_ms.is_some();
        let is_repeat = self.is_queued && has_length && (is_at_start || self.since.is_some());
        !is_repeat && new.track.key() == self.play.track.key()
    }

    fn paused(self, now: DateTime<Utc>) -> Self {
        Self { heard_ms: self.heard(now).num_milliseconds(), since: None, ..self }
    }

    fn after(old: Option<Self>, event: Event, now: DateTime<Utc>) -> Option<Self> {
        match (event, old) {
            (Event::Stopped, _) => None,
            (Event::Paused, old) => old.map(|old| old.paused(now)),
            (Event::Playing { play: new, is_at_start }, Some(old))
                if old.goes_on_as(&new, is_at_start) =>
            {
                let old = old.paused(now);
                let play =
                    Checked::new(Play { track: new.track.clone(), ..Play::clone(&old.play) });
                Some(Self { play: play.unwrap_or(old.play), since: Some(now), ..old })
            }
            (Event::Playing { play, .. }, _) => {
                Some(Self { play: *play, heard_ms: 0, since: Some(now), is_queued: false })
            }
        }
    }
}

/// One player on this machine. Its state is on disk, since each event is a process of its own.
pub struct Player<'a> {
    pub profile: &'a Profile,
    pub settings: &'a Settings,
    pub name: &'a ProfileName,
}

impl Player<'_> {
    /// Returns the event's id, unless it is out of date, or nothing was playing and nothing is.
    pub fn record(&self, event: Event, sequence: Option<u32>) -> Result<Option<Uuid>> {
        let _alone = Lock::exclusive(&self.file("lock"))?;
        let mut state = self.load()?;
        self.queue_if_heard(&mut state)?;
        let now = Utc::now();
        if sequence.is_some_and(|sequence| state.has_overtaken(sequence, now)) {
            return Ok(None);
        }
        let had_a_track = state.listening.is_some();
        let listening = Listening::after(state.listening, event, now);
        let state =
            State { event: Uuid::new_v4(), listening, sequence: sequence.map(|it| (it, now)) };
        self.save(&state)?;
        Ok((had_a_track || state.listening.is_some()).then_some(state.event))
    }

    /// Tells the server what is playing since this event, if anything.
    pub fn announce(&self, event: Uuid, http: &Http) -> Result<()> {
        // Notices take turns, so that a slow one cannot overtake a later one.
        let _turn = Lock::exclusive(&self.file("notice.lock"))?;
        let state = self.load()?;
        let playing = state.listening.as_ref().filter(|it| it.since.is_some());
        match self.profile.credential()? {
            Some(Credential::Server(server)) if state.event == event => {
                server.announce(http, playing.map(|it| &it.play.track))
            }
            _ => Ok(()),
        }
    }

    /// Queues this event's track if its time has come. Returns whether that is still to come.
    pub fn poll(&self, event: Uuid) -> Result<bool> {
        let _alone = Lock::exclusive(&self.file("lock"))?;
        let mut state = self.load()?;
        self.queue_if_heard(&mut state)?;
        let is_running = state.listening.is_some_and(|it| it.since.is_some() && !it.is_queued);
        Ok(state.event == event && is_running)
    }

    /// The spool comes first. After a crash between the two, the same id is sent twice.
    fn queue_if_heard(&self, state: &mut State) -> Result<()> {
        let is_due = |it: &&mut Listening| !it.is_queued && it.is_enough(Utc::now());
        let Some(listening) = state.listening.as_mut().filter(is_due) else { return Ok(()) };
        Enqueuer::with(self.profile, self.settings, |enqueuer| {
            // A PDS refuses some names that a server takes, and such a track must not block the next.
            if let Ok(validated) = enqueuer.validate(Play::clone(&listening.play)) {
                enqueuer.post(validated)?;
            }
            Ok(())
        })?;
        listening.is_queued = true;
        self.save(state)
    }

    fn load(&self) -> Result<State> {
        match stored::load(&self.file("json")) {
            Err(Unreadable::Damaged(_)) => Ok(State::default()),
            state => Ok(state?.unwrap_or_default()),
        }
    }

    fn save(&self, state: &State) -> Result<()> {
        let folder = self.profile.state_dir.temp_folder();
        Ok(folder.replace(&self.file("json"), &stored::encode(state)?)?)
    }

    fn file(&self, ending: &str) -> PathBuf {
        self.profile.folder.join(format!("{FILE_PREFIX}{}.{ending}", self.name.as_str()))
    }
}

const FILE_PREFIX: &str = "player-";

/// A track that began under one sign-in must not count for the next.
pub(super) fn forget(profile: &Profile) -> std::io::Result<()> {
    let names = disk::names(&profile.folder)?;
    let mut ours =
        names.iter().filter(|name| name.as_encoded_bytes().starts_with(FILE_PREFIX.as_bytes()));
    ours.try_for_each(|name| disk::remove(&profile.folder.join(name)).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Track;

    fn at(second: i64) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + TimeDelta::seconds(second)
    }

    fn playing(title: &str, seconds: Option<i32>) -> Event {
        let named = Track::named(Some("A".into()), Some(title.into()));
        let track = Track { duration_ms: seconds.map(|seconds| seconds * 1000), ..named };
        let play = Checked::new(Play { id: Uuid::new_v4(), track, seen_at: at(0) }).unwrap();
        Event::Playing { play: play.into(), is_at_start: false }
    }

    /// The first second at which the last track has been heard enough.
    fn counts_at(events: impl IntoIterator<Item = (i64, Event)>) -> Option<i64> {
        let step = |old, (second, event)| Listening::after(old, event, at(second));
        let listening = events.into_iter().fold(None, step)?;
        (0..10_000).find(|second| listening.is_enough(at(*second)))
    }

    #[test]
    fn a_track_counts_after_half_its_length_or_four_minutes() {
        assert_eq!(counts_at([(0, playing("T", Some(200)))]), Some(100));
        assert_eq!(counts_at([(0, playing("T", Some(3600)))]), Some(240));
        assert_eq!(counts_at([(0, playing("T", None))]), Some(30));
    }

    #[test]
    fn a_stream_that_repeats_its_songs_title_is_one_play() {
        let first = Listening::after(None, playing("T", None), at(0)).unwrap();
        let counted = Listening { is_queued: true, ..first };
        assert!(Listening::after(Some(counted), playing("T", None), at(40)).unwrap().is_queued);
    }

    #[test]
    fn only_an_event_from_just_before_the_last_is_overtaken() {
        let state = State { sequence: Some((5000, at(0))), ..State::default() };
        let cases = [(4999, 1), (5000, 1), (5001, 1), (300, 1), (4999, 60)];
        let overtaken = cases.map(|(sequence, second)| state.has_overtaken(sequence, at(second)));
        assert_eq!(overtaken, [true, false, false, false, false]);
    }

    #[test]
    fn a_pause_stops_the_clock_and_another_track_resets_it() {
        let song = |title| playing(title, Some(200));
        assert_eq!(counts_at([(0, song("T")), (60, Event::Paused)]), None);
        assert_eq!(counts_at([(0, song("T")), (60, Event::Paused), (1000, song("T"))]), Some(1040));
        assert_eq!(counts_at([(0, song("T")), (60, song("U"))]), Some(160));
        assert_eq!(counts_at([(0, song("T")), (60, Event::Stopped), (70, song("T"))]), Some(170));
        assert_eq!(counts_at([(0, playing("T", None)), (1, song("T"))]), Some(100));
    }
}

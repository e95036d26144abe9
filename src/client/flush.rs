//! A flush sends batches, oldest first, until the queue is empty or a verdict stops it.

use std::io;

use super::log::Run;
use super::profile::{self, SignedIn};
use super::spool::EntryName;
use super::verdict::{Cause, SendError, Verdict};
use super::{Credential, Entry, EntryState, FlushReport, Http, Profile, Spool};

pub struct Flusher<'a> {
    pub spool: &'a Spool,
    /// The sender uses this profile's credential, or else the account's latest.
    pub profile: Option<&'a Profile>,
    /// The flush ends where it would wait for the pace, or for another flush that is paced.
    pub never_waits_for_pace: bool,
}

impl Flusher<'_> {
    /// Flushes the spool once any other flush has ended, and logs that as part of `run`.
    pub fn flush(&self, run: Run) -> FlushReport {
        let mut report = FlushReport::default();
        // A disk error counts as an outage, because the disk may work later.
        report.error =
            self.send_all(&mut report).unwrap_or_else(|error| Some(SendError::outage(error)));
        let is_cut_short =
            self.never_waits_for_pace && self.spool.count(EntryState::Queued).is_ok_and(|n| n > 0);
        run.with_flush(&report, is_cut_short).record(self.spool);
        report
    }

    fn send_all(&self, report: &mut FlushReport) -> io::Result<Option<SendError>> {
        let spool = self.spool;
        let may_wait = !self.never_waits_for_pace || spool.limits().pace == 0;
        let Some(_flush) = spool.lock_flush(may_wait)? else { return Ok(None) };
        spool.state_dir.temp_folder().sweep();
        let http = Http::new(spool.limits().http_timeout());
        let mut is_just_renewed = false;
        while spool.count(EntryState::Queued)? > 0
            && spool.wait_for_pace(!self.never_waits_for_pace)
        {
            // A paced flush can last hours, in which a command may save other limits.
            let limits = spool.limits();
            spool.expire(&limits)?;
            // A `logout` comes either before this request starts, or after it is on record.
            let accounts = spool.state_dir.lock_accounts_shared()?;
            let credential = match self.signed_in() {
                Ok(signed_in) => signed_in.credential,
                Err(error) => return Ok(Some(error)),
            };
            let Some((names, entries)) = self.next_batch(&credential, report)? else { continue };
            spool.count_write(limits.pace)?;
            let attempt = spool.begin_attempt(&entries);
            drop(accounts);

            let verdict = credential.destination().send(&http, &entries);
            if let Verdict::Refused(_) | Verdict::Keep(SendError { may_have_landed: false, .. }) =
                verdict
            {
                attempt.stored_nothing();
            }
            match verdict {
                Verdict::Delivered { duplicates } => {
                    report.sent += names.len();
                    report.duplicates += duplicates;
                    spool.remove_delivered(&names)?;
                    attempt.delivered();
                    spool.resume()?;
                }
                Verdict::Refused(why) => self.refuse(&names, &credential, why, report)?,
                Verdict::Keep(error) if error.cause != Cause::Credential => return Ok(Some(error)),
                Verdict::Keep(error) if is_just_renewed => return self.pause(&credential, &error),
                Verdict::Keep(error) => match credential.renew(&http) {
                    // A token that is refused keeps its bare reason, which scripts match on.
                    None => return self.pause(&credential, &error).map(|_| Some(error)),
                    Some(Err(error)) if error.cause != Cause::Credential => return Ok(Some(error)),
                    Some(Err(error)) => return self.pause(&credential, &error),
                    Some(Ok(renewed)) => {
                        // The next round reloads the credential, so an unsaved one is never used.
                        profile::replace_credential(&spool.state_dir, &credential, &renewed)?;
                        is_just_renewed = true;
                        continue;
                    }
                },
            }
            is_just_renewed = false;
        }
        Ok(None)
    }

    /// Returns `None` if the front of the queue had to change first, and must be read again.
    fn next_batch(
        &self,
        credential: &Credential,
        report: &mut FlushReport,
    ) -> io::Result<Option<(Vec<EntryName>, Vec<Entry>)>> {
        let destination = credential.destination();
        let (mut names, mut entries) = self.spool.front(destination.batch_size())?;
        let mut is_ready = !entries.is_empty();
        for (name, entry) in names.iter().zip(&entries) {
            match destination.seal(entry, name.position) {
                Ok(None) => continue,
                Ok(Some(sealed)) => self.spool.rewrite(name, &sealed)?,
                Err(why) => {
                    self.refuse(std::slice::from_ref(name), credential, why.to_string(), report)?;
                }
            }
            is_ready = false;
        }
        Ok(is_ready.then(|| {
            entries.truncate(destination.count_that_fit(&entries));
            names.truncate(entries.len());
            (names, entries)
        }))
    }

    fn refuse(
        &self,
        names: &[EntryName],
        credential: &Credential,
        why: String,
        report: &mut FlushReport,
    ) -> io::Result<()> {
        self.spool.fail(names, &format!("refused for {credential} ({why})"))?;
        report.refused += names.len();
        report.refusal = Some(why);
        Ok(())
    }

    fn pause(&self, credential: &Credential, error: &SendError) -> io::Result<Option<SendError>> {
        let explanation =
            error.explanation.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        let mut profiles = Profile::all(&self.spool.state_dir)?;
        profiles.retain(|it| it.credential().is_ok_and(|it| it.as_ref() == Some(credential)));
        let login = self
            .profile
            .or(profiles.first())
            .map_or_else(|| "spinslip login".to_owned(), Profile::login_command);
        let reason = format!(
            "the sign-in as {credential} no longer works ({error}{explanation}); entries wait for `{login}`"
        );
        // A sign-in that was replaced during the request needs no notice.
        if self.signed_in().is_ok_and(|now| now.credential == *credential) {
            self.spool.pause(&reason)?;
        }
        Ok(Some(SendError::credential(reason)))
    }

    /// Loads the sign-in. Each request does so, so that a `login` or `logout` takes effect at once.
    pub(super) fn signed_in(&self) -> Result<SignedIn, SendError> {
        let found = match self.profile {
            Some(profile) => profile.signed_in(),
            None => profile::latest_sign_in(&self.spool.state_dir, &self.spool.id),
        };
        found
            .map_err(|error| SendError::credential(format!("{error:#}")))?
            .filter(|signed_in| signed_in.credential.spool_id() == self.spool.id)
            .ok_or_else(|| SendError::credential("nobody is signed in to send these entries"))
    }
}

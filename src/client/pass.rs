//! One pass: batches go out, oldest first, until the queue is empty or a verdict stops them.

use std::io;

use super::log::Run;
use super::profile::SignedIn;
use super::spool::Ticket;
use super::table::{Cause, Stop, Verdict};
use super::{Credential, Entry, Http, Profile, Shelf, Spool};

/// What a pass did.
#[derive(Default)]
pub struct Pass {
    /// Entries that the destination now holds, duplicates included.
    pub sent: usize,
    pub duplicates: usize,
    pub refused: usize,
    /// Why the last refused batch was.
    pub refusal: Option<String>,
    /// `None` if nothing kept the queue from being emptied but, in a hurry, the pace.
    pub stop: Option<Stop>,
}

pub struct Courier<'a> {
    pub spool: &'a Spool,
    /// Whose credential to use. Without one, the latest of any profile for this account.
    pub profile: Option<&'a Profile>,
    /// Ends the pass where it would wait for the pace, or for another pass that may.
    pub is_in_a_hurry: bool,
}

impl Courier<'_> {
    /// Makes a pass, once any other has ended, and logs it as part of `run`.
    pub fn pass(&self, run: Run) -> Pass {
        let mut pass = Pass::default();
        // A disk that fails now may work later, like a server.
        pass.stop = self.send_all(&mut pass).unwrap_or_else(|error| Some(Stop::outage(error)));
        let is_cut_short =
            self.is_in_a_hurry && self.spool.count(Shelf::Queue).is_ok_and(|n| n > 0);
        run.with_pass(&pass, is_cut_short).record(self.spool);
        pass
    }

    fn send_all(&self, pass: &mut Pass) -> io::Result<Option<Stop>> {
        let spool = self.spool;
        let may_wait = !self.is_in_a_hurry || spool.limits().pace == 0;
        let Some(_pass) = spool.lock_pass(may_wait)? else { return Ok(None) };
        spool.home.drafts().sweep();
        let http = Http::new(spool.limits().http_timeout());
        let mut is_just_renewed = false;
        while spool.count(Shelf::Queue)? > 0 && spool.keep_pace(!self.is_in_a_hurry) {
            // A paced pass can last hours, in which a command may save other limits.
            let limits = spool.limits();
            spool.expire(&limits)?;
            let credential = match self.signed_in() {
                Ok(signed_in) => signed_in.credential,
                Err(stop) => return Ok(Some(stop)),
            };
            let Some((tickets, entries)) = self.next_batch(&credential, pass)? else { continue };
            spool.count_write(limits.pace)?;
            match credential.destination().send(&http, &entries) {
                Verdict::Delivered { duplicates } => {
                    pass.sent += tickets.len();
                    pass.duplicates += duplicates;
                    spool.remove_delivered(&tickets)?;
                    spool.resume()?;
                }
                Verdict::Refused(why) => self.refuse(&tickets, &credential, why, pass)?,
                Verdict::Keep(stop) if stop.cause != Cause::Credential => return Ok(Some(stop)),
                Verdict::Keep(stop) if is_just_renewed => return self.pause(&credential, &stop),
                Verdict::Keep(stop) => match credential.destination().renew(&http) {
                    None => return Ok(Some(stop)),
                    Some(Err(stop)) if stop.cause != Cause::Credential => return Ok(Some(stop)),
                    Some(Err(stop)) => return self.pause(&credential, &stop),
                    Some(Ok(renewed)) => {
                        // The next round reads it back, so what is not on disk is never used.
                        spool.home.replace_credential(&credential, &renewed)?;
                        is_just_renewed = true;
                        continue;
                    }
                },
            }
            is_just_renewed = false;
        }
        Ok(None)
    }

    /// `None` if the front of the queue had to change first, and must be read again.
    fn next_batch(
        &self,
        credential: &Credential,
        pass: &mut Pass,
    ) -> io::Result<Option<(Vec<Ticket>, Vec<Entry>)>> {
        let destination = credential.destination();
        let (mut tickets, mut entries) = self.spool.front(destination.batch_size())?;
        let mut is_ready = !entries.is_empty();
        for (ticket, entry) in tickets.iter().zip(&entries) {
            match destination.seal(entry, ticket.position) {
                Ok(None) => continue,
                Ok(Some(sealed)) => self.spool.rewrite(ticket, &sealed)?,
                Err(why) => {
                    self.refuse(std::slice::from_ref(ticket), credential, why.to_string(), pass)?;
                }
            }
            is_ready = false;
        }
        Ok(is_ready.then(|| {
            entries.truncate(destination.fitting(&entries));
            tickets.truncate(entries.len());
            (tickets, entries)
        }))
    }

    fn refuse(
        &self,
        tickets: &[Ticket],
        credential: &Credential,
        why: String,
        pass: &mut Pass,
    ) -> io::Result<()> {
        self.spool.fail(tickets, &format!("refused for {credential} ({why})"))?;
        pass.refused += tickets.len();
        pass.refusal = Some(why);
        Ok(())
    }

    fn pause(&self, credential: &Credential, stop: &Stop) -> io::Result<Option<Stop>> {
        let reason = format!(
            "the sign-in as {credential} no longer works ({stop}); entries wait for `spinslip login`"
        );
        // A sign-in that was replaced during the request is no news.
        if self.signed_in().is_ok_and(|now| now.credential == *credential) {
            self.spool.pause(&reason)?;
        }
        Ok(Some(Stop::credential(reason)))
    }

    /// Read before every request, so that a `login` or `logout` takes effect at the next.
    pub(super) fn signed_in(&self) -> Result<SignedIn, Stop> {
        let found = match self.profile {
            Some(profile) => profile.signed_in(),
            None => self.spool.home.latest_sign_in(&self.spool.id),
        };
        found
            .map_err(|error| Stop::credential(format!("{error:#}")))?
            .filter(|signed_in| signed_in.credential.spool() == self.spool.id)
            .ok_or_else(|| Stop::credential("nobody is signed in to send these entries"))
    }
}

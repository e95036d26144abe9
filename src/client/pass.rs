//! One pass: batches go out, oldest first, until the queue is empty or a verdict stops them.

use std::io;
use std::thread::sleep;

use super::log::Run;
use super::table::{Stop, Verdict};
use super::{Credential, Http, Profile, Shelf, Spool};

/// What a pass did.
#[derive(Default)]
pub struct Pass {
    /// Entries that the destination now holds, duplicates included.
    pub sent: usize,
    pub duplicates: usize,
    pub refused: usize,
    /// Why the last refused batch was.
    pub refusal: Option<String>,
    /// `None` if the queue was left empty.
    pub stop: Option<Stop>,
}

pub struct Courier<'a> {
    pub spool: &'a Spool,
    /// Whose credential to use. Without one, the latest of any profile for this account.
    pub profile: Option<&'a Profile>,
}

impl Courier<'_> {
    /// Makes a pass, once any other has ended, and logs it as part of `run`.
    pub fn pass(&self, run: Run) -> Pass {
        let mut pass = Pass::default();
        // A disk that fails now may work later, like a server.
        pass.stop = self.send_all(&mut pass).unwrap_or_else(|error| Some(Stop::outage(error)));
        run.with_pass(&pass).record(self.spool);
        pass
    }

    fn send_all(&self, pass: &mut Pass) -> io::Result<Option<Stop>> {
        let spool = self.spool;
        let _pass = spool.lock_pass()?;
        spool.home.drafts().sweep();
        let limits = spool.limits();
        let http = Http::new(limits.http_timeout());
        while spool.count(Shelf::Queue)? > 0 {
            sleep(spool.wait_for_pace(limits.pace));
            spool.expire(&limits)?;
            let credential = match self.credential() {
                Ok(credential) => credential,
                Err(stop) => return Ok(Some(stop)),
            };
            let destination = credential.destination();
            let (tickets, entries) = spool.front(destination.batch_size())?;
            if entries.is_empty() {
                continue;
            }
            let size = destination.fitting(&entries);
            spool.count_write(limits.pace)?;
            match destination.send(&http, &entries[..size]) {
                Verdict::Delivered { duplicates } => {
                    pass.sent += size;
                    pass.duplicates += duplicates;
                    spool.remove_delivered(&tickets[..size])?;
                }
                Verdict::Refused(why) => {
                    spool
                        .fail(&tickets[..size], &format!("refused for {credential} with {why}"))?;
                    pass.refused += size;
                    pass.refusal = Some(why);
                }
                Verdict::Keep(stop) => return Ok(Some(stop)),
            }
        }
        Ok(None)
    }

    /// Read before every request, so that a `login` or `logout` takes effect at the next.
    pub(super) fn credential(&self) -> Result<Credential, Stop> {
        let found = match self.profile {
            Some(profile) => profile.credential(),
            None => self.spool.home.credential_for(&self.spool.id),
        };
        found
            .map_err(|error| Stop::credential(format!("{error:#}")))?
            .filter(|credential| credential.spool() == self.spool.id)
            .ok_or_else(|| Stop::credential("nobody is signed in to send these entries"))
    }
}

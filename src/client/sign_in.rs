//! Signing in and out, and what that does to the entries that wait.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use chrono::Utc;

use super::atproto::Handle;
use super::disk::{self, Lock};
use super::notices::entries;
use super::profile::{self, SignedIn};
use super::{Credential, Entry, EntryState, Profile, Settings, Spool, StateDir, bookmark, stored};

/// A sign-in under way. Dropping it, or dying, abandons it.
pub struct SignIn<'a> {
    profile: &'a Profile,
    _under_way: Lock,
}

impl<'a> SignIn<'a> {
    /// `handle` is given for a PDS, so that what is posted meanwhile can be made a record.
    pub fn begin(profile: &'a Profile, handle: Option<&Handle>) -> Result<Self> {
        let _accounts = profile.state_dir.lock_accounts_exclusive()?;
        disk::create_folder(&profile.folder)?;
        let under_way = Lock::try_exclusive(&profile.sign_in_lock())?
            .context("another sign-in to this profile is under way")?;
        // What an earlier attempt left may have been meant for another account.
        close_provisional_spool(profile)?;
        match handle {
            Some(it) => profile
                .state_dir
                .temp_folder()
                .replace(&profile.handle_file(), &stored::encode(it)?)?,
            None => _ = disk::remove(&profile.handle_file())?,
        }
        Ok(Self { profile, _under_way: under_way })
    }

    /// Entries are linked into the new spool before the credential is saved, and leave the old
    /// one after, so that at every moment they are in the spool that the profile points to.
    pub fn finish(
        self,
        credential: Credential,
        settings: &Settings,
        move_spool: bool,
    ) -> Result<()> {
        let (profile, state_dir) = (self.profile, &self.profile.state_dir);
        let _accounts = state_dir.lock_accounts_exclusive()?;
        // Signing in replaces an unreadable credential, and leaves its spool alone.
        let former = profile.credential();
        let was_unreadable = former.is_err();
        let former = former.ok().flatten();
        let former = former.filter(|former| former.spool_id() != credential.spool_id());
        let former_spool = former.as_ref().map(|former| Spool::new(state_dir, former.spool_id()));
        if let Some((former, spool)) = former.as_ref().zip(former_spool.as_ref())
            && let waiting @ 1.. = spool.count(EntryState::Queued)?
            && !move_spool
        {
            bail!(
                "{} still to go to {former}; `spinslip flush` sends them there, and --move-spool \
                 sends them to {credential} instead",
                entries(waiting)
            );
        }

        let spool = Spool::new(state_dir, credential.spool_id());
        spool.prepare(&settings.limits(spool.saved_limits(), credential.default_limits()))?;
        let moved = former_spool.filter(|_| move_spool);
        moved.iter().try_for_each(|former| spool.adopt(former))?;
        profile.save(&SignedIn { at: Utc::now(), credential })?;
        spool.resume()?;
        disk::remove(&profile.handle_file())?;
        if let Some(former) =
            moved.filter(|it| matches!(profile::latest_sign_in(state_dir, &it.id), Ok(None)))
        {
            former.delete()?;
        }
        if was_unreadable {
            report_stranded(state_dir)?;
        }
        close_provisional_spool(profile)
    }
}

/// An unreadable credential no longer names its spool, which no command would mention again.
fn report_stranded(state_dir: &StateDir) -> Result<()> {
    for spool in Spool::all(state_dir)? {
        if let waiting @ 1.. = spool.count(EntryState::Queued)?
            && !matches!(profile::latest_sign_in(state_dir, &spool.id), Ok(Some(_)))
        {
            state_dir.notices().leave(&format!(
                "{} in {} cannot be sent until a profile signs in to that account",
                entries(waiting),
                spool.folder.display()
            ));
        }
    }
    Ok(())
}

/// Adopts or drops what was posted during a sign-in that ended without cleaning up.
pub(super) fn clean_up_abandoned(profile: &Profile) -> Result<()> {
    if Spool::provisional(profile).exists() {
        let _accounts = profile.state_dir.lock_accounts_exclusive()?;
        if !profile.is_signing_in()? {
            close_provisional_spool(profile)?;
        }
    }
    Ok(())
}

fn close_provisional_spool(profile: &Profile) -> Result<()> {
    let provisional = Spool::provisional(profile);
    if !provisional.exists() {
        return Ok(());
    }
    if let Some(credential) = profile.credential()? {
        Spool::new(&profile.state_dir, credential.spool_id()).adopt(&provisional)?;
    } else if let count @ 1.. = provisional.contents()?.len() {
        profile.state_dir.notices().leave(&format!(
            "dropped {} posted during a sign-in to profile {} that was not completed",
            entries(count),
            profile.name.as_str()
        ));
    }
    Ok(provisional.delete()?)
}

/// An entry that `logout` is about to delete.
pub struct Leftover {
    pub state: EntryState,
    /// The error says why the entry cannot be read.
    pub entry: Result<Entry, String>,
    /// The entry was sent and got no clear answer, so the destination may hold it.
    pub is_unconfirmed: bool,
}

/// Deletes the credential and, unless another profile may share it, the spool.
///
/// `list` sees each entry before it is deleted. If `list` fails, nothing is deleted.
pub fn sign_out(
    profile: &Profile,
    mut list: impl FnMut(Leftover) -> std::io::Result<()>,
) -> Result<Credential> {
    let _accounts = profile.state_dir.lock_accounts_exclusive()?;
    let credential = profile.credential()?.ok_or_else(|| profile.not_signed_in())?;
    let spool = Spool::new(&profile.state_dir, credential.spool_id());
    if !may_be_shared(&spool, profile)? {
        wait_for_request(&spool)?;
        let unconfirmed = spool.unconfirmed();
        for (state, entry) in spool.contents()? {
            let is_unconfirmed = entry.as_ref().is_ok_and(|it| unconfirmed.contains(&it.key()));
            list(Leftover { state, entry, is_unconfirmed })?;
        }
        // The spool goes first, or a crash would leave entries that a later sign-in sends.
        spool.delete()?;
    }
    bookmark::forget(profile)?;
    super::player::forget(profile)?;
    disk::remove(&profile.credential_file())?;
    disk::sync_folder(&profile.folder)?;
    Ok(credential)
}

/// Gives a request under way time to end. The accounts lock keeps the next one from starting, but
/// also holds up every `post`, so the wait is short.
fn wait_for_request(spool: &Spool) -> std::io::Result<()> {
    const LONGEST_WAIT: Duration = Duration::from_secs(5);
    let started = Instant::now();
    while !spool.unconfirmed().is_empty()
        && spool.is_being_flushed()?
        && started.elapsed() < LONGEST_WAIT
    {
        sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// A credential that cannot be read may be for this account, and its profile has not logged out.
fn may_be_shared(spool: &Spool, profile: &Profile) -> Result<bool> {
    let mut unreadable = None;
    for other in
        Profile::all(&profile.state_dir)?.into_iter().filter(|other| other.name != profile.name)
    {
        match other.credential() {
            Ok(Some(credential)) if credential.spool_id() == spool.id => return Ok(true),
            Ok(_) => {}
            Err(_) => unreadable = Some(other.name),
        }
    }
    let Some(name) = unreadable else { return Ok(false) };
    let count @ 1.. = spool.contents()?.len() else { return Ok(false) };
    profile.state_dir.notices().leave(&format!(
        "logout kept {} that may belong to profile {}, whose credential cannot be read",
        entries(count),
        name.as_str()
    ));
    Ok(true)
}

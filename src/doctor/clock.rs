//! Whether this machine's clock agrees with the database's, with its own past, and with the players'.

use chrono::{TimeDelta, Utc};

use super::{Findings, Status};
use crate::store::Checkup;
use crate::words::{Count, time_span};

const TOLERANCE: TimeDelta = TimeDelta::minutes(1);

const SET_THE_CLOCK: &str = "on Linux, `sudo timedatectl set-ntp true` keeps it right";

pub(super) fn check(checkup: Option<&Checkup>) -> Findings {
    let mut findings = Findings::of("clock");
    let now = Utc::now();
    let shown = now.format("%-d %b %Y, %H:%M UTC");
    let Some(checkup) = checkup else {
        let message = format!("It is {shown} here, and there is no database to compare that with.");
        findings.add(Status::NotChecked, message, "Compare it with your phone's.");
        return findings;
    };
    if checkup.clock_ahead.abs() > TOLERANCE {
        let side = if checkup.clock_ahead > TimeDelta::zero() { "ahead of" } else { "behind" };
        findings.add(
            Status::Problem,
            format!(
                "The database's clock is {} {side} this one, at {shown}.",
                time_span(checkup.clock_ahead.abs())
            ),
            format!("Set the one that is wrong; {SET_THE_CLOCK}."),
        );
    }
    let Some(history) = &checkup.history else {
        return findings.or_ok(format!("It is {shown}, for the database too."));
    };
    if let Some(gone_back) =
        history.last_active_at.map(|then| then - now).filter(|it| *it > TOLERANCE)
    {
        findings.add(
            Status::Problem,
            format!(
                "It is {shown} here, which is {} before the last play arrived.",
                time_span(gone_back)
            ),
            format!("Set this machine's clock, or new plays will not show; {SET_THE_CLOCK}."),
        );
    }
    if history.plays_from_the_future > 0 {
        findings.add(
            Status::Warning,
            format!("This week {} came dated in the future. It is {shown} here.", Count(history.plays_from_the_future).of("play")),
            format!("If that time is right, set the player's clock and time zone. If not, {SET_THE_CLOCK}."),
        );
    }
    findings.or_ok(format!("It is {shown}, and neither the database nor a player says otherwise."))
}

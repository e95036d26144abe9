//! Each kind of problem, in words that say what to do. No I/O.

use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::silence::silent_since;
use crate::model::{ConnectionState, Direction};
use crate::store::{ActiveSender, BackupFailure, Connection, RejectedPlays, TriedToken};
use crate::words::{Count, sentence, time_span};

/// A shorter outage mends itself, and loses nothing.
const TOLERATED_OUTAGE: TimeDelta = TimeDelta::hours(1);

/// So many in a row are not about the plays.
const TOLERATED_REFUSALS: i64 = 20;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    OldToken,
    Silent,
    Rejected,
    Connection,
    Backup,
}

#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// It stays the same for as long as the problem lasts.
    pub id: Uuid,
    pub kind: ProblemKind,
    /// The label of the token or sender, or the name of the service.
    pub subject: String,
    pub message: String,
}

impl ProblemKind {
    /// The others last until they are mended.
    pub fn can_be_dismissed(self) -> bool {
        matches!(self, Self::OldToken | Self::Silent)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::OldToken => "An old token is still in use",
            Self::Silent => "Plays have stopped arriving",
            Self::Rejected => "Some plays were not stored",
            Self::Connection => "A connection is not working",
            Self::Backup => "The last backup failed",
        }
    }

    /// The page on which it is mended.
    pub fn page(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Backup => "backups",
            Self::OldToken | Self::Silent | Self::Connection => "connections",
        }
    }
}

impl Problem {
    /// `occasion` tells this problem from an earlier or a later one with the same subject.
    fn new(kind: ProblemKind, occasion: &str, subject: &str, message: String) -> Self {
        let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, occasion.as_bytes());
        Self { id, kind, subject: subject.to_owned(), message }
    }

    pub(super) fn old_token(TriedToken { id, label, has_successor }: &TriedToken) -> Self {
        let (fate, remedy) = match has_successor {
            true => ("replaced", "Put the new token into that player"),
            false => ("revoked", "If that player is yours, give it a new token"),
        };
        let message = format!(
            "A player is still trying the {fate} token “{label}”, so its plays are not being stored. {remedy}."
        );
        Self::new(ProblemKind::OldToken, &format!("token {id}"), label, message)
    }

    pub(super) fn silent(sender: &ActiveSender, now: DateTime<Utc>) -> Option<Self> {
        let (since, label) = (silent_since(sender, now)?, &sender.label);
        let message = format!(
            "No new play has come from “{label}” for {}. If you have been listening, check that it still runs and is signed in.",
            time_span(now - since)
        );
        Some(Self::new(
            ProblemKind::Silent,
            &format!("silent {} {since}", sender.id),
            label,
            message,
        ))
    }

    pub(super) fn rejected(
        RejectedPlays { oldest_batch, sender_label, batches }: &RejectedPlays,
    ) -> Self {
        let (what, them) = match batches {
            1 => (
                "A rejected batch".to_owned(),
                "holds good plays that are not in your history. Replay it",
            ),
            _ => (
                format!("{} rejected batches", Count(*batches)),
                "hold good plays that are not in your history. Replay them",
            ),
        };
        let message = format!("{what} from “{sender_label}” {them} on the Rejected page.");
        Self::new(ProblemKind::Rejected, &format!("batch {oldest_batch}"), sender_label, message)
    }

    pub(super) fn backup(BackupFailure { reason, since }: &BackupFailure) -> Self {
        let message = format!(
            "{} Check that its folder has room, and that the server may write there.",
            sentence(&format!("The last automatic backup failed: {reason}"))
        );
        Self::new(ProblemKind::Backup, &format!("backup {since}"), "Backups", message)
    }

    pub(super) fn connection(connection: &Connection, now: DateTime<Utc>) -> Option<Self> {
        let Connection { id, state, failing_since, worked_at, last_error, .. } = connection;
        let (name, failing_for) = (connection.name(), now - failing_since.unwrap_or(now));
        let meanwhile = match connection.direction {
            Direction::In => "No plays are fetched from it meanwhile",
            Direction::Out => "Your listens wait meanwhile",
        };
        let reason =
            sentence(&format!("The reason: {}", last_error.as_deref().unwrap_or_default()));
        let message = match state {
            ConnectionState::NeedsSignIn => {
                format!(
                    "{name} needs you to sign in again, under Connections. {meanwhile}. {reason}"
                )
            }
            ConnectionState::Failing if failing_for >= TOLERATED_OUTAGE => {
                let is_theirs = connection.url == connection.kind.default_url();
                let remedy = if is_theirs { "" } else { " Check that it runs, and its address." };
                let span = time_span(failing_for);
                format!(
                    "{name} has been failing for {span}, and is still being tried.{remedy} {meanwhile}. {reason}"
                )
            }
            ConnectionState::Ok
                if connection.set_aside.min(connection.refusals.into()) >= TOLERATED_REFUSALS =>
            {
                let message = format!(
                    "{name} refuses every listen. See why under Connections, where they are set aside."
                );
                return Some(Self::new(
                    ProblemKind::Connection,
                    &format!("refusals {id}"),
                    name,
                    message,
                ));
            }
            _ => return None,
        };
        let occasion =
            format!("connection {id} {} {}", state.describe(), worked_at.unwrap_or_default());
        Some(Self::new(ProblemKind::Connection, &occasion, name, message))
    }
}

//! Every SQL statement, a file per subject.

mod account_id;
mod account_mutex;
mod accounts;
mod album_covers;
mod approvals;
mod backup;
mod batches;
mod card_versions;
mod changed_days;
mod checkup;
mod collapse;
mod connections;
mod corrections;
mod counting;
mod covers;
mod deletions;
mod entities;
mod entity_listens;
mod error;
mod filter;
mod handle;
mod health;
mod imports;
mod insert;
mod installation;
mod jobs;
mod json_column;
mod last_writes;
mod listens;
mod logins;
mod loves;
mod migrate;
mod misnamed_senders;
mod now_playing;
mod page;
mod plays;
mod pools;
mod preview;
mod recent;
mod rejected;
mod reports;
mod restored;
mod resubmissions;
mod retractions;
mod rules;
mod scan;
mod senders;
mod sessions;
mod setup;
mod shared_batches;
mod song_stats;
mod submissions;
mod suggestions;
mod token_secret;
mod tokens;
mod top;
mod totals;
mod undo;
mod window;
mod writer;

pub use account_id::AccountId;
pub use accounts::{Account, AccountChanges, AccountList, AccountName, TimeZone};
pub use album_covers::{AlbumCover, CoverSize, Lookup, WantedAlbum, album_id};
pub use approvals::RequestToken;
pub use backup::{BackupError, BackupFailure, Contents};
pub use batches::BatchWrite;
pub use card_versions::CardVersion;
pub use checkup::Checkup;
pub use connections::{
    Connection, ConnectionLease, ConnectionSettings, FailureStreak, LeasedConnection, Queued,
    SealedSecrets, SetAsideList,
};
pub use corrections::{CorrectionList, MadeCorrection};
pub use covers::{CoverKey, StoredCover};
pub use entities::Entity;
use error::Result;
pub use error::StoreError;
pub use filter::{ListenFilter, Side};
pub use handle::Store;
pub use health::{
    ActiveSender, AlertUrl, SenderList, SilentAfter, SyncEntry, SyncList, TriedToken,
};
pub use imports::ImportSummary;
pub use jobs::{ClaimedJob, LEASE, Lease, NewJob};
pub use last_writes::STALE_AFTER;
pub use listens::Slice;
pub use logins::{INVITATION_LIFETIME, Login, Membership};
pub use migrate::latest_schema_version;
pub use page::{Cursor, Page};
pub use plays::{PlayPosition, ReceivedPlay};
pub use pools::{Connections, HeldConnection, SHORT_LIMIT};
pub use rejected::{RejectedBatch, RejectedList, RejectedPlays, RejectedSummary, Rejection};
pub use resubmissions::Resubmission;
pub use retractions::Retraction;
pub use sessions::{Identity, LINK_LIFETIME, LINK_SESSION_LIFETIME, PASSWORD_SESSION_LIFETIME};
pub use setup::Schema;
pub use submissions::{OUTCOME_LIFETIME, Progress};
pub use suggestions::SuggestionList;
pub use token_secret::{TokenHash, TokenSecret};
pub use tokens::{
    Bearer, FIRST_START_LABEL, Grace, Label, NewToken, Scope, Token, TokenList, TokenRequest,
};
pub use top::{Chart, Ranked, Ranking};
pub use totals::Summary;
pub use undo::Undone;
pub use writer::Writer;

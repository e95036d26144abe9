//! A network link to the database that a test can break.

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::watch;

use super::Database;

#[derive(Clone, Copy, PartialEq)]
pub enum LinkState {
    Up,
    /// Connections are closed.
    Cut,
    /// Connections go silent and never recover, as when packets are dropped.
    Silent,
}

pub struct Link {
    /// The database, as reached through the link.
    pub database: Database,
    state: watch::Sender<LinkState>,
}

impl Link {
    pub async fn to(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, name) = (listener.local_addr().unwrap(), database.name());
        let url = format!("postgres://spinslip@{address}/{name}?sslmode=disable").parse().unwrap();
        let (state, watched) = watch::channel(LinkState::Up);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, watched.clone()));
            }
        });
        Self { database: Database { url }, state }
    }

    pub fn set(&self, state: LinkState) {
        self.state.send_replace(state);
    }
}

async fn relay(mut client: TcpStream, mut state: watch::Receiver<LinkState>) {
    client.set_nodelay(true).unwrap();
    let mut server = UnixStream::connect(Database::socket_path()).await.unwrap();
    let went_silent = tokio::select! {
        biased;
        broken = state.wait_for(|state| *state != LinkState::Up) => {
            broken.is_ok_and(|state| *state == LinkState::Silent)
        }
        _ = copy_bidirectional(&mut client, &mut server) => false,
    };
    if went_silent {
        std::future::pending::<()>().await;
    }
}

//! The soak's connections: one that fetches from ListenBrainz, and one that relays to another.

use chrono::Utc;
use serde_json::{Value, json};

use super::ledger::{Heard, Ledger};
use crate::harness::*;
use crate::other_services::Connection;
use crate::other_services::stand_ins::{Listenbrainz, Mishap, StandIn};

pub struct Services {
    source: StandIn<Listenbrainz>,
    destination: StandIn<Listenbrainz>,
    connections: [Connection; 2],
}

impl Services {
    pub async fn start(server: &Server) -> Self {
        let (source, destination) =
            (StandIn::<Listenbrainz>::start().await, StandIn::<Listenbrainz>::start().await);
        let connections = [
            Connection::make(server, source.request("in")).await,
            Connection::make(server, destination.request("out")).await,
        ];
        Self { source, destination, connections }
    }

    /// The source has these from some other player, which is as good as acknowledging them.
    pub fn queue(&self, plays: Vec<Heard>, ledger: &Ledger) {
        let soon = Utc::now().timestamp() + 1;
        for (place, mut heard) in plays.into_iter().enumerate() {
            heard.unix_time = soon + place as i64 / 50;
            self.source.with(|it| it.listens.push(heard.as_listen()));
            ledger.acknowledge("connection", &heard, &[("seen_at", &heard.seen_at())]);
        }
    }

    /// An instance that was replaced has another address.
    pub fn ask_through(&mut self, server: &Server) {
        self.connections.iter_mut().for_each(|it| it.admin = server.admin.clone());
    }

    pub fn suffer(&self, mishap: &Mishap) {
        [&self.source, &self.destination].iter().for_each(|it| it.suffer(mishap.clone()));
    }

    pub async fn recover_once_noticed(&self) {
        self.connections[0].until("state", "failing").await;
        [&self.source, &self.destination].iter().for_each(|it| it.recover());
    }

    pub async fn change_credentials(&self) {
        for (service, connection) in [&self.source, &self.destination].iter().zip(&self.connections)
        {
            let token = uuid::Uuid::new_v4().to_string();
            service.with(|it| it.token.clone_from(&token));
            until("it is signed in", async || {
                connection.change(json!({"token": token})).await.status == 200
            })
            .await;
        }
    }

    /// Waits for a whole poll that began after this call, and then for an empty outbox.
    pub async fn drain(&self, database: &Database) {
        let is_read = format!(
            "spinslip.connections WHERE (bookmark::jsonb->>'read_up_to')::bigint > {}",
            Utc::now().timestamp()
        );
        until("the source has been read", async || database.count(&is_read).await == 1).await;
        let mut waiting = self.connections[1].listed().await["waiting"].take();
        while waiting != 0 {
            let probe = async || {
                Some(self.connections[1].listed().await["waiting"].take())
                    .filter(|now| *now != waiting)
            };
            waiting = eventually("the outbox moves", probe).await;
        }
    }

    /// What the destination holds, in the fields of a stored play.
    pub fn relayed(&self) -> Vec<Value> {
        let as_play = |listen: &Value| {
            let names = &listen["track_metadata"];
            json!({
                "title": names["track_name"], "artist": names["artist_name"], "album": names["release_name"],
                "duration_ms": names["additional_info"]["duration_ms"],
            })
        };
        self.destination.with(|it| it.listens.iter().map(as_play).collect())
    }
}

//! Two instances on one PostgreSQL, and the ways to harm them.

use nix::sys::signal::{Signal, kill};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::balancer::Balancer;
use crate::harness::*;
use crate::private_postgres::postmaster;

pub struct Site {
    pub token: String,
    token_id: String,
    pub instances: [Server; 2],
    signalled: Vec<usize>,
    /// Takes no plays. It runs PostgreSQL, so that the death of an instance does not stop that.
    /// It has another key, so the connections are left to the instances that are harmed.
    keeper: Server,
    pub database: Database,
    balancer: Balancer,
    data_dir: TempDir,
}

impl Site {
    pub async fn start(balancer: Balancer) -> Self {
        let data_dir = scratch_dir();
        let mut command = Server::command();
        let keeper = Server::start(
            command.env_remove("SPINSLIP_SECRET_KEY").arg("--data-dir").arg(data_dir.path()),
        )
        .await;
        let database = Database { url: private_database_url(data_dir.path()) };
        let instances = [Server::on(&database, &[]).await, Server::on(&database, &[]).await];
        for (index, instance) in instances.iter().enumerate() {
            balancer.route(index, Some(instance.visitor.clone()));
        }
        let (token, token_id) = keeper.new_token("me").await;
        let signalled = Vec::new();
        Self { token, token_id, instances, signalled, keeper, database, balancer, data_dir }
    }

    pub fn signal_instance(&mut self, index: usize, signal: Signal) {
        self.instances[index].process.signal(signal);
        // Another test's server may be given its port.
        self.balancer.route(index, None);
        self.signalled.push(index);
    }

    pub async fn signal_postgres(&self, signal: Signal) {
        let pid = postmaster(self.data_dir.path());
        kill(pid, signal).unwrap();
        until("PostgreSQL has gone", async || !is_alive(pid)).await;
    }

    pub async fn end_database_sessions(&self) {
        let sql = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                   WHERE application_name = 'spinslip'";
        self.database.execute(sql).await;
    }

    pub async fn rotate_token(&mut self) {
        let path = format!("/admin/v1/accounts/me/tokens/{}/rotate", self.token_id);
        let new = self.instances[0].admin.post(&path, json!({})).await.json(201);
        [self.token, self.token_id] =
            ["token", "id"].map(|field| new[field].as_str().unwrap().to_owned());
    }

    /// Replaces the instances that were signalled. The others must find the database again unaided.
    pub async fn recover(&mut self) {
        for index in self.signalled.drain(..) {
            self.instances[index].process.wait().await;
            self.instances[index] = Server::on(&self.database, &[]).await;
            self.balancer.route(index, Some(self.instances[index].visitor.clone()));
        }
        for Server { visitor, .. } in &self.instances {
            until("an instance is ready", async || visitor.get("/readyz").await.status == 200)
                .await;
        }
    }

    pub async fn stored_plays(&self) -> Vec<Value> {
        self.instances[1].visitor.with_token(&self.token).stored_plays().await
    }

    pub async fn stop(self) {
        drop(self.instances);
        self.keeper.stop().await;
    }
}

//! Real clients and players send to two instances on one database while seeded faults strike,
//! and the owner imports, undoes and corrects.
//! Every acknowledged play must end up stored once, unaltered, and relayed once.

mod balancer;
mod clients;
mod household;
mod ledger;
mod owner;
mod players;
mod services;
mod site;

use std::time::{Duration, Instant};

use futures_util::future::{join, join_all, join4};
use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::balancer::{Balancer, Link, Timing};
use self::clients::Client;
use self::household::Household;
use self::ledger::{Audit, Ledger};
use self::owner::OwnerCommands;
use self::players::{Player, Protocol};
use self::services::Services;
use self::site::Site;
use crate::harness::*;
use crate::other_services::stand_ins::Mishap;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Calm,
    KillSyncs,
    KillFlushes,
    KillCommands,
    SignalInstance(usize, Signal),
    KillBothInstances,
    SignalPostgres(Signal),
    EndDatabaseSessions,
    BreakLink(Link),
    RotateToken,
    ServicesGoDown,
    ServicesLoseReplies,
    ChangeCredentials,
}

const CYCLE: [Fault; 15] = [
    Fault::KillCommands,
    Fault::KillSyncs,
    Fault::KillFlushes,
    Fault::SignalInstance(0, Signal::SIGKILL),
    Fault::SignalInstance(1, Signal::SIGTERM),
    Fault::KillBothInstances,
    Fault::SignalPostgres(Signal::SIGKILL),
    Fault::SignalPostgres(Signal::SIGQUIT),
    Fault::EndDatabaseSessions,
    Fault::BreakLink(Link::Cut),
    Fault::BreakLink(Link::LosingReplies),
    Fault::RotateToken,
    Fault::ServicesGoDown,
    Fault::ServicesLoseReplies,
    Fault::ChangeCredentials,
];

struct Soak {
    random: StdRng,
    ledger: Ledger,
    clients: [Client; 2],
    players: [Player; 2],
    household: Household,
    owner: OwnerCommands,
    balancer: Balancer,
    services: Services,
    site: Site,
}

impl Soak {
    async fn start(seed: u64, timing: Timing) -> Self {
        let balancer = Balancer::start(timing).await;
        let site = Site::start(balancer.clone()).await;
        let mut soak = Self {
            random: StdRng::seed_from_u64(seed),
            ledger: Ledger::default(),
            clients: [Client::new(&balancer.url), Client::new(&balancer.url)],
            players: [Protocol::ListenBrainz, Protocol::LastFm]
                .map(|protocol| Player::new(protocol, &balancer.url)),
            household: Household::start(&site.instances[0]).await,
            owner: OwnerCommands::new(site.database.clone(), setting("SOAK_IMPORT", 200) as usize),
            services: Services::start(&site.instances[0]).await,
            site,
            balancer,
        };
        soak.sign_in().await;
        join_all(soak.clients.iter().map(Client::set_bookmark)).await;
        soak
    }

    async fn sign_in(&mut self) {
        let token = &self.site.token;
        join_all(self.clients.iter().map(|client| client.sign_in(token))).await;
        join_all(self.players.iter_mut().map(|player| player.sign_in(token))).await;
    }

    /// Everybody queues plays and then flushes. The fault strikes as one of the batches arrives.
    async fn round(&mut self, fault: Fault) {
        self.queue(fault).await;
        let Self { random, ledger, clients, players, household, owner, balancer, services, site } =
            self;
        let instance = site.instances[random.random_range(0..2)].visitor.clone();
        owner.kill_after = (fault == Fault::KillCommands)
            .then(|| Duration::from_millis(random.random_range(50..400)));
        let (batch, delay_ms) = (random.random_range(1..=6), random.random_range(0..15));
        let arrival = balancer.arrival_of_batch(batch);
        let (kill, flushed) = (CancellationToken::new(), CancellationToken::new());
        let flush = async {
            let spools = join_all(clients.iter().map(|client| client.flush(&kill)));
            join(spools, join_all(players.iter_mut().map(|player| player.flush(ledger)))).await;
            flushed.cancel();
        };
        let strike = async {
            flushed.run_until_cancelled(arrival).await;
            sleep(Duration::from_millis(delay_ms)).await;
            match fault {
                Fault::Calm | Fault::KillSyncs | Fault::KillCommands => {}
                Fault::KillFlushes => kill.cancel(),
                Fault::SignalInstance(index, signal) => site.signal_instance(index, signal),
                Fault::KillBothInstances => {
                    (0..2).for_each(|index| site.signal_instance(index, Signal::SIGKILL));
                }
                Fault::SignalPostgres(signal) => site.signal_postgres(signal).await,
                Fault::EndDatabaseSessions => site.end_database_sessions().await,
                Fault::BreakLink(link) => balancer.set_link(link),
                Fault::RotateToken => site.rotate_token().await,
                Fault::ServicesGoDown => services.suffer(&Mishap::Answer(503, "".into())),
                Fault::ServicesLoseReplies => services.suffer(&Mishap::LoseReply),
                Fault::ChangeCredentials => services.change_credentials().await,
            }
        };
        join4(flush, household.flush(&instance), strike, owner.round(ledger)).await;

        self.balancer.set_link(Link::Up);
        self.site.recover().await;
        self.services.ask_through(&self.site.instances[0]);
        if let Fault::ServicesGoDown | Fault::ServicesLoseReplies = fault {
            self.services.recover_once_noticed().await;
        }
        if fault == Fault::RotateToken {
            self.sign_in().await;
        }
    }

    async fn queue(&mut self, fault: Fault) {
        let Self { random, ledger, .. } = self;
        self.services.queue(ledger.draw(random), ledger);
        self.household.queue(random);
        for player in &mut self.players {
            player.queue(ledger.draw(random));
        }
        join_all(self.clients.iter().map(|client| {
            let kill_after = Duration::from_millis(random.random_range(0..150));
            let kill_after = (fault == Fault::KillSyncs).then_some(kill_after);
            client.queue(ledger.draw(random), kill_after, ledger)
        }))
        .await;
    }

    async fn drain(&mut self) {
        let never = CancellationToken::new();
        for client in &self.clients {
            until("a spool is empty", async || client.flush(&never).await).await;
        }
        for player in &mut self.players {
            until("a player has no backlog", async || player.flush(&self.ledger).await).await;
        }
        let instance = &self.site.instances[0].visitor;
        until("the household has no backlog", async || self.household.flush(instance).await).await;
    }

    async fn audit(&mut self) -> Audit {
        self.drain().await;
        self.balancer.settle().await;
        self.services.drain(&self.site.database).await;
        let stored = self.site.stored_plays().await;
        self.ledger.audit(&stored).with_relay(&stored, &self.services.relayed())
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().expect(name))
}

#[tokio::test]
async fn every_acknowledged_play_is_stored_once_and_unaltered() {
    let (seed, cycles) = (setting("SOAK_SEED", 1), setting("SOAK_CYCLES", 1));
    println!("SOAK_SEED={seed} SOAK_CYCLES={cycles}");
    let started = Instant::now();
    let mut soak = Soak::start(seed, Timing::AfterCommit).await;
    let mut faults = CYCLE.repeat(cycles as usize);
    faults.shuffle(&mut soak.random);
    for &fault in &faults {
        println!("{fault:?}");
        soak.round(fault).await;
        // Otherwise the backlog meets the next fault too.
        if soak.random.random() {
            soak.drain().await;
        }
    }

    let (audit, answers) = (soak.audit().await, soak.balancer.answers());
    println!("{} faults in {:.0?}\nbatches: {answers:?}\n{audit}", faults.len(), started.elapsed());
    assert!(audit.is_clean(), "{audit}");
    assert!(audit.acknowledged.len() == 6 && audit.stored > 300 * faults.len(), "too few plays");
    assert!(answers.len() > 2, "the faults met no traffic");
    let instance = &soak.site.instances[0].visitor;
    println!("other accounts: {}", soak.household.assert_each_has_their_own_plays(instance).await);
    let phone = instance.with_token(&soak.site.token);
    soak.owner.assert_counts_equal_a_rebuild(&phone).await;
    soak.site.stop().await;
}

#[tokio::test]
async fn a_reply_before_the_commit_shows_as_lost_plays() {
    let mut soak = Soak::start(1, Timing::BeforeCommit).await;
    soak.round(Fault::Calm).await;
    let audit = soak.audit().await;
    assert!(audit.is_clean(), "haste alone loses nothing: {audit}");

    soak.round(Fault::KillBothInstances).await;
    let audit = soak.audit().await;
    assert!(!audit.is_clean() && !audit.lost.is_empty(), "{audit}");
    soak.site.stop().await;
}

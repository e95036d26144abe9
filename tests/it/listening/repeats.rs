//! A listen holds at most one play of each sender, so true repeats stay.

use serde_json::json;

use super::support::*;

fn repeats(sender: Sender, seconds: impl IntoIterator<Item = i64>) -> Vec<Play> {
    seconds.into_iter().map(|seconds| tide(sender, seconds).lasting(200)).collect()
}

async fn seconds(me: &Account) -> Vec<i64> {
    me.listens().await.iter().map(|listen| (seen_at(listen) - time(0)).num_seconds()).collect()
}

#[tokio::test]
async fn one_token_is_one_sender_through_every_api_and_a_rotation() {
    let me = Account::start().await;
    let app = &me.app;
    app.phone.send_plays(&[tide(Phone, 0).native()]).await.json(200);
    app.player.submit_listens("single", &[tide(Player, 2).listenbrainz()]).await.json(200);
    let rotate = me.path(&format!("/tokens/{}/rotate", app.token_id));
    let token = text(&me.admin().post(&rotate, json!({})).await.json(201)["token"]);
    app.server.visitor.with_token(&token).send_plays(&[tide(Phone, 4).native()]).await.json(200);
    assert_eq!(seconds(&me).await, [0, 2, 4]);

    // This token has the same label, and is another sender all the same.
    me.send(&[tide(Phone, 6)]).await;
    assert_eq!(seconds(&me).await, [0, 2, 4]);
}

#[tokio::test]
async fn a_lone_play_joins_only_the_nearest_repeat() {
    let plays = [repeats(Phone, [0, 200, 400]), repeats(Player, [190])].concat();
    for me in Account::start().await.both_orders(&plays).await {
        assert_eq!(seconds(&me).await, [0, 190, 400]);
    }
}

#[tokio::test]
async fn as_many_as_possible_join_before_the_nearest_do() {
    let plays = [repeats(Phone, [0, 200, 400]), repeats(Player, [195, 395, 595])].concat();
    for me in Account::start().await.both_orders(&plays).await {
        assert_eq!(seconds(&me).await, [0, 200, 400]);
    }
}

#[tokio::test]
async fn plays_that_collapse_or_share_an_id_are_one_play_of_both_senders() {
    let server = Account::start().await;
    for plays in [
        [tide(Player, 0), tide(Speaker, 0), tide(Speaker, 30)],
        [tide(Phone, 0), tide(Tablet, 0).later_ms(300), tide(Tablet, 30)],
    ] {
        for me in server.both_orders(&plays).await {
            assert_eq!(seconds(&me).await, [0, 30], "{plays:?}");
        }
    }
}

#[tokio::test]
async fn three_senders_of_the_same_repeats_make_one_listen_of_each() {
    let plays = [(Phone, 0), (Player, 2), (Speaker, 5)]
        .map(|(sender, delay)| repeats(sender, [0, 200, 400].map(|start| start + delay)));
    for me in Account::start().await.both_orders(&plays.concat()).await {
        assert_eq!(seconds(&me).await, [0, 200, 400]);
    }
}

#[tokio::test]
async fn a_track_looped_for_two_days_pairs_up_from_end_to_end() {
    let starts = || (0..900).map(|n| n * 200);
    let plays = [repeats(Phone, starts()), repeats(Player, starts().map(|start| start + 195))];
    for me in Account::start().await.both_orders(&plays.concat()).await {
        assert_eq!(me.top("tracks").await, ["Tide by Ana: 900"]);
        assert!(seconds(&me).await.into_iter().eq(starts()));
    }
}

#[tokio::test]
async fn a_play_at_one_end_of_a_long_run_moves_every_pair_in_it() {
    let me = Account::start().await;
    let starts = || (0..900).map(|n| n * 200);
    me.send(&repeats(Phone, starts().skip(1))).await;
    me.send(&repeats(Player, starts().map(|start| start + 195))).await;
    assert!(seconds(&me).await.into_iter().eq(starts().map(|start| start + 195)));

    me.send(&repeats(Phone, [0])).await;
    assert!(seconds(&me).await.into_iter().eq(starts()));
    let kept = me.seen("period=2024-01-03").await;
    me.rebuild().await;
    assert_eq!(me.seen("period=2024-01-03").await, kept);
}

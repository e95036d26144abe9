//! After any steps, the state that was kept step by step equals a naive model, and a rebuild.
//!
//! `LISTENING_SEEDS=100..200` runs other seeds, and `--nocapture` shows each step.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::{Value, json};

use super::counts::{Listen, Period, described};
use super::model::{Model, Report, State, Step};
use super::script::Script;
use super::support::*;

const STEPS: usize = 48;
const SEEDS: Range<u64> = 0..4;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("LISTENING_SEEDS") else { return default };
    let (first, end) = range.split_once("..").expect("LISTENING_SEEDS is a range such as 4..20");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Takes a step on the server. `replies` are those of the steps before it.
async fn take(me: &Account, step: &Step, replies: &[Value]) -> Value {
    eprintln!("step {}: {step:?}", replies.len());
    match step {
        Step::Send(plays) => return me.send(plays).await,
        Step::Delete(id) => return me.try_delete(*id).await.into(),
        Step::Correct(matching, set) => return me.correct(matching.clone(), set.clone()).await,
        // A file that held only deleted plays left nothing to undo.
        Step::UndoImport(number) if replies[*number]["import_id"].is_null() => {}
        Step::UndoImport(number) => _ = me.undo_import(&replies[*number]).await,
        Step::UndoCorrection(number) => me.undo(&replies[*number]).await,
        Step::GroupEditions(together) => me.set(json!({"group_editions": together})).await,
        Step::TimeZone(zone) => me.set(json!({"time_zone": zone.name()})).await,
    }
    Value::Null
}

/// Shows only the lines that differ, since the lists are long.
#[track_caller]
fn assert_same(what: &str, server: &[String], model: &[String]) {
    let only = |these: &[String], those: &[String]| -> String {
        these.iter().filter(|line| !those.contains(line)).map(|it| format!("\n  {it}")).collect()
    };
    let (extra, missing) = (only(server, model), only(model, server));
    assert!(extra == missing, "{what}\nonly the server has:{extra}\nonly the model has:{missing}");
    assert_eq!(server, model, "{what}");
}

fn lines(list: &Value, line: fn(&Value) -> String) -> Vec<String> {
    rows(list).iter().map(line).collect()
}

async fn assert_card(me: &Account, listens: &[Listen]) {
    let expected = Vec::from_iter(listens.iter().take(50).map(Listen::described));
    assert_same("the card", &lines(&me.card().await["plays"], described), &expected);
}

async fn assert_as_modelled(me: &Account, model: &Model, script: &mut Script) {
    let listens = model.listens();
    // The card is sometimes read first, before another read can have brought the counts up to date.
    let is_card_first = script.rng.random();
    if is_card_first {
        assert_card(me, &listens).await;
    }
    let mut periods = [Period::All, script.period()];
    periods.shuffle(&mut script.rng);
    for period in periods {
        let query = period.query(model.zone);
        let seen = me.seen(&query).await;
        let within = listens.iter().filter(|listen| period.holds(listen.play.at, model.zone));
        let expected = Vec::from_iter(within.map(Listen::described));
        assert_same(&query, &lines(&seen["listens"]["listens"], described), &expected);
        assert_eq!([&seen["listens"]["total"], &seen["summary"]["listens"]], [expected.len(); 2]);
        for kind in KINDS {
            let (top, what) = (model.top(&listens, kind, &period), format!("{kind}, {query}"));
            let expected = Vec::from_iter(top.iter().map(|counted| counted.row.clone()));
            assert_same(&what, &lines(&seen[kind], ranked), &expected);
            let new = top.iter().filter(|counted| counted.is_new).count();
            let counts = [&seen["summary"][kind], &seen["summary"][format!("new_{kind}")]];
            assert_eq!(counts, [top.len(), new], "the summary of {what}");
        }
        let kind = KINDS.choose(&mut script.rng).unwrap();
        if let Some(row) = rows(&seen[kind]).choose(&mut script.rng) {
            let filter = format!("{}={}", kind.trim_end_matches('s'), text(&row["id"]));
            let filtered = me.read(&format!("listens?{query}&{filter}")).await;
            assert_eq!(filtered["total"], row["plays"], "{row} in {query}");
        }
    }
    if !is_card_first {
        assert_card(me, &listens).await;
    }
    let stored = me.stored().await.into_iter().map(|play| text(&play["id"]).parse().unwrap());
    assert_eq!(BTreeSet::from_iter(stored), model.stored_ids(), "the stored plays");
}

async fn assert_as_rebuilt(me: &Account, period: &str) {
    let read = async || [me.card().await, me.seen("").await, me.seen(period).await];
    let kept = read().await;
    me.rebuild().await;
    assert_eq!(kept, read().await, "a rebuild changed something");
}

/// The steps, and the model after each.
fn steps(script: &mut Script) -> Vec<(Step, Model)> {
    let mut model = Model::default();
    let next = |number| {
        let step = script.step(&model);
        model.apply(number, &step);
        (step, model.clone())
    };
    (0..STEPS).map(next).collect()
}

#[tokio::test]
async fn after_any_steps_the_server_equals_the_model_and_a_rebuild() {
    let server = Account::start().await;
    for seed in seeds(SEEDS) {
        eprintln!("seed {seed}");
        let (me, script) = (server.another().await, &mut Script::new(seed, false));
        let (mut replies, mut before) = (Vec::new(), Model::default());
        for (step, model) in steps(script) {
            let reply = take(&me, &step, &replies).await;
            if let Step::Correct(matching, _) = &step {
                let is_met = |listen: &&Listen| listen.reports.iter().any(|it| it.meets(matching));
                assert_eq!(reply["listens"], before.listens().iter().filter(is_met).count());
            }
            replies.push(reply);
            // Some steps go unread, so that several changes are caught up with at once.
            if script.rng.random_bool(0.6) || replies.len() == STEPS {
                assert_as_modelled(&me, &model, script).await;
            }
            if replies.len() % (STEPS / 2) == 0 {
                assert_as_rebuilt(&me, &script.period().query(model.zone)).await;
            }
            before = model;
        }
    }
}

#[tokio::test]
async fn where_many_senders_compete_for_repeats_the_server_still_equals_a_rebuild() {
    let server = Account::start().await;
    for seed in seeds(0..1) {
        eprintln!("seed {seed}");
        let (me, script) = (server.another().await, &mut Script::new(seed, true));
        let mut replies = Vec::new();
        for (step, model) in steps(script) {
            replies.push(take(&me, &step, &replies).await);
            assert!(me.listens().await.len() <= model.rows.len());
            if replies.len() % 6 == 0 {
                assert_as_rebuilt(&me, &script.period().query(model.zone)).await;
            }
        }
    }
}

/// The plays in a new order, as a few batches of each sender.
fn shuffled(plays: &[Play], script: &mut Script) -> Vec<Step> {
    let mut batches = BTreeMap::<_, Vec<Play>>::new();
    for play in plays {
        let batch = script.rng.random_range(0..if play.sender.is_file() { 2 } else { 4 });
        batches.entry((play.sender, batch)).or_default().push(play.clone());
    }
    let mut steps = Vec::from_iter(batches.into_values().map(Step::Send));
    steps.shuffle(&mut script.rng);
    steps
}

#[tokio::test]
async fn the_order_of_arrival_does_not_matter() {
    let server = Account::start().await;
    for seed in seeds(0..1) {
        let (script, mut model) = (&mut Script::new(seed, false), Model::default());
        let (mut plays, mut corrections) = (Vec::new(), Vec::new());
        let keeps = |step: &Step, model: &mut Model| {
            let mut after = model.clone();
            after.apply(0, step);
            after.groups().map(|_| *model = after).is_some()
        };
        plays.extend(script.plays.clone());
        plays.retain(|play| keeps(&Step::Send(vec![play.clone()]), &mut model));
        while corrections.len() < 3 {
            let (matching, set) = script.correction(&model);
            let step = Step::Correct(matching, set);
            corrections.extend(keeps(&step, &mut model).then_some(step));
        }
        for _order in 0..3 {
            let (me, mut steps) = (server.another().await, shuffled(&plays, script));
            let place = script.rng.random_range(0..=steps.len());
            steps.splice(place..place, corrections.clone());
            for step in steps {
                take(&me, &step, &[]).await;
                me.read("summary").await;
            }
            assert_as_modelled(&me, &model, script).await;
        }
    }
}

#[tokio::test]
async fn the_order_of_arrival_does_not_decide_a_tie() {
    let server = Account::start().await;
    for seed in seeds(0..1) {
        // Only files can be taken back, and so be sent again by the very same senders.
        let (me, script) = (server.another().await, &mut Script::new(seed, true));
        let plays = Vec::from_iter(script.plays.iter().filter(|it| it.sender.is_file()).cloned());
        let mut results = Vec::new();
        for _order in 0..3 {
            let mut reports = Vec::new();
            for step in shuffled(&plays, script) {
                reports.push(take(&me, &step, &[]).await);
                me.read("summary").await;
            }
            results.push(me.seen("").await);
            for report in reports {
                me.undo_import(&report).await;
            }
            assert_eq!(me.history().await, NOTHING);
        }
        assert_eq!(results[1..], results[..2], "seed {seed}");
    }
}

#[test]
fn the_scripts_reach_every_rule() {
    let mut reached = BTreeMap::<&str, usize>::new();
    for (step, model) in SEEDS.flat_map(|seed| steps(&mut Script::new(seed, false))) {
        let (groups, listens, reports) =
            (model.groups().unwrap(), model.listens(), model.reports());
        let mixes = |is: fn(&Report) -> bool| {
            groups.iter().any(|group| group.iter().any(is) && !group.iter().all(is))
        };
        let is_repeat = |a: &Listen, b: &Listen| {
            let apart = (a.play.at - b.play.at).num_seconds();
            (1..300).contains(&apart) && a.play.title == b.play.title && a.reports.len() == 2
        };
        let albums = model.top(&listens, "albums", &Period::All);
        for (rule, is_reached) in [
            ("three senders", listens.iter().any(|it| it.reports.len() > 2)),
            ("repeats", listens.iter().any(|a| listens.iter().any(|b| is_repeat(a, b)))),
            ("midnight", mixes(|it| it.play.at.format("%H").to_string() == "23")),
            ("a coarse play", mixes(|it| it.play.sender == CsvFile)),
            ("a gap", listens.iter().any(|it| it.play.album != it.reports[0].play.album)),
            ("collapse", reports.iter().any(|it| it.ids.len() > 1)),
            ("a deleted echo", model.rows.iter().any(|row| row.state == State::Forgotten)),
            ("a shared id", reports.iter().any(|it| it.senders.len() > it.ids.len())),
            ("a play that joins a deleted one", mixes(|it| it.is_deleted)),
            ("a play that hides another", mixes(|it| it.is_hidden)),
            ("a withdrawn play", reports.iter().any(|it| it.senders.is_empty())),
            ("a corrected artist", reports.iter().any(|it| it.is_artist_set)),
            ("a corrected album", reports.iter().any(|it| it.is_album_set)),
            ("linked albums", albums.iter().any(|it| it.has_other_names)),
            ("editions apart", model.editions_apart),
            ("a new time zone", matches!(step, Step::TimeZone(_))),
            ("an undone import", matches!(step, Step::UndoImport(_))),
            ("an undone correction", matches!(step, Step::UndoCorrection(_))),
        ] {
            *reached.entry(rule).or_default() += usize::from(is_reached);
        }
    }
    assert!(reached.values().all(|steps| *steps >= 3), "{reached:#?}");
    let crowded = steps(&mut Script::new(0, true));
    assert!(crowded.iter().filter(|(_, model)| model.groups().is_none()).count() > STEPS / 2);
}

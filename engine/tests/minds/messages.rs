//! Publishing, subscribing, and trees that send and wait.

use super::*;

fn with_bell(bell: impl FnOnce(MessageType) -> MessageType) -> Simulation {
    let mut simulation = open();
    simulation
        .add_message_type(bell(MessageType::named("bell").argument("note", ValueKind::Number)))
        .unwrap();
    simulation
}

fn bell(note: f32) -> Message {
    Message::new("bell").with("note", note)
}

/// Appends each note that it gets to the digits of `tune`.
fn listener() -> Crowd {
    alert("<WaitForMessage type='bell' arguments='note={note}' each='tune = tune * 10 + note'/>")
        .value("tune", 0.0)
        .hold(true)
}

#[test]
fn messages_come_in_order_in_the_next_step_or_after_their_delay_or_at_once() {
    let (mut simulation, log) = (with_bell(|bell| bell), Log::new());
    let (id, _subscription) =
        (add(&mut simulation, listener(), [0.0; 2]), listen(&mut simulation, "bell", &log));
    for message in
        [bell(5.0).after(0.3), bell(4.0).after(0.2), bell(2.0), bell(6.0).after(0.25), bell(3.0)]
    {
        simulation.publish(&message).unwrap();
    }
    assert_eq!(log.take(), []);
    simulation.publish_now(&bell(1.0)).unwrap();
    assert_eq!(log.take(), [bell(1.0)]);
    for (tick, tune) in [123.0, 123.0, 1234.0, 1_234_567.0].into_iter().enumerate() {
        if tick == 3 {
            simulation.publish(&bell(7.0)).unwrap();
        }
        run(&mut simulation, 1);
        assert_eq!(simulation.number(id, "tune"), Ok(tune));
    }
    assert_eq!(log.take(), [2.0, 3.0, 4.0, 5.0, 6.0, 7.0].map(bell));
}

#[test]
fn a_message_reaches_the_agents_that_brute_force_finds() {
    let mut simulation = with_bell(|bell| bell);
    let mut agents = Vec::new();
    for team in 0..3 {
        let crowd = simulation.add_crowd(listener().team(team)).unwrap();
        agents.extend(
            simulation
                .scatter(crowd, Scatter::count(300).area([0.0; 2], [50.0; 2]))
                .unwrap()
                .into_iter()
                .map(|id| (id, team)),
        );
    }
    let (first, second) = (agents[10].0, agents[500].0);
    for is_immediate in [false, true] {
        agents.iter().for_each(|&(id, _)| simulation.set_value(id, "tune", 0.0).unwrap());
        for message in [
            bell(1.0).by(first).teams([0, 2]),
            bell(2.0).near([20.0, 30.0], 14.0),
            bell(3.0).to(second).by(second),
            bell(4.0).near([0.0; 2], 30.0).teams([1]),
        ] {
            if is_immediate {
                simulation.publish_now(&message)
            } else {
                simulation.publish(&message)
            }
            .unwrap();
        }
        run(&mut simulation, 1);
        for &(id, team) in &agents {
            let hears = [
                id != first && team != 1,
                distance(&simulation, id, [20.0, 30.0]) <= 14.0,
                id == second,
                team == 1 && distance(&simulation, id, [0.0; 2]) <= 30.0,
            ];
            let tune = (1..)
                .zip(hears)
                .filter(|(_, hears)| *hears)
                .fold(0, |tune, (note, _)| tune * 10 + note);
            assert_eq!(simulation.number(id, "tune"), Ok(tune as f32), "{id}");
        }
    }
}

#[test]
fn trees_ask_and_answer_with_arguments_of_every_kind() {
    let mut simulation = open();
    let kinds = [
        ("price", ValueKind::Number),
        ("place", ValueKind::Point),
        ("ware", ValueKind::Text),
        ("seller", ValueKind::Agent),
    ];
    simulation
        .add_message_type(
            kinds.into_iter().fold(MessageType::named("offer"), |offer, (name, kind)| {
                offer.argument(name, kind)
            }),
        )
        .unwrap();
    simulation.add_message_type(MessageType::named("ask")).unwrap();
    let seller = "<Sequence><WaitForMessage type='ask' sender='{buyer}'/><Locate position='{here}' who='{me}'/>
        <SendMessage type='offer' to='{buyer}' delay_msec='500' arguments='price=2.5, place={here}, ware=&apos;fish, a=b&apos;, seller={me}'/></Sequence>";
    let buyer = "<Sequence><SendMessage type='ask' within='5'/><WaitForMessage type='offer' arguments='ware={ware}, seller={seller}, price={price}, place={place}'/>
        <Locate time='{when}'/><Sleep msec='1e9'/></Sequence>";
    let (near, _) = (
        add(&mut simulation, alert(seller), [3.0, 0.0]),
        add(&mut simulation, alert(seller), [6.0, 0.0]),
    );
    let buyers = [1.0, -1.0].map(|y| add(&mut simulation, alert(buyer), [0.0, y]));
    run(&mut simulation, 20);
    for (id, when) in buyers.into_iter().zip([0.6, 0.7]) {
        let values = ["price", "place", "ware", "seller", "when"]
            .map(|key| simulation.value(id, key).unwrap().unwrap());
        assert_eq!(
            values,
            [2.5.into(), [3.0, 0.0].into(), "fish, a=b".into(), near.into(), when.into()]
        );
    }
}

#[test]
fn a_subscription_ends_with_its_handle_or_its_agent() {
    let (mut simulation, log) = (with_bell(|bell| bell), Log::new());
    let [own, other] = [0.0, 9.0].map(|x| add(&mut simulation, Crowd::default(), [x, 0.0]));
    let batches = log.share();
    let of_agent = simulation
        .subscribe_agent(own, "bell", move |messages| batches.push(messages.to_vec()))
        .unwrap();
    let messages = [
        bell(1.0).to(own),
        bell(2.0).to(other),
        bell(3.0).near([8.0, 0.0], 2.0),
        bell(4.0),
        bell(5.0).by(own),
    ];
    messages.iter().for_each(|message| simulation.publish(message).unwrap());
    run(&mut simulation, 2);
    assert_eq!(log.take(), [[messages[0].clone(), messages[3].clone()]]);

    simulation.publish(&bell(6.0).to(own)).unwrap();
    assert!(of_agent.is_active());
    simulation.despawn(own).unwrap();
    let heir = add(&mut simulation, listener(), [0.0; 2]);
    let all = Log::new();
    drop(listen(&mut simulation, "bell", &all));
    simulation.publish(&bell(7.0)).unwrap();
    run(&mut simulation, 2);
    assert!(!of_agent.is_active() && log.take().is_empty() && all.take().is_empty());
    assert_eq!((heir.index(), simulation.number(heir, "tune")), (own.index(), Ok(7.0)));
    assert_eq!(simulation.publish(&bell(8.0).to(own)).unwrap_err().kind(), ErrorKind::StaleId);
}

#[test]
fn every_message_that_overflows_is_counted() {
    let mut simulation = with_bell(|bell| bell.capacity(3000).inbox(2));
    let nodes = "<Sequence><SendMessage type='bell'/><WaitForMessage type='bell' each='heard += 1'/><Sleep msec='1e9'/></Sequence>";
    let crowd = simulation.add_crowd(alert(nodes).value("heard", 0.0)).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(5000)).unwrap();
    assert!(
        matches!(&events_of(&mut simulation, 1)[..], [Event::Overflow { message_type, unsent: 2000, undelivered: 0, .. }] if message_type == "bell")
    );
    assert_says(simulation.publish(&bell(1.0)), "3000 messages of the type `bell` await delivery");
    let lost = 3000 * 4999 - 2 * 5000;
    assert!(
        matches!(events_of(&mut simulation, 3)[..], [Event::Overflow { unsent: 0, undelivered, .. }] if undelivered == lost)
    );
    assert!(ids.iter().all(|&id| simulation.number(id, "heard") == Ok(2.0)));
}

#[test]
fn an_event_that_comes_while_nobody_listens_is_not_kept() {
    let mut simulation = with_bell(|bell| bell);
    let id = add(
        &mut simulation,
        alert(
            "<Sequence><Sleep msec='500'/><WaitForMessage type='bell' arguments='note={note}'/><Sleep msec='1e9'/></Sequence>",
        ),
        [0.0; 2],
    );
    [bell(1.0).after(0.2), bell(2.0).after(0.9)]
        .iter()
        .for_each(|message| simulation.remote().publish(message).unwrap());
    run(&mut simulation, 12);
    assert_eq!(simulation.number(id, "note"), Ok(2.0));
}

#[test]
fn messages_survive_json_and_wrong_ones_are_refused() {
    let mut simulation = with_bell(|bell| bell);
    let id = add(&mut simulation, Crowd::default(), [0.0; 2]);
    let full = bell(0.1)
        .with("a", [1e-3, -7.0])
        .with("b", "\"é\"\n")
        .with("c", id)
        .by(id)
        .teams([3, 1])
        .after(0.7);
    for message in [bell(1e30), full.clone().to(id), full.near([1.5, 2.0], 3.3)] {
        assert_eq!(Message::from_json(&message.to_json()), Ok(message));
    }
    for (json, cause) in [
        ("{", "malformed JSON"),
        ("{}", "needs a `type`"),
        (r#"{"type":"bell","afer":1}"#, "did you mean `after`"),
        (r#"{"type":"bell","to":3}"#, "an agent such as"),
    ] {
        assert_says(Message::from_json(json), cause);
    }
    for (message, cause) in [
        (Message::new("bel"), "did you mean `bell`"),
        (bell(1.0).with("nose", 1.0), "did you mean `note`"),
        (bell(1.0).with("note", "high"), "holds a number"),
        (bell(f32::NAN), "NaN"),
        (bell(1.0).after(-1.0), "delay"),
        (bell(1.0).teams([32]), "team"),
    ] {
        assert_says(simulation.publish(&message), cause);
    }
    assert_says(simulation.add_message_type(MessageType::named("seen")), "that name is taken");
}

//! The leaves that a host supplies.

use super::*;

#[test]
fn a_leaf_is_called_once_for_each_block_and_reads_writes_and_orders() {
    let (mut simulation, sizes) = (open(), Log::new());
    let ports = LeafType::instant("Step")
        .input("by", ValueKind::Point)
        .input("gait", ValueKind::Text)
        .output("to", ValueKind::Point);
    let log = sizes.share();
    let step = move |batch: &mut Batch<'_>| {
        log.push(batch.count());
        batch.each(|actor| {
            let ([x, y], [dx, dy]) = (actor.position(), actor.point("by").unwrap());
            assert_eq!((actor.get("gait"), actor.number("gait")), (Some("slow".into()), None));
            assert_says(actor.set("by", [0.0; 2]), "unknown output port");
            assert_says(actor.set("to", 1.0), "holds a point");
            assert_says(actor.move_to([f32::NAN, 0.0]), "NaN");
            actor.set("to", [x + dx, y + dy]).and(actor.move_to([x + dx, y + dy])).is_ok()
        });
    };
    simulation.add_leaf(ports.clone(), step).unwrap();
    assert_says(simulation.add_leaf(ports, |_: &mut Batch<'_>| {}), "that name is taken");
    assert_says(
        simulation.add_leaf(LeafType::action("Sleep"), |_: &mut Batch<'_>| {}),
        "standard node",
    );
    assert_says(simulation.add_crowd(alert("<Step bye='1;1'/>")), "did you mean `by`");

    let crowd = simulation
        .add_crowd(alert("<RunOnce><Step by='0;3' gait='slow' to='{goal}'/></RunOnce>"))
        .unwrap();
    let ids = simulation.spawn_batch(crowd, (0..150).map(|x| Agent::at([x as f32, 0.0]))).unwrap();
    run(&mut simulation, 40);
    assert_eq!(
        (sizes.take(), simulation.point(ids[149], "goal")),
        (vec![64, 64, 22], Ok(Some([149.0, 3.0])))
    );
    assert!(distance(&simulation, ids[149], [149.0, 3.0]) <= 0.25);
}

#[test]
fn an_agent_that_removes_itself_from_within_its_action_is_halted_once() {
    fn quit(actor: &mut Actor<'_>) -> Outcome {
        actor.despawn();
        Outcome::Running
    }
    struct Quit(Endless);
    impl Leaf for Quit {
        fn tick(&self, batch: &mut Batch<'_>) {
            batch.each(quit);
            batch.each(quit);
        }

        fn halt(&self, batch: &mut Batch<'_>) {
            self.0.halt(batch);
            batch.each(quit);
        }
    }
    let (mut simulation, log) = (open(), Log::new());
    simulation.add_leaf(LeafType::action("Quit"), Quit(Endless(log.share()))).unwrap();
    let id = add(&mut simulation, alert("<Quit/>"), [1.0, 2.0]);
    let events = events_of(&mut simulation, 1);
    assert!(
        matches!(events[..], [Event::Despawned { agent, position: [1.0, 2.0], .. }] if agent == id)
    );
    let heir = add(&mut simulation, Crowd::default(), [0.0; 2]);
    assert_eq!((events_of(&mut simulation, 3), log.take()), (vec![], vec![(0, "halt")]));
    assert!(heir.index() == id.index() && simulation.contains(heir));
}

#[test]
fn a_host_may_replace_a_built_in_leaf_and_stand_ins_succeed() {
    let (mut simulation, log) = (open(), Log::new());
    simulation.add_leaf(LeafType::action("Chase").any_ports(), Endless(log.share())).unwrap();
    let nodes = "<Sequence><Bark at='{cat}'/><SubTree ID='Missing'/><Chase ball='yes'/></Sequence>";
    assert!(tree(nodes).unwrap().host_nodes().eq(["Bark", "Missing", "Chase"]));
    assert_says(simulation.add_crowd(alert(nodes)), "unknown node `Bark`");
    assert_eq!(tree(nodes).unwrap().warnings().count(), 1);
    assert_says(tree("<Sequence><Bark/><MoveTo gaol='1;1'/></Sequence>"), "did you mean `goal`");
    assert_says(
        simulation.add_crowd(alert("<Sequence><Bark/><CanSee/></Sequence>").stand_ins(true)),
        "needs eyes",
    );
    add(&mut simulation, alert(nodes).stand_ins(true), [0.0; 2]);
    run(&mut simulation, 3);
    assert_eq!(log.take(), [(0, "start")]);
}

#[test]
fn a_leaf_knows_where_the_one_in_sight_is_and_what_the_map_holds() {
    let (mut simulation, log) = (walled(), Log::new());
    let told = log.share();
    let look = move |batch: &mut Batch<'_>| {
        batch.each(|actor| {
            told.push((actor.sees_at(), actor.map().map(|map| map.is_walkable([20.5, 5.0]))));
            true
        })
    };
    simulation.add_leaf(LeafType::instant("Look"), look).unwrap();
    add(&mut simulation, alert("<Look/>").sight(Sight::default()), [5.0, 5.0]);
    add(&mut simulation, Crowd::default().team(1), [8.0, 5.0]);
    run(&mut simulation, 1);
    assert_eq!(log.take(), [(Some([8.0, 5.0]), Some(false))]);
}

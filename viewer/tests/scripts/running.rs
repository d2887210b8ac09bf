//! Graphs in the engine, without the editor.

use std::fs;

use throng::{Settings, Simulation, Value};
use throng_graphs::Graph;

use crate::support::{FACTORIAL, agents, example, graph, line_of, scene, simulate, start, step};

#[test]
fn the_example_lets_guests_in_shuts_the_door_and_sends_them_home() {
    let mut simulation = start(&example("club.toml"), 1);
    let (door, mut was_shut) = (simulation.obstacle_named("door").unwrap(), false);
    while !was_shut || simulation.scene_value("served").is_none() {
        assert_eq!(step(&mut simulation), [""; 0]);
        was_shut |= !simulation.is_open(door).unwrap();
        assert!(simulation.tick() < 600, "{was_shut}");
    }
    let Some(Value::Number(served)) = simulation.scene_value("served") else {
        panic!("it is a number")
    };
    assert_eq!(simulation.agent_count(), 30 + simulation.tick() as usize / 10 - served as usize);
}

#[test]
fn a_function_can_call_itself() {
    assert_eq!(step(&mut simulate(&graph(FACTORIAL))), ["24"]);
}

#[test]
fn a_leaf_has_ports_and_a_blackboard_and_is_halted() {
    let text = graph(
        "action Count; input by: number; output total: number
         variable seen; is agent truth
         start: leaf_start Count
         mark: set seen; run <- start.then; value = true
         on: keep_running; run <- mark.then; run <- keep.then
         tick: leaf_tick Count
         old: get_port Count total
         sum: add; a <- old.value; b <- tick.by
         keep: set_port Count total; run <- tick.then; value <- sum.result
         halt: leaf_halt Count
         was: get seen
         both: join; a <- old.value; b = \" \"; c <- was.value
         say: print; run <- halt.then; text <- both.text",
    );
    let tree = r#"<Sequence><Script code="seen := 0"/><Count by="2.5" total="{sum}" _while="sum &lt; 5"/></Sequence>"#;
    let (_folder, mut simulation) = scene(&text, tree, "[[crowd]]\ncount = 1\ntree = \"tree.xml\"");
    assert_eq!((0..4).flat_map(|_| step(&mut simulation)).collect::<Vec<_>>(), ["5 true"]);
    assert_eq!(simulation.number(agents(&simulation)[0], "sum").unwrap(), 5.0);
}

#[test]
fn messages_and_events_bring_their_fields() {
    let text = graph(
        "message call; argument place: point; argument word: text
         go: on_start
         new: spawn; run <- go.then; place = (1, 1)
         send: publish call; run <- new.then; place = (1.5, 1); word = \"come\"; sender <- new.agent
         got: on_message call
         move: move_to; run <- got.then; agent <- got.sender; goal <- got.place
         say: print; run <- move.then; text <- got.word
         there: on_arrived
         far: distance; a <- there.position; b = (1.5, 1)
         near: less; a <- far.result; b = 0.3
         tell: print; run <- there.then; text <- near.result",
    );
    let tables = "[[message_type]]\nname = \"call\"\narguments = { place = \"point\", word = \"text\" }\n[[crowd]]\ncount = 0";
    let (_folder, mut simulation) = scene(&text, "", tables);
    assert_eq!((0..20).flat_map(|_| step(&mut simulation)).collect::<Vec<_>>(), ["come", "true"]);
}

#[test]
fn errors_at_run_time_are_on_the_line_of_their_node() {
    for (blocks, cause) in [
        ("none: list_item\nbad: stop; run <- go.then; agent <- none.agent", "its agent is nobody"),
        ("bad: set_open; run <- go.then; name = \"gate\"", "set_open: "),
        ("bad: while; run <- go.then; condition = true", "the budget of 1000000 is spent"),
        (
            "variable v; is scene point\nbad: get v\nsay: print; run <- go.then; text <- bad.value",
            "`v` holds something other than a point",
        ),
    ] {
        let text = graph(&format!("go: on_step\n{blocks}"));
        let mut simulation = simulate(&text);
        simulation.set_scene_value("v", 1.0).unwrap();
        let (told, place) = (
            step(&mut simulation).concat(),
            format!("test.graph:{}: ", line_of(&text, "node bad")),
        );
        assert!(told.starts_with(&place) && told.contains(cause), "{told}");
    }
}

#[test]
fn a_reload_takes_a_sound_file_and_a_save_needs_none() {
    let (folder, mut simulation) = scene(&graph(FACTORIAL), "", "");
    let path = folder.path().join("test.graph");
    fs::write(&path, graph(&FACTORIAL.replace("n = 4", "n = true"))).unwrap();
    assert_eq!(simulation.reload_scripts().unwrap_err().file(), Some(&*path));
    assert_eq!(step(&mut simulation), ["24"]);
    fs::write(&path, graph(&FACTORIAL.replace("n = 4", "n = 3"))).unwrap();
    assert_eq!(simulation.reload_scripts().unwrap(), 1);

    let save = simulation.snapshot().unwrap().to_bytes().unwrap();
    drop(folder);
    let mut loaded = Simulation::new(Settings::default().threads(1)).unwrap();
    loaded.load_bytes(&save).unwrap();
    assert_eq!(step(&mut loaded), ["6"]);
}

#[test]
fn big_graphs_give_code_in_proportion_and_meet_no_limit_of_luau() {
    let repeat = |block: &dyn Fn(usize, usize) -> String| {
        (0..300).map(|n| block(n, n + 1) + "\n").collect::<String>()
    };
    let shapes = [
        // Branches that meet again, loops within loops, and a value that is used twice, each 300 times over.
        repeat(&|n, next| {
            format!(
                "b{n}: branch; run <- n{n}.then\nn{next}: random; run <- b{n}.true; run <- b{n}.false"
            )
        }),
        repeat(&|n, next| {
            format!(
                "l{n}: count_loop; run <- n{n}.then; last = 1\nn{next}: random; run <- l{n}.body"
            )
        }),
        repeat(&|n, next| format!("s{next}: maximum; a <- s{n}.result; b <- s{n}.result"))
            + "s0: add\nn300: random; run <- n0.then; low <- s300.result",
        repeat(&|n, next| {
            format!("function F{n}\nf{n}: function F{n}\nn{next}: call F{n}; run <- n{n}.then")
        }),
    ];
    for shape in shapes {
        let text =
            graph(&format!("n0: on_start\n{shape}\nsay: print; run <- n300.then; text = \"end\""));
        assert!(text.parse::<Graph>().unwrap().compile().unwrap().lua.lines().count() < 4000);
        assert_eq!(step(&mut simulate(&text)), ["end"]);
    }
}

#[test]
fn a_misspelt_argument_of_a_message_is_an_error() {
    let text = graph("message call; argument levle: number\ngot: on_message call");
    let tables = "[[message_type]]\nname = 'call'\narguments = { level = 'number' }\n\
                  [[message]]\ntype = 'call'\narguments = { level = 2 }";
    let (_folder, mut simulation) = scene(&text, "", tables);
    assert!(step(&mut simulation).concat().ends_with("the message has no argument `levle`"));
}

#[test]
fn doors_sources_exits_and_senses_reach_their_nodes() {
    let text = graph(
        "door: on_toggled
         door_text: join; a <- door.obstacle; b <- door.open
         door_say: print; run <- door.then; text <- door_text.text
         in: on_entered
         in_say: print; run <- in.then; text <- in.source
         out: on_exited
         out_say: print; run <- out.then; text <- out.exit
         instant Look
         look: leaf_tick Look
         each: for_each_memory; run <- look.then
         seen: join; a <- each.sense; b <- each.team; c <- each.is_visible
         seen_say: print; run <- each.body; text <- seen.text
         leave: despawn; run <- seen_say.then
         gone: on_despawned
         gone_say: print; run <- gone.then; text <- gone.height",
    );
    let tables = r#"
        map.walkable = "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))"
        obstacle = [{ name = "gate", box = [[8, 0], [8.5, 9]], toggle_at = [0.2] }]
        exit = [{ name = "west", box = [[0, 0], [1, 9]] }]
        [[crowd]]
        count = 1
        area = [[2, 2], [3, 3]]
        source = { rate = 10 }
        exits = "all"
        team = 3
        [[crowd]]
        count = 1
        area = [[4, 4], [5, 5]]
        sight = { angle = 360 }
        tree = "tree.xml""#;
    let (_folder, mut simulation) = scene(&text, "<Look/>", tables);
    let mut told: Vec<String> = (0..24).flat_map(|_| step(&mut simulation)).collect();
    told.sort();
    assert_eq!(told, ["0", "0", "gatetrue", "sight3true", "west"]);
}

//! Halting, scripts, choices and traces.

use super::*;

#[test]
fn every_node_passes_one_halt_to_its_running_child_which_later_starts_afresh() {
    let (never, yes) = ("<AlwaysFailure/>", "<AlwaysSuccess/>");
    let mut wrappers: Vec<(String, String, String)> = [
        "Sequence",
        "AsyncSequence",
        "SequenceWithMemory",
        "ReactiveSequence",
        "Fallback",
        "AsyncFallback",
        "ReactiveFallback",
        "Parallel",
        "ParallelAll",
        "Inverter",
        "ForceSuccess",
        "ForceFailure",
        "Repeat num_cycles='3'",
        "RetryUntilSuccessful num_attempts='3'",
        "KeepRunningUntilFailure",
        "Delay delay_msec='0'",
        "Timeout msec='60000'",
        "RunOnce",
        "Precondition if='true'",
        "Cooldown msec='60000'",
        "RandomChoice",
        "UtilitySelector scores='1'",
    ]
    .map(|tag| (tag.to_owned(), String::new(), String::new()))
    .into();
    for tag in ["IfThenElse", "WhileDoElse"] {
        wrappers.extend(
            [("", never), (yes, never), (&[never, never].concat(), "")]
                .map(|(before, after)| (tag.to_owned(), before.to_owned(), after.to_owned())),
        );
    }
    for cases in 2..=6 {
        let ports: String = (1..=cases).map(|case| format!(" case_{case}='{case}'")).collect();
        wrappers.push((
            format!("Switch{cases} variable='{cases}'{ports}"),
            never.repeat(cases - 1),
            never.to_owned(),
        ));
    }
    let action = "<Endless _post='ends += 1' _onHalted='halts += 1'/>";
    let wrap = |(tag, before, after): &(String, String, String)| {
        format!("<{tag}>{before}{action}{after}</{}>", tag.split(' ').next().unwrap())
    };
    for nodes in
        wrappers.iter().map(wrap).chain(["<SubTree ID='Inner' _autoremap='true'/>".to_owned()])
    {
        let (mut simulation, log) = with_endless();
        let xml = format!(
            "<root main_tree_to_execute='Main'><BehaviorTree ID='Main'><ReactiveSequence><ScriptCondition code='flag'/>{nodes}</ReactiveSequence></BehaviorTree>
            <BehaviorTree ID='Inner'>{action}</BehaviorTree></root>"
        );
        let id = add(
            &mut simulation,
            Crowd::default()
                .think_rate(10.0)
                .stand_ins(true)
                .behaviour(Behaviour::from_xml(&xml).unwrap()),
            [0.0; 2],
        );
        for tick in 0..8 {
            simulation.set_value(id, "flag", !(3..5).contains(&tick)).unwrap();
            run(&mut simulation, 1);
        }
        assert_eq!(log.take(), [(0, "start"), (3, "halt"), (5, "start")], "{nodes}");
        assert_eq!(
            ["ends", "halts"].map(|key| simulation.number(id, key).unwrap()),
            [0.0, 1.0],
            "{nodes}"
        );
    }
}

#[test]
fn scripts_work_out_numbers_points_and_texts() {
    let cases: [(&str, Value); 30] = [
        ("1 + 2 * 3 - 8 / 4", 5.0.into()),
        ("-(1 + 2) * -a", 6.0.into()),
        ("10 - 3 - 2", 5.0.into()),
        ("1 < a < 3", true.into()),
        ("3 > a > 2", false.into()),
        ("a == 2 && !(a != 2) || false", true.into()),
        ("a > 5 ? 1 : a > 1 ? 2 : 3", 2.0.into()),
        ("0x0F & 6 | 16 ^ 1", 23.0.into()),
        ("~a", (-3.0).into()),
        ("0.1 + 0.2 == 0.3", true.into()),
        ("1.1 + 2.2 == 3.3", true.into()),
        ("16777215 == 16777216", false.into()),
        ("1000.01 == 1000", false.into()),
        ("0x80000000 & 1", 0.0.into()),
        ("(0x80000000 | 0x40000000) == 0xC0000000", true.into()),
        ("b := a += 1", 3.0.into()),
        ("mood + '/' + '' + mood", "calm/calm".into()),
        ("mood + 'er' == 'calmer'", true.into()),
        ("'gate ' .. a + 1 .. '-' .. 0.5 .. mood", "gate 3-0.5calm".into()),
        ("'' < 'a' < 'ab' < mood <= 'calm'", true.into()),
        ("mood > 'calmer' || mood >= 'd'", false.into()),
        ("clamp(7, 0, a) + min(1, a) + max(abs(-4), floor(3.9)) + sqrt(9)", 10.0.into()),
        ("-7 % 3 + sin(0) + cos(0)", 3.0.into()),
        ("1 / 0", 1e30.into()),
        ("0 / 0", 0.0.into()),
        ("distance(home, point(0, 0)) + x(home) * y(home)", 17.0.into()),
        ("(home + point(1, 0)) * a", [8.0, 8.0].into()),
        ("mood == 'calm' ? 'fine' : mood", "fine".into()),
        ("mood != 'calm'", false.into()),
        ("home == point(3, 4)", true.into()),
    ];
    for (expression, expected) in cases {
        let mut simulation = open();
        let crowd = alert(&format!(
            "<Script code=\"a := 2; home := point(3, 4); mood := 'calm'; result := {expression}\"/>"
        ));
        let id = add(&mut simulation, crowd, [0.0; 2]);
        run(&mut simulation, 1);
        assert_eq!(simulation.value(id, "result"), Ok(Some(expected)), "{expression}");
    }
}

#[test]
fn a_condition_may_follow_statements_and_a_count_below_minus_one_is_none() {
    let mut simulation = open();
    let crowd = alert(
        r#"<Sequence><Script code="left := -3; runs := 0; is_done := false"/>
        <Repeat num_cycles="{left}"><Script code="runs += 1"/></Repeat>
        <Inverter><ScriptCondition code="a := 4; a == 5;"/></Inverter>
        <ScriptCondition code="a += 1; a == 5"/><Script code="is_done = true"/></Sequence>"#,
    );
    let id = add(&mut simulation, crowd, [0.0; 2]);
    run(&mut simulation, 1);
    assert_eq!(
        ["runs", "a", "is_done"].map(|key| simulation.number(id, key).unwrap()),
        [0.0, 5.0, 1.0]
    );
}

#[test]
fn a_count_from_a_key_is_read_between_cycles() {
    let (repeat, retry) = (
        ("Repeat num_cycles", "Repeat", "AlwaysSuccess"),
        ("RetryUntilSuccessful num_attempts", "RetryUntilSuccessful", "AlwaysFailure"),
    );
    for ((open_tag, close_tag, end), first, later, runs) in [
        (repeat, 5, 2, 2.0),
        (repeat, 1, 3, 1.0),
        (repeat, 2, 4, 4.0),
        (repeat, -1, 3, 3.0),
        (retry, 1, 3, 3.0),
        (retry, 9, 0, 1.0),
    ] {
        let mut simulation = open();
        let crowd = alert(&format!(
            r#"<Sequence><Script code="n := {first}
            runs := 0"/><ForceSuccess><{open_tag}="{{n}}"><Sequence><Script code="runs += 1; n = {later}"/><{end}/></Sequence>
            </{close_tag}></ForceSuccess><Sleep msec="99999"/></Sequence>"#
        ));
        let id = add(&mut simulation, crowd, [0.0; 2]);
        for _ in 0..12 {
            run(&mut simulation, 1);
            simulation.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
        }
        assert_eq!(simulation.number(id, "runs"), Ok(runs), "{open_tag}: {first}, {later}");
    }
}

#[test]
fn a_text_that_keeps_doubling_is_reported_and_stops_growing() {
    let mut simulation = open();
    let crowd = alert("<Script code='word += word'/>").value("word", "ab");
    let id = add(&mut simulation, crowd, [0.0; 2]);
    let is_reported = |events: Vec<Event>| {
        events.iter().any(|event| matches!(event, Event::OverBudget { error, .. } if error.to_string().contains("4,096 bytes")))
    };
    assert!(
        !is_reported(events_of(&mut simulation, 11)) && is_reported(events_of(&mut simulation, 1))
    );
    simulation.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
    assert_eq!(simulation.value(id, "word"), Ok(Some("ab".repeat(2048).into())));
}

#[test]
fn keys_are_set_copied_unset_and_switched_on_as_texts() {
    let mut simulation = open();
    let nodes = r#"<Sequence>
        <SetBlackboard output_key="spot" value="3;4"/><SetBlackboard output_key="{copy}" value="{spot}"/><UnsetBlackboard key="spot"/>
        <Switch2 variable="{mood}" case_1="calm" case_2="{other}">
            <SetBlackboard output_key="said" value="hello"/><SetBlackboard output_key="said" value="7"/><UnsetBlackboard key="said"/>
        </Switch2>
    </Sequence>"#;
    let id =
        add(&mut simulation, alert(nodes).value("mood", "calm").value("other", "cross"), [0.0; 2]);
    for (mood, said) in [("calm", "hello"), ("cross", "7"), ("Calm", "")] {
        simulation.set_value(id, "mood", mood).unwrap();
        run(&mut simulation, 1);
        assert_eq!(simulation.value(id, "said"), Ok(Some(said.into())));
    }
    assert_eq!(
        ["spot", "copy"].map(|key| simulation.point(id, key).unwrap()),
        [None, Some([3.0, 4.0])]
    );
    assert_says(simulation.set_value(id, "mood", 1.0), "made it a text");
}

#[test]
fn a_random_choice_follows_its_weights_and_keeps_to_a_running_child() {
    let mut simulation = open();
    let child =
        |key| format!("<Sequence><Script code='{key} += 1'/><Sleep msec='300'/></Sequence>");
    let nodes = format!(
        "<RandomChoice weights='1; 0; 6 / 2'>{}</RandomChoice>",
        ["a", "b", "c"].map(child).concat()
    );
    let crowd = simulation.add_crowd(alert(&nodes).stand_ins(true)).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(1000)).unwrap();
    run(&mut simulation, 40);
    let [a, b, c] = ["a", "b", "c"]
        .map(|key| ids.iter().map(|&id| simulation.number(id, key).unwrap()).sum::<f32>());
    assert!((2350.0..2650.0).contains(&a) && b == 0.0 && a + c == 10_000.0, "{a}, {b} and {c}");
}

#[test]
fn a_trace_tells_which_nodes_ran_and_why_and_changes_nothing() {
    let nodes = "<ReactiveFallback>\n<Stop _skipIf='true'/>\n<ScriptCondition name='hurt' code='health < 30'/>\n<Timeout msec='500'><Wander/></Timeout></ReactiveFallback>";
    let [mut simulation, mut unwatched] = [open(), open()];
    let [id, _] = [&mut simulation, &mut unwatched]
        .map(|simulation| add(simulation, alert(nodes).value("health", 90.0), [0.0; 2]));
    assert_says(simulation.visits(id), "not being watched");
    simulation.watch(id, true).unwrap();
    run(&mut simulation, 6);
    run(&mut unwatched, 6);
    assert_eq!(simulation.state_hash(), unwatched.state_hash());
    let lines: Vec<String> = simulation.visits(id).unwrap().iter().map(Visit::to_string).collect();
    let expected = [
        "ReactiveFallback: failure (resumed; line 3)",
        "  Stop _skipIf=\"true\": skipped (its _skipIf held; line 4)",
        "  ScriptCondition name=\"hurt\" code=\"health < 30\": failure (entered; line 5)",
        "  Timeout msec=\"500\": failure (its time was up; line 6)",
        "    Wander: halted (cut short; line 6)",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_waiting_agent_is_not_ticked_until_its_timer_or_an_event_wakes_it() {
    let mut simulation = open();
    simulation.add_message_type(MessageType::named("bell")).unwrap();
    let id = add(
        &mut simulation,
        alert(
            "<Sequence><Sleep msec='1000'/><WaitForMessage type='bell'/><Sleep msec='9000'/></Sequence>",
        ),
        [0.0; 2],
    );
    simulation.watch(id, true).unwrap();
    let mut ticked = Vec::new();
    for tick in 0..60 {
        if tick == 40 {
            simulation.publish(&Message::new("bell")).unwrap();
        }
        run(&mut simulation, 1);
        ticked.push(simulation.visits(id).unwrap()[0].tick());
    }
    ticked.dedup();
    assert_eq!(ticked, [0, 10, 40]);
}

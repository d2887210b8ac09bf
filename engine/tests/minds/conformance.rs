//! Small trees mean what they mean in BehaviorTree.CPP 4.10, or are refused with the cause.

use super::*;

/// The value of `got` once these nodes have run in turn, to their end.
fn got(nodes: &str) -> Value {
    let nodes = format!("<RunOnce><Sequence>{nodes}</Sequence></RunOnce>");
    let mut simulation = open();
    let agent = add(&mut simulation, alert(&nodes), [0.0; 2]);
    run(&mut simulation, 20);
    simulation.value(agent, "got").unwrap().unwrap()
}

fn script(code: &str) -> String {
    format!("<Script code=\"{code}\"/>")
}

fn switch(first: &str, second: &str) -> String {
    let children = [1, 2, 3].map(|child| script(&format!("got := {child}"))).concat();
    format!("<Switch2 variable='{{k}}' case_1='{first}' case_2='{second}'>{children}</Switch2>")
}

fn save_and_load(simulation: &mut Simulation) {
    simulation.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
}

#[test]
fn a_retry_reads_its_count_after_each_failure_and_a_line_end_parts_statements() {
    let attempt = script("got += 1\n n := 3") + "<AlwaysFailure/>";
    let retry = format!(
        "<RetryUntilSuccessful num_attempts='{{n}}'><Sequence>{attempt}</Sequence></RetryUntilSuccessful>"
    );
    assert_eq!(got(&(script("n := 1; got := 0") + &retry)), 3.0.into());
}

#[test]
fn a_switch_takes_its_last_child_for_a_key_that_is_unset() {
    let unset = script("k := 1") + "<UnsetBlackboard key='k'/>";
    for (before, expected) in [
        (unset.clone(), 3.0),
        (unset.clone() + &script("k += 0"), 1.0),
        (script("k := -1 * 0"), 1.0),
        (script("k := '1.0'"), 2.0),
    ] {
        assert_eq!(got(&(before.clone() + &switch("0", "1"))), expected.into(), "{before}");
    }
    assert_eq!(got(&(unset.clone() + &script("got := k == 0 && !k"))), 1.0.into());

    let mut stage = Stage::new(&format!(
        "<Sequence><RunOnce><Sequence>{unset}</Sequence></RunOnce>{}</Sequence>",
        switch("0", "1")
    ));
    stage.after(1);
    save_and_load(&mut stage.simulation);
    stage.after(1);
    assert_eq!(stage.simulation.number(stage.agent, "got").unwrap(), 3.0);
    stage.set("k", -0.0).after(1);
    assert_eq!(stage.simulation.number(stage.agent, "got").unwrap(), 1.0);
}

#[test]
fn a_text_of_digits_compares_with_a_number() {
    for code in [
        "s := '3'; got := s == 3 && 3 == s && s != 4",
        "s := '10'; got := s > 9 && s < '9'",
        "got := 2.5 == '2.50'",
        "early := s == 3; s := '3'; got := !early && s >= 3",
        "s := 'x' .. 1; got := s != 1 && !(s <= 1) && !(s > 1)",
    ] {
        assert_eq!(got(&script(code)), 1.0.into(), "{code}");
    }
    assert_says(tree(&script("mood := 'calm'; got := mood == 3")), "is given the text `calm`");
    assert_says(tree(&script("got := 3 == 'calm'")), "a text");
}

#[test]
fn a_key_that_names_the_key_to_write_is_refused() {
    for node in
        ["<SetBlackboard output_key='{which}' value='new'/>", "<UnsetBlackboard key='{which}'/>"]
    {
        let with = |code: &str| format!("<Sequence>{}{node}</Sequence>", script(code));
        assert_says(tree(&with("which := 'target'; target := 'old'")), "such as `target`");
        let crowd = thinking(&with("target := 'old'")).value("which", "target");
        assert_says(open().add_crowd(crowd), "drop the braces");
    }
    let plain =
        script("got := 'old'; home := 1") + "<SetBlackboard output_key='{got}' value='home'/>";
    assert_eq!(got(&plain), "home".into());
}

#[test]
fn an_enum_as_a_case_is_refused() {
    for set in [
        "<SetBlackboard output_key='k' value='1'/>",
        "<SetBlackboard output_key='{k}' value='1'/>",
        &script("k := 1"),
    ] {
        let nodes = format!("<Sequence>{set}{}</Sequence>", switch("RED", "BLUE"));
        assert_says(tree(&nodes), "the host's enums are not known");
    }
    assert_eq!(got(&(script("k := 'BLUE'") + &switch("RED", "BLUE"))), 2.0.into());
}

#[test]
fn loops_take_items_from_a_list_or_off_a_key() {
    for (node, queue, expected) in [
        ("LoopInt", "3;-1;4", "3,-1,4,end"),
        ("LoopDouble", "0.5; 2;", "0.5,2,end"),
        ("LoopBool", "true;0;TRUE", "1,0,1,end"),
        ("LoopString", "a;;b c", "a,,b c,end"),
    ] {
        let (note, end) = (script("got := got .. item .. ','"), script("got := got .. 'end' .. q"));
        for (port, code) in [(queue, "q := ''".to_owned()), ("{q}", format!("q := '{queue}'"))] {
            let start = script(&format!("got := ''; {code}"));
            let nodes =
                format!("{start}<{node} queue='{port}' value='{{item}}'>{note}</{node}>{end}");
            assert_eq!(got(&nodes), expected.into(), "{nodes}");
        }
    }
    for (node, wrong) in [("LoopInt", "1.5"), ("LoopDouble", "x"), ("LoopBool", "2")] {
        let over = |queue: &str| {
            format!("<{node} queue='{queue}' value='{{item}}'><AlwaysSuccess/></{node}>")
        };
        assert_says(tree(&over(&format!("1;{wrong}"))), &format!("an item is `{wrong}`"));
        let (start, end) =
            (script(&format!("q := '1;{wrong};0'")), script("got := item .. ' ' .. q"));
        assert_eq!(got(&format!("{start}<Inverter>{}</Inverter>{end}", over("{q}"))), "1 0".into());
    }
}

#[test]
fn a_despawn_runs_a_catch_that_asks_for_halts() {
    let mut simulation = open();
    simulation.add_message_type(MessageType::named("gone")).unwrap();
    let (log, nodes) = (
        Log::new(),
        "<TryCatch catch_on_halt='true'><Sleep msec='9000'/><SendMessage type='gone'/></TryCatch>",
    );
    let _subscription = listen(&mut simulation, "gone", &log);
    let agent = add(&mut simulation, alert(nodes), [0.0; 2]);
    run(&mut simulation, 3);
    simulation.despawn(agent).unwrap();
    run(&mut simulation, 2);
    assert_eq!(log.take().len(), 1);
}

#[test]
fn a_guarded_transition_is_a_transition() {
    let machine = "<StateMachine state='{got}'>
      <State name='A'>
        <GuardedTransition to='B'><AlwaysFailure/></GuardedTransition>
        <Control ID='GuardedTransition' to='C'><AlwaysSuccess/></Control>
      </State>
      <State name='B'/><State name='C'/></StateMachine>";
    assert_eq!(got(machine), "C".into());
}

#[test]
fn a_file_without_a_format_is_of_format_4_unless_it_runs_as_format_3() {
    let crowd = |format: &str, before: &str| {
        let main =
            format!("<Sequence>{}<SubTree ID='Part' mood='calm'/></Sequence>", script(before));
        let part = script("@got := mood + '!'");
        let xml = format!(
            "<root {format}><BehaviorTree ID='Main'>{main}</BehaviorTree><BehaviorTree ID='Part'>{part}</BehaviorTree></root>"
        );
        Crowd::default().think_rate(10.0).behaviour(Behaviour::from_xml(&xml).unwrap())
    };
    for (crowd, expected) in [
        (crowd("", ""), "calm!"),
        (crowd("", "calm := 'written'"), "written!"),
        (crowd("", "").value("calm", "given"), "given!"),
        (crowd("", "").stand_ins(true), "!"),
        (crowd("BTCPP_format='4'", "calm := 'written'"), "calm!"),
    ] {
        let mut simulation = open();
        let agent = add(&mut simulation, crowd, [0.0; 2]);
        save_and_load(&mut simulation);
        run(&mut simulation, 1);
        assert_eq!(simulation.value(agent, "got").unwrap(), Some(expected.into()));
    }
    assert_says(open().add_crowd(crowd("BTCPP_format='3'", "")), "nothing writes the key `calm`");
}

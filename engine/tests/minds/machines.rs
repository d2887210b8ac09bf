//! State machines and subsumption.

use super::*;

fn state(name: &str, inside: &str) -> String {
    format!(
        "<State name='{name}'><Enter><Say say='>{name}'/></Enter><Exit><Say say='<{name}'/></Exit>{inside}</State>"
    )
}

fn busy(name: &str, transitions: &str) -> String {
    state(name, &format!("{transitions}<Do say='{name}'/>"))
}

#[test]
fn nested_states_are_left_from_within_and_entered_from_without_and_history_is_kept() {
    for (history, resumed) in [(true, "b"), (false, "a")] {
        let inner = busy("a", "<Transition to='b' if='go == 1'/>")
            + &busy("b", "<Transition to='away' if='go == 4'/><Transition to='b' if='go == 6'/>");
        let home = state(
            "home",
            &format!(
                "<Transition to='away' if='go == 2'/><Transition to='b' if='go == 7'/><StateMachine history='{history}'>{inner}</StateMachine>"
            ),
        );
        let away =
            busy("away", "<Transition to='home' if='go == 3'/><Transition to='b' if='go == 5'/>");
        let mut stage = Stage::new(&format!(
            "<StateMachine state='{{where}}' initial='home' _while='go != 8'>{away}{home}</StateMachine>"
        ));
        for (go, expected) in [
            (0, ">home >a +a".to_owned()),
            (1, "-a <a >b +b".into()),
            (0, String::new()),
            (2, "-b <b <home >away +away".into()),
            (3, format!("-away <away >home >{resumed} +{resumed}")),
            (7, if history { "" } else { "-a <a <home >home >b +b" }.into()),
            (7, String::new()),
            (4, "-b <b <home >away +away".into()),
            (5, "-away <away >home >b +b".into()),
            (6, "-b <b >b <b".into()),
            (0, ">b +b".into()),
            (8, "-b <b <home".into()),
        ] {
            assert_eq!(stage.set("go", go as f32).after(1), expected, "{go}, {history}");
        }
        assert_eq!(stage.simulation.value(stage.agent, "where"), Ok(Some("home".into())));
    }
}

#[test]
fn transitions_wait_for_messages_times_and_outcomes_and_a_final_state_ends_the_machine() {
    let states = [
        state(
            "idle",
            "<Transition to='low' message='bell' arguments='note={note}' if='note < 5'/><Transition to='high' message='bell'/>",
        ),
        state("low", "<Transition to='idle' after_msec='500'/>"),
        state(
            "high",
            "<Transition to='idle' on='failure'/><Transition to='done' on='success'/><Do say='work' until='{ready}'/>",
        ),
        state("done", "").replace("name='done'", "name='done' ends='failure'"),
    ];
    let mut stage = Stage::new(&format!(
        "<Fallback><StateMachine>{}</StateMachine><Do say='after'/></Fallback>",
        states.concat()
    ));
    stage.simulation.watch(stage.agent, true).unwrap();
    assert_eq!(
        (stage.after(9), stage.simulation.visits(stage.agent).unwrap()[0].tick()),
        (">idle".to_owned(), 0),
        "it is not ticked while it waits"
    );
    stage.simulation.publish(&Message::new("bell").with("note", 1.0)).unwrap();
    assert_eq!([stage.after(5), stage.after(1)], ["<idle >low", "<low >idle"]);
    stage.simulation.publish(&Message::new("bell").with("note", 7.0)).unwrap();
    assert_eq!(
        [stage.after(3), stage.set("ready", 1.0).after(1)],
        ["<idle >high +work", "<high >done <done +after"]
    );
}

#[test]
fn a_crowd_takes_chances_as_a_markov_chain_does() {
    let mut simulation = open();
    let state = |own, other, chance| {
        format!(
            "<State name='{own}'><Transition to='{other}' probability='{chance}' after_msec='100'/></State>"
        )
    };
    let crowd = simulation
        .add_crowd(alert(&format!(
            "<StateMachine state='{{weather}}'>{}{}</StateMachine>",
            state("sun", "rain", 0.1),
            state("rain", "sun", 0.3)
        )))
        .unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(8000)).unwrap();
    run(&mut simulation, 1);
    for step in 1..12 {
        run(&mut simulation, 1);
        let wet = ids
            .iter()
            .filter(|&&id| simulation.value(id, "weather") == Ok(Some("rain".into())))
            .count();
        assert!(
            (wet as f32 / 8000.0 - 0.25 * (1.0 - 0.6_f32.powi(step))).abs() < 0.02,
            "{wet} in step {step}"
        );
    }
}

#[test]
fn a_higher_layer_has_the_lower_halted_before_it_does_anything() {
    let mut stage = Stage::new(
        "<Subsumption>
            <Layer when='heat > 8' while='heat > 2'><Say say='cry'/><Do say='flee'/></Layer>
            <Layer when='hunger'><Do say='eat'/></Layer>
            <Layer><Do say='roam'/></Layer>
        </Subsumption>",
    );
    for (key, value, expected) in [
        ("heat", 5.0, "+roam"),
        ("hunger", 1.0, "-roam +eat"),
        ("heat", 9.0, "-eat cry +flee"),
        ("heat", 5.0, ""),
        ("heat", 2.0, "-flee +eat"),
        ("hunger", 0.0, "-eat +roam"),
    ] {
        assert_eq!(stage.set(key, value).after(1), expected);
    }
}

#[test]
fn faults_in_deciders_name_their_line_and_cause() {
    for (nodes, cause) in [
        (
            "<StateMachine><State name='Walk'>\n<Transition to='Wlak'/></State></StateMachine>",
            "did you mean `Walk`",
        ),
        (
            "<StateMachine><State name='a'/>\n<State name='a'/></StateMachine>",
            "another has the name `a`",
        ),
        ("<StateMachine>\n<Stat name='a'/></StateMachine>", "did you mean `State`"),
        (
            "<StateMachine><State name='a'>\n<Transition to='a' iff='1'/></State></StateMachine>",
            "did you mean `if`",
        ),
        ("<Sequence>\n<Transition to='a'/></Sequence>", "belongs directly in a <State>"),
        (
            "<StateMachine><State name='a'>\n<Transition to='a' probability='80'/></State></StateMachine>",
            "from 0 to 1",
        ),
        (
            "<StateMachine><State name='a'>\n<Transition to='a' message='seen' sender='{p}'/><Transition to='a' message='seen' sender='{q}'/></State></StateMachine>",
            "in the same key",
        ),
        ("<Sequence>\n<AssertFacts facts='owes(k-1)'/></Sequence>", "is not a literal"),
        ("<RuleSystem>\n<Rule when='a' retract='owes(?x)'/></RuleSystem>", "`when` has no `?x`"),
        ("\n<Subsumption/>", "at least one <Layer>"),
        (
            "<HtnPlanner><Compound name='Live'>\n<Method do='Lvie'/></Compound></HtnPlanner>",
            "did you mean `Live`",
        ),
        (
            "<GoapPlanner>\n<Goal needs='a > 1'/><Operator makes='a'/></GoapPlanner>",
            "must be a key or a <Fact>",
        ),
        (
            "<GoapPlanner><Goal needs='fed'/>\n<Operator needs='fod' makes='fed'/></GoapPlanner>",
            "nothing writes the key `fod`",
        ),
        (
            "<RuleSystem><Rule when='a(1)'/>\n<Rule when='a(1, 2)'/></RuleSystem>",
            "has 1 arguments elsewhere",
        ),
        ("<RuleSystem>\n<Rule assert='a(?x)'/></RuleSystem>", "`when` has no `?x`"),
        (
            "\n<LearningSelector reward='1'><Stop/><Stop/></LearningSelector>",
            "`observe` needs a value",
        ),
        ("\n<Leads rank='squad'/>", "unknown rank `squad`"),
    ] {
        let error = tree(nodes)
            .and_then(|tree| open().add_crowd(Crowd::default().behaviour(tree)))
            .unwrap_err();
        assert!(
            error.line() == Some(4) && error.to_string().contains(cause),
            "{error} lacks line 4 or {cause:?}"
        );
    }
}

#[test]
fn all_nodes_of_an_entry_run_and_a_substate_that_was_never_reached_is_forgotten() {
    let inner = format!("<StateMachine>{}{}</StateMachine>", busy("first", ""), busy("deep", ""));
    let mut stage = Stage::new(&format!(
        "<StateMachine><State name='idle'><Transition to='deep' if='go == 1'/><Transition to='work' if='go == 3'/></State>
        <State name='work'><Enter><AlwaysFailure/><Say say='in'/></Enter><Transition to='idle' if='go == 2'/>
        <Sleep msec='300'/>{inner}</State></StateMachine>"
    ));
    for (go, steps, expected) in [(0, 1, ""), (1, 1, "in"), (2, 1, ""), (3, 6, "in >first +first")]
    {
        assert_eq!(stage.set("go", go as f32).after(steps), expected, "{go}");
    }
}

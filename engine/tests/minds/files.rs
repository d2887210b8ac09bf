//! Reading trees: faults, includes, subtrees, reloading, and other people's files.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

#[test]
fn faults_in_a_tree_name_their_line_and_cause() {
    let deep = "<Inverter>".repeat(100_000);
    let deep_script = format!("<Script code=\"a := {}\"/>", "(".repeat(1000));
    let cases = [
        ("<Sequence>\n<MoveToo goal=\"1;1\"/></Sequence>", 4, "did you mean `MoveTo`"),
        ("<MoveTo gaol=\"1;1\"/>", 3, "did you mean `goal`"),
        ("<MoveTo goal=\"1;1\" pase=\"1\"/>", 3, "did you mean `pace`"),
        ("<MoveTo goal=\"1,1\"/>", 3, "a point such as"),
        ("<MoveTo goal=\"{nowhere}\"/>", 3, "nothing writes the key `nowhere`"),
        ("<Sleep msec=\"NaN\"/>", 3, "`msec` is NaN"),
        (
            "<Sequence><Locate position=\"{a}\"/>\n<Sleep msec=\"{a}\"/></Sequence>",
            4,
            "made it a point",
        ),
        ("<Stamp layer=\"mud\"/>", 3, "unknown influence layer `mud`"),
        ("<CanSee/>", 3, "needs eyes"),
        ("<Script code=\"helth = 3\"/>", 3, "nothing writes the key `helth`"),
        ("<Sequence/>", 3, "0 children"),
        ("<Parallel success_count=\"2\"><AlwaysSuccess/></Parallel>", 3, "from 1 to 1"),
        ("<AlwaysSuccess _skipif=\"true\"/>", 3, "did you mean `_skipIf`"),
        ("<AlwaysSuccess _while=\"a = 1\"/>", 3, "to compare, write `==`"),
        ("<Script code=\"a := (1 +\"/>", 3, "the script ends where a value"),
        ("<Script code=\"a := 'x'; a += 1\"/>", 3, "made it a text"),
        ("<Script code=\"a := mni(1, 2)\"/>", 3, "did you mean `min`"),
        (&deep_script, 3, "nested more than"),
        (
            "<Switch2 variable=\"1\" case_1=\"1\" case_2=\"2\"><AlwaysSuccess/></Switch2>",
            3,
            "must have 3",
        ),
        (
            "<UtilitySelector scores=\"1; 2\"><AlwaysSuccess/></UtilitySelector>",
            3,
            "1 children, but 2 `scores`",
        ),
        ("<Sequence>\n<SubTree ID=\"Main\"/></Sequence>", 4, "cycle: Main -> Main"),
        ("<SubTree ID=\"Mian\"/>", 3, "did you mean `Main`"),
        ("<WaitForMessage type=\"alarm\"/>", 3, "unknown type of message `alarm`"),
        ("<SendMessage type=\"seen\"/>", 3, "only senses send"),
        (
            "<ReceiveMessage type='seen' arguments='who={a}; position={b}'/>",
            3,
            "part them by commas",
        ),
        (
            "<StateMachine><State name='a'><Transition to='a' message='sen'/></State></StateMachine>",
            3,
            "<Transition>: unknown type",
        ),
        ("<UseObject kind=\"till\"/>", 3, "unknown kind of object"),
        ("<Repaet num_cycles=\"2\"><AlwaysSuccess/></Repaet>", 3, "did you mean `Repeat`"),
        ("<AlwaysSuccess/><AlwaysSuccess/>", 2, "2 nodes at its top"),
        ("<Sequence><AlwaysSuccess/>", 4, "malformed XML"),
        (&deep, 3, "nested more than"),
    ];
    for (nodes, line, cause) in cases {
        let error = tree(nodes)
            .and_then(|tree| walled().add_crowd(Crowd::default().behaviour(tree)))
            .unwrap_err();
        assert!(
            error.line() == Some(line) && error.to_string().contains(cause),
            "{error} lacks line {line} or {cause:?}"
        );
    }
    let with_host_nodes =
        tree(r#"<Control ID="Sequence"><Action ID="Wave" at="3"/><Nod/><Wave/></Control>"#)
            .unwrap();
    assert!(with_host_nodes.host_nodes().eq(["Wave", "Nod"]));
}

fn write(folder: &Path, name: &str, content: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("<root BTCPP_format=\"4\">\n{content}</root>")).unwrap();
    path
}

#[test]
fn includes_may_repeat_but_not_form_a_cycle() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, content| write(folder.path(), name, content);
    let main = write(
        "main.xml",
        r#"<include path="parts/a.xml"/><include path="parts\b.xml"/><BehaviorTree ID="Main"><Sequence><A/><SubTree ID="B"/></Sequence></BehaviorTree>"#,
    );
    write("parts/a.xml", r#"<include path="./b.xml"/><BehaviorTree ID="A"><B/></BehaviorTree>"#);
    write(
        "parts/b.xml",
        r#"<BehaviorTree ID="B"><ScriptCondition code="1 < 2 && 3 &lt; 4"/></BehaviorTree>"#,
    );
    let behaviour = Behaviour::load(&main).unwrap();
    assert_eq!(
        (behaviour.main(), behaviour.node_count(), behaviour.files().count()),
        (Some("Main"), 6, 3)
    );

    for (content, cause) in [
        ("\n<include path=\"../main.xml\"/>", "files include one another in a cycle"),
        ("\n<include path=\"nowhere.xml\"/>", "nowhere.xml: cannot read the file"),
        (
            "<BehaviorTree ID=\"B\">\n<SubTree ID=\"A\"/></BehaviorTree>",
            "trees call one another in a cycle",
        ),
        ("<BehaviorTree ID=\"B\">\n<Sleep/></BehaviorTree>", "`msec` needs a value"),
    ] {
        write("parts/b.xml", content);
        let error = Behaviour::load(&main).unwrap_err();
        assert!(
            error.to_string().contains(cause)
                && error.file().unwrap().parent().unwrap().ends_with("parts")
                && error.line().is_some(),
            "{error}"
        );
    }
}

#[test]
fn subtrees_that_would_be_absurdly_deep_or_large_are_refused() {
    for (calls, trees, cause) in
        [(1, 5000, "nested more than 200"), (2, 60, "more than 10000 nodes")]
    {
        let level = |level| {
            format!(
                "<BehaviorTree ID=\"T{level}\"><Sequence>{}</Sequence></BehaviorTree>\n",
                format!("<SubTree ID=\"T{}\"/>", level + 1).repeat(calls)
            )
        };
        let error = Behaviour::from_xml(&format!(
            "<root>{}</root>",
            (0..trees).map(level).collect::<String>()
        ))
        .unwrap_err();
        assert!(error.to_string().contains(cause) && error.line().is_some(), "{error}");
    }
    // The deepest that is allowed runs, on a worker's stack.
    let mut simulation = Simulation::new(Settings::default().threads(2)).unwrap();
    let nodes = format!(
        "{}<Script code='n := 1'/>{}",
        "<UtilitySelector scores='1' _while='1'>".repeat(197),
        "</UtilitySelector>".repeat(197)
    );
    let crowd = simulation.add_crowd(thinking(&nodes).think_rate(30.0)).unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(5000)).unwrap();
    run(&mut simulation, 1);
    assert_eq!(simulation.number(ids[4999], "n"), Ok(1.0));
}

#[test]
fn a_subtree_has_its_own_keys_but_for_those_that_its_call_remaps() {
    let xml = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
        <BehaviorTree ID="Main"><Sequence>
            <Script code="a := 1; b := 10; sum := 100; own := 0; calls := 0"/>
            <SubTree ID="Add" sum="{a}" step="2"/>
            <SubTree ID="Add" sum="{b}" step="{a}"/>
            <SubTree ID="Add" _autoremap="true" step="5"/>
            <SubTree ID="Add" name="Last" sum="{=}"/>
            <Sleep msec="100000"/>
        </Sequence></BehaviorTree>
        <BehaviorTree ID="Add"><Script code="sum += step; own := sum; @calls += 1"/></BehaviorTree>
        <TreeNodesModel><SubTree ID="Add"><input_port name="step" default="7"/></SubTree></TreeNodesModel>
    </root>"#;
    let mut simulation = open();
    let id = add(
        &mut simulation,
        Crowd::default().behaviour(Behaviour::from_xml(xml).unwrap()),
        [0.0; 2],
    );
    run(&mut simulation, 2);
    let values = ["a", "b", "sum", "own", "calls", "Add/own", "Add#2/own", "Last/own"]
        .map(|key| simulation.number(id, key).unwrap());
    assert_eq!(Behaviour::from_xml(xml).unwrap().warnings().count(), 0);
    for (slip, doubt) in
        [("stpe=\"2\"", "never uses the port `stpe`"), ("step=\"a\"", "write `{a}`")]
    {
        let doubts = Behaviour::from_xml(
            &xml.replace("sum += step;", "copy := step;")
                .replace("step=\"{a}\"", "")
                .replace("step=\"2\"", slip),
        )
        .unwrap();
        assert!(doubts.warnings().any(|warning| warning.to_string().contains(doubt)), "{slip}");
    }
    assert_eq!(values, [3.0, 13.0, 112.0, 105.0, 4.0, 3.0, 13.0, 112.0]);
}

#[test]
fn a_reload_halts_the_old_tree_and_keeps_the_blackboard_and_a_faulty_one_changes_nothing() {
    let (folder, (mut simulation, log)) = (tempfile::tempdir().unwrap(), with_endless());
    let save = |nodes: &str| {
        write(
            folder.path(),
            "tree.xml",
            &format!("<BehaviorTree><ReactiveSequence>{nodes}</ReactiveSequence></BehaviorTree>"),
        )
    };
    let behaviour =
        Behaviour::load(save(r#"<Script code="n += 1; old := 1"/><Endless/>"#)).unwrap();
    let crowd = simulation
        .add_crowd(Crowd::default().think_rate(10.0).behaviour(behaviour).value("n", 0.0))
        .unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(70)).unwrap();
    run(&mut simulation, 3);
    assert_eq!((simulation.reload_behaviours(), log.take().len()), (Ok(0), 70));

    save("<Endles/>");
    let before = simulation.state_hash();
    assert_says(
        simulation.reload_behaviours(),
        "tree.xml:2: <Endles>: unknown node `Endles`; did you mean `Endless`",
    );
    assert_eq!((simulation.state_hash(), log.take()), (before, vec![]));

    save(r#"<Locate position="{old}"/><Script code="n += 100"/><Endless/>"#);
    assert_eq!((simulation.reload_behaviours(), log.take()), (Ok(1), vec![(3, "halt"); 70]));
    assert_eq!(simulation.point(ids[69], "old"), Ok(None));
    run(&mut simulation, 2);
    assert_eq!((simulation.number(ids[69], "n"), log.take()), (Ok(203.0), vec![(3, "start"); 70]));
}

#[test]
fn the_palette_is_a_model_with_all_but_the_standard_nodes() {
    let (mut simulation, _) = with_endless();
    simulation
        .add_leaf(
            LeafType::instant("Pay").output("change", ValueKind::Number),
            |_: &mut Batch<'_>| {},
        )
        .unwrap();
    let palette = simulation.palette();
    assert_eq!(Behaviour::from_xml(&palette).unwrap().trees().count(), 0);
    for part in [
        r#"<Action ID="MoveTo">"#,
        r#"<input_port name="pace" type="number" default="1">"#,
        r#"<Decorator ID="Cooldown">"#,
        r#"<Decorator ID="LoopString">"#,
        r#"<Control ID="TryCatch">"#,
        r#"<Action ID="Transition">"#,
        r#"<Control ID="GuardedTransition">"#,
        r#"<output_port name="change""#,
    ] {
        assert!(palette.contains(part), "{part}");
    }
    assert!(!palette.contains("\"Sequence\"") && !palette.contains("name=\"\""));
}

fn xml_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { xml_files(&path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn other_peoples_trees_load_and_run_with_stand_ins() {
    let files = xml_files(&Path::new(&std::env::var("THRONG_DATA").unwrap()).join("trees"));
    let mut ran = 0;
    for file in &files {
        let all = Behaviour::load(file).unwrap_or_else(|error| panic!("{error}"));
        for behaviour in all.trees().map(|id| all.with_main(id).unwrap()) {
            let mut simulation = open();
            for name in behaviour.host_nodes() {
                let stand_in = |batch: &mut Batch<'_>| {
                    batch.each(|actor| {
                        [Outcome::Success, Outcome::Success, Outcome::Failure, Outcome::Running]
                            [(actor.random() * 4.0) as usize]
                    })
                };
                simulation.add_leaf(LeafType::action(name).any_ports(), stand_in).unwrap();
            }
            let crowd = simulation
                .add_crowd(Crowd::default().think_rate(10.0).behaviour(behaviour).stand_ins(true))
                .unwrap();
            let id = simulation.scatter(crowd, Scatter::count(100)).unwrap()[0];
            simulation.watch(id, true).unwrap();
            run(&mut simulation, 100);
            assert!(!simulation.visits(id).unwrap().is_empty());
            ran += 1;
        }
    }
    assert!(files.len() >= 23 && ran >= 30, "{ran} trees of {} files", files.len());
}

#[test]
fn slips_that_would_change_a_tree_unnoticed_are_refused() {
    let lost = tree(r#"<Sequence><Despawn/> Sleep msec="300"/></Sequence>"#).unwrap_err();
    assert!(lost.to_string().contains("is its `<` missing"), "{lost}");
    let xml =
        r#"<root main_tree_to_Execute="A"><BehaviorTree ID="A"><Despawn/></BehaviorTree></root>"#;
    assert!(Behaviour::from_xml(xml).unwrap_err().to_string().contains("did you mean"));
}

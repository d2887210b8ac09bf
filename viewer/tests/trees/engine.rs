//! What the engine offers to editors.

use std::fs;

use throng::{Behaviour, Settings, Simulation};
use throng_viewer::tree_editor::TreeFile;

use crate::{sequence, tree, world};

#[test]
fn a_crowds_text_and_elements_outlast_a_save() {
    let text = tree(
        r#"<StateMachine><State name="a"><Stop/><Script code="n += 1"/></State></StateMachine>"#,
    );
    let (mut simulation, crowd, _) = world(Behaviour::from_xml(&text).unwrap());
    let saved = simulation.snapshot().unwrap().to_bytes().unwrap();
    for _ in 0..2 {
        assert!(
            simulation.behaviour(crowd).unwrap().unwrap().sources().eq([(None, text.as_str())])
        );
        let elements: Vec<_> =
            simulation.tree_nodes(crowd).unwrap().map(|node| node.element()).collect();
        assert_eq!(
            elements,
            [Some(0), Some(1), None, Some(2), Some(3)].map(|place| Some("Main").zip(place))
        );
        simulation.load_bytes(&saved).unwrap();
    }
}

#[test]
fn a_draft_is_checked_without_changing_a_file_or_the_simulation() {
    let folder = tempfile::tempdir().unwrap();
    let [main, part, new] =
        ["main.xml", "part.xml", "new.xml"].map(|name| folder.path().join(name));
    let caller =
        r#"<root><include path="part.xml"/><BehaviorTree ID="Top"><Main/></BehaviorTree></root>"#;
    fs::write(&main, caller).unwrap();
    fs::write(&part, tree(r#"<Script code="@n += 1"/>"#)).unwrap();
    assert_eq!(Behaviour::from_xml_at(caller, &new).unwrap().node_count(), 2);

    let running = Behaviour::load(&main).unwrap();
    let (mut simulation, crowd, _) = world(running.clone());
    let saved = |simulation: &Simulation| simulation.snapshot().unwrap().to_bytes().unwrap();
    let before = saved(&simulation);
    let sound = running
        .with_source(&part, &tree(r#"<Script code="mood := 'rather long words'"/>"#))
        .unwrap();
    simulation.check_behaviour(crowd, &sound).unwrap();
    let unfit = running.with_source(&part, &sequence(&["<Fly/>"])).unwrap();
    let error = simulation.check_behaviour(crowd, &unfit).unwrap_err();
    assert_eq!((error.file(), error.line()), (Some(part.as_path()), Some(4)));
    assert_eq!(running.with_source(&part, "<root>").unwrap_err().file(), Some(part.as_path()));
    assert!(
        running
            .with_source(&new, caller)
            .unwrap_err()
            .to_string()
            .contains("not read from this file")
    );
    assert!(before == saved(&simulation));
    assert_eq!(simulation.reload_behaviours().unwrap(), 0);
}

#[test]
fn only_the_full_palette_has_standard_nodes_and_more_attributes() {
    let (simulation, ..) = world(Behaviour::from_xml(&tree(r#"<Sleep msec="{n}"/>"#)).unwrap());
    let full = simulation.full_palette();
    TreeFile::parse(&full).unwrap();
    for part in [
        r#"<Control ID="IfThenElse" max_children="3" "#,
        r#"parts="Enter Exit Transition""#,
        r#"required="true""#,
        " help=",
    ] {
        assert!(full.contains(part) && !simulation.palette().contains(part), "{part}");
    }
}

#[test]
fn the_full_palette_has_help_for_every_built_in_node() {
    let full = Simulation::new(Settings::default().threads(1)).unwrap().full_palette();
    let models: Vec<_> = full.lines().filter(|line| line.contains(" ID=")).collect();
    for name in ["Sequence", "StateMachine", "Transition", "MoveTo"] {
        assert!(models.iter().any(|model| model.contains(&format!(r#" ID="{name}""#))), "{name}");
    }
    for model in models {
        let help = model.split_once(r#" help=""#).map_or("", |(_, help)| help);
        assert!(help.starts_with(char::is_uppercase), "{model}");
    }
}

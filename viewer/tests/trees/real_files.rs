//! Other people's trees. `THRONG_DATA` names a folder that has them in `trees/`.

use std::fs;
use std::path::{Path, PathBuf};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use throng::{Behaviour, Crowd, Settings, Simulation};
use throng_viewer::editing::{Document, Editor};
use throng_viewer::tree_editor::{Head, Spot, TreeEditor, TreeFile};

/// Returns the copies of the XML files.
fn copy(from: &Path, to: &Path) -> Vec<PathBuf> {
    if from.is_file() {
        fs::write(to, fs::read(from).unwrap()).unwrap();
        return Vec::from_iter(
            to.extension().is_some_and(|ending| ending == "xml").then(|| to.to_owned()),
        );
    }
    fs::create_dir_all(to).unwrap();
    let names = fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name());
    names.flat_map(|name| copy(&from.join(&name), &to.join(&name))).collect()
}

/// Each node of each tree as the engine compiles it, or its complaint without the line.
fn meaning(path: &Path) -> Vec<String> {
    let complaint =
        |error: throng::Error| vec![error.to_string().split_once(": ").unwrap().1.to_owned()];
    let nodes = |behaviour: throng::Result<Behaviour>| {
        let mut simulation = Simulation::new(Settings::default().threads(1))?;
        let crowd = simulation.add_crowd(Crowd::default().behaviour(behaviour?).stand_ins(true))?;
        let all = simulation.tree_nodes(crowd)?;
        Ok(all
            .map(|node| {
                format!(
                    "{} {} {:?}",
                    node.depth(),
                    node.node_type(),
                    Vec::from_iter(node.attributes())
                )
            })
            .collect())
    };
    let trees = |all: Behaviour| {
        all.trees().flat_map(|tree| nodes(all.with_main(tree)).unwrap_or_else(complaint)).collect()
    };
    Behaviour::load(path).map_or_else(complaint, trees)
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn every_file_survives_saving_and_an_edit() {
    let (data, folder) = (
        std::env::var_os("THRONG_DATA").expect("set THRONG_DATA to the folder that holds trees/"),
        tempfile::tempdir().unwrap(),
    );
    let (paths, mut compiled) = (copy(&Path::new(&data).join("trees"), folder.path()), 0);
    for path in &paths {
        let (bytes, before) = (fs::read(path).unwrap(), meaning(path));
        let mut simulation = Simulation::new(Settings::default().threads(1)).unwrap();
        let draw =
            |ui: &mut egui::Ui, editor: &mut TreeEditor| editor.ui(ui, &mut simulation, None);
        let mut window =
            Harness::new_ui_state(draw, TreeEditor::new(Document::open(path).unwrap(), None));
        assert!(
            window.query_by_label("Graph").is_some()
                || window.query_by_label_contains("has no tree").is_some(),
            "{path:?}"
        );
        let document = window.state_mut().document_mut();
        document.save().unwrap();
        assert!(fs::read(path).unwrap() == bytes, "{path:?}");

        let file = TreeFile::parse(document.text()).unwrap();
        let holder = file.nodes().find(|&node| {
            ["Sequence", "Fallback"].iter().any(|kind| file.elements()[node].tag.ends_with(kind))
        });
        let probe = Head::of_type("AddedProbe");
        let edited = match (holder, file.nodes().next()) {
            (Some(holder), _) => file.with_inserted(Spot::Into(holder), &probe.node()),
            (None, Some(top)) => file.with_wrapped(top, &probe),
            (None, None) => file.with_tree("AddedProbe"),
        };
        let edited = edited.unwrap();
        document.edit(edited.text().to_owned(), None);
        document.save().unwrap();
        for old in file.elements() {
            let pairs = |file: &TreeFile| {
                let attributes = &file.elements()[file.find(old.id).unwrap()].attributes;
                Vec::from_iter(
                    attributes.iter().map(|known| (known.name.clone(), known.value.clone())),
                )
            };
            assert_eq!(pairs(&file), pairs(&edited), "{path:?}");
        }
        let (added, after): (Vec<_>, Vec<_>) =
            meaning(path).into_iter().partition(|node| node.contains("AddedProbe"));
        if holder.is_some() {
            let saved = fs::read(path).unwrap();
            let lines = saved.split_inclusive(|&byte| byte == b'\n');
            let kept = lines.filter(|line| line.trim_ascii() != b"<AddedProbe/>");
            assert!(kept.collect::<Vec<_>>().concat() == bytes, "{path:?}");
            assert_eq!(after, before, "{path:?}");
        } else if file.nodes().next().is_some() {
            let without_depth = |nodes: &[String]| {
                Vec::from_iter(nodes.iter().map(|node| node.split_once(' ').unwrap().1.to_owned()))
            };
            assert_eq!(without_depth(&after), without_depth(&before), "{path:?}");
        } else {
            assert_eq!(after, ["0 Sequence []", "1 AlwaysSuccess []"], "{path:?}");
        }
        compiled += usize::from(!added.is_empty());
        document.undo();
        document.save().unwrap();
        assert!(fs::read(path).unwrap() == bytes, "{path:?}");
    }
    println!("{} files, of which the engine compiled {compiled} with the new node", paths.len());
    assert!(compiled > paths.len() / 2);
}

//! Maps that are edited in every way go through saves and recordings.

use throng::*;

use crate::cbor::{Value, field, pack, unpack};
use crate::common::editor::{Editor, Kind, seeds};
use crate::saves::blank;

fn cases() -> impl Iterator<Item = (String, Editor, Simulation)> {
    Kind::all().into_iter().flat_map(|kind| seeds(2).map(move |seed| (kind, seed))).map(
        |(kind, seed)| {
            let (mut editor, mut simulation) = Editor::new(kind, seed);
            simulation.add_influence(Influence::named("danger")).unwrap();
            let routings = [
                Routing::default().avoid("fire"),
                Routing::default().influence("danger", 3.0),
                Search::AStar.into(),
            ];
            routings.iter().for_each(|routing| editor.populate(&mut simulation, routing));
            (format!("{kind:?}, seed {seed}"), editor, simulation)
        },
    )
}

/// Makes edits, and returns the hash after each one's steps.
fn play(editor: &mut Editor, simulation: &mut Simulation, edits: usize) -> Vec<u64> {
    let mut agents = Vec::new();
    simulation.read_ids(&mut agents);
    let round = |_| {
        editor.edit(simulation, true);
        simulation.stamp("danger", editor.point(), 20.0).unwrap();
        simulation.move_to(*editor.random.choice(&agents).unwrap(), editor.point()).unwrap();
        (0..2).for_each(|_| _ = simulation.step().unwrap());
        simulation.state_hash()
    };
    (0..edits).map(round).collect()
}

#[test]
fn a_run_with_edits_goes_on_bit_for_bit_from_a_save_and_is_replayed() {
    for (name, mut editor, mut simulation) in cases() {
        simulation.start_recording();
        for edits in [3, 20, 20] {
            play(&mut editor, &mut simulation, edits);
            let (mut loaded, mut twin) = (blank(), editor.clone());
            loaded.load_bytes(&simulation.snapshot().unwrap().to_bytes().unwrap()).unwrap();
            assert!(
                loaded.was_loaded_exactly() && loaded.state_hash() == simulation.state_hash(),
                "{name}"
            );
            assert_eq!(
                play(&mut twin, &mut loaded, 10),
                play(&mut editor, &mut simulation, 10),
                "{name}"
            );
        }
        let recording =
            Recording::from_bytes(&simulation.finish_recording().unwrap().to_bytes().unwrap())
                .unwrap();
        assert!(blank().replay(&recording).unwrap().is_none(), "{name}");
    }
}

#[test]
fn the_durable_part_of_a_save_holds_an_edited_map_whole() {
    for (name, mut editor, mut simulation) in cases() {
        play(&mut editor, &mut simulation, 60);
        let (mut content, mut loaded) =
            (unpack(&simulation.snapshot().unwrap().to_bytes().unwrap()), blank());
        *field(&mut content, "resume") = Value::null();
        loaded.load_bytes(&pack(&content)).unwrap();
        let statuses = [&simulation, &loaded].map(|own| {
            let mut statuses = Vec::new();
            own.read_statuses(&mut statuses);
            statuses.iter().filter(|&&status| status == Status::Unloaded).count()
        });
        assert_eq!(statuses[0], statuses[1], "{name}");
        editor.assert_alike([simulation.map().unwrap(), loaded.map().unwrap()], 0.03, &name);
        play(&mut editor, &mut loaded, 20);
    }
}

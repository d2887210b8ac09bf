//! The deciders' examples, and whether searching and learning win fights.

use std::fs;

use throng::*;
use throng_scenes::quality::distance;
use throng_scenes::{Size, built_in};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/examples/deciders");

/// Steps, and fails if anything gives up or overflows.
fn run(simulation: &mut Simulation, steps: u64) {
    for _ in 0..steps {
        simulation.step().unwrap();
        let is_loss =
            |event: &&Event| matches!(event, Event::OverBudget { .. } | Event::Overflow { .. });
        assert_eq!(simulation.events().iter().find(is_loss), None);
    }
}

fn ids(simulation: &Simulation) -> Vec<AgentId> {
    let mut ids = Vec::new();
    simulation.read_ids(&mut ids);
    ids
}

fn play(name: &str) -> Simulation {
    let scene = Scene::load(format!("{EXAMPLES}/{name}.toml")).unwrap();
    let mut simulation = scene.start(scene.settings()).unwrap();
    run(&mut simulation, scene.steps().unwrap());
    simulation
}

#[test]
fn each_example_does_what_it_says() {
    for (name, key, least) in [
        ("machine", "warnings", 40.0),
        ("subsumption", "charges", 20.0),
        ("rules", "greeted", 10.0),
        ("rules", "followed", 1.0),
        ("htn", "huts", 30.0),
        ("goap", "meals", 120.0),
    ] {
        let simulation = play(name);
        let total: f32 =
            ids(&simulation).into_iter().filter_map(|id| simulation.number(id, key).ok()).sum();
        assert!(total >= least, "{name}: {total} {key}");
    }
    let simulation = play("command");
    let platoon =
        simulation.unit(simulation.units_of(ids(&simulation)[0]).unwrap().last().unwrap()).unwrap();
    assert!(
        platoon.strength == 17
            && distance(platoon.centre, [50.0, 10.0]) < 3.0
            && simulation.number(platoon.leader.unwrap(), "arrived") == Ok(3.0),
        "{platoon:?}"
    );
}

/// The seconds for which each side has had more soldiers within 8 m of a flag, summed over the flags of a battle of
/// 90 s in which one side's commander chooses at random.
fn battle(seed: u64, random_side: usize) -> [u32; 2] {
    let size = Size { agents: None, density: None };
    let mut simulation =
        built_in("battle").unwrap().start(size, seed, Settings::default().threads(1)).unwrap();
    for id in ids(&simulation) {
        if simulation.agent(id).unwrap().crowd.index() == random_side {
            simulation.set_value(id, "iterations", 0.0).unwrap();
        }
    }
    let (flags, mut held): (Vec<_>, _) = (
        simulation
            .objects()
            .map(|(flag, _)| simulation.object(flag).unwrap().slots[0].xy())
            .collect(),
        [0; 2],
    );
    for _ in 0..90 {
        run(&mut simulation, 30);
        let soldiers: Vec<_> =
            ids(&simulation).into_iter().map(|id| simulation.agent(id).unwrap()).collect();
        for &flag in &flags {
            let near = [0, 1].map(|side| {
                soldiers
                    .iter()
                    .filter(|soldier| {
                        soldier.crowd.index() == side && distance(soldier.position, flag) <= 8.0
                    })
                    .count()
            });
            (0..2).for_each(|side| held[side] += u32::from(near[side] > near[1 - side]));
        }
    }
    assert!(simulation.agent_count() < 500, "they hardly fought");
    held
}

#[test]
#[ignore = "it fights 40 battles"]
fn study_the_searching_commander_beats_a_random_one() {
    let results: Vec<_> = (1..=20)
        .flat_map(|seed| [0, 1].map(|random_side| (battle(seed, random_side), random_side)))
        .collect();
    let wins = results
        .iter()
        .filter(|(held, random_side)| held[1 - random_side] > held[*random_side])
        .count();
    println!("{wins} of 40: {results:?}");
    assert!(wins >= 32);
}

#[test]
#[ignore = "it trains a tree and fights 40 duels"]
fn the_learnt_tree_beats_the_one_that_it_started_from_on_other_seeds() {
    let trained = play("duel");
    let (folder, scene) = (
        tempfile::tempdir().unwrap(),
        fs::read_to_string(format!("{EXAMPLES}/duel.toml")).unwrap(),
    );
    fs::write(
        folder.path().join("duel.toml"),
        scene.replace("learning = true", "").replace("duel.xml", &format!("{EXAMPLES}/duel.xml")),
    )
    .unwrap();
    let (scene, xml) = (
        Scene::load(folder.path().join("duel.toml")).unwrap(),
        trained.learnt_tree(trained.learners().next().unwrap()).unwrap(),
    );
    let duel = |seed: u64, side: usize| {
        let (mut simulation, mut crowds) =
            (scene.start(scene.settings().seed(seed).threads(1)).unwrap(), Vec::new());
        run(&mut simulation, 1);
        simulation.read_crowds(&mut crowds);
        simulation.set_behaviour(crowds[side], Behaviour::from_xml(&xml).unwrap()).unwrap();
        run(&mut simulation, 600);
        simulation.read_crowds(&mut crowds);
        [side, 1 - side].map(|side| crowds.iter().filter(|crowd| crowd.index() == side).count())
    };
    let results: Vec<_> =
        (101..=120).flat_map(|seed| [0, 1].map(|side| duel(seed, side))).collect();
    let wins = results.iter().filter(|[learnt, first]| learnt > first).count();
    println!("{wins} of 40: {results:?}\n{xml}");
    assert!(wins >= 32);
}

//! Old saves against the texts that their release wrote, and against a scene that is built anew.

use std::fs;

use throng::*;

use super::host::Host;
use super::{
    MAPS, OTHERS, RECURRENT, SCENES, STAND_INS, THINKERS, folder, open, read, read_text, settings,
};
use crate::read_back::{ReadBack, assert_same_lines};

fn check_contents(names: &[&str]) {
    for name in names {
        for host in open(name) {
            assert_same_lines(&host.contents(), &read_text(name, "txt"), name);
        }
    }
}

#[test]
fn thinkers_read_back() {
    check_contents(&THINKERS);
}

#[test]
fn maps_read_back() {
    check_contents(&MAPS);
}

#[test]
fn other_features_read_back() {
    check_contents(&OTHERS);
}

#[test]
fn scenes_read_back() {
    check_contents(&SCENES);
}

#[test]
fn no_save_is_left_out() {
    let listed = [&THINKERS[..], &MAPS, &OTHERS, &SCENES, &[RECURRENT, STAND_INS]].concat();
    for entry in fs::read_dir(folder()).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        assert!(file.strip_suffix(".save").is_none_or(|name| listed.contains(&name)), "{file}");
    }
}

/// Timers, plans, messages and scripts cannot be read, but decide on which tick each thing happens.
fn check_steps(names: &[&str]) {
    for name in names {
        for mut host in open(name) {
            let steps = host.steps(60, |simulation, _| _ = simulation.step().unwrap());
            assert_same_lines(&steps, &read_text(name, "steps.txt"), name);
        }
    }
}

#[test]
fn thinkers_go_on_as_in_their_release() {
    check_steps(&THINKERS);
}

#[test]
fn a_recurrent_policy_keeps_its_memory_or_asks_for_tract() {
    // Another crate of the same build may have turned the engine's feature on.
    match Host::new(Settings::default()).simulation.load_bytes(&read(RECURRENT, "save")) {
        Ok(()) => {
            check_contents(&[RECURRENT]);
            check_steps(&[RECURRENT]);
        }
        Err(error) => {
            assert!(!cfg!(feature = "tract") && error.to_string().contains("tract"), "{error}")
        }
    }
}

/// Most settings cannot be read either. Whatever this version makes of them, it must make the same of the old save.
#[test]
fn settings_act_as_in_a_scene_that_is_built_anew() {
    for mut old in open("v1-settings") {
        let mut new = settings::scene().unwrap();
        for round in 0..12 {
            let [old, new] = [&mut old, &mut new].map(|host| {
                if round == 1 {
                    disturb(&mut host.simulation).unwrap();
                }
                (0..10).for_each(|_| _ = host.simulation.step().unwrap());
                ReadBack::of(&host.simulation).to_string()
            });
            assert_same_lines(&old, &new, &format!("round {round}"));
        }
    }
}

/// Brings out the settings that only a newcomer, a new scatter or a character that brakes has a use for.
fn disturb(simulation: &mut Simulation) -> Result<()> {
    let player = simulation.characters().min().unwrap();
    simulation.control(player, Controls::default())?;
    for crowd in simulation.crowds() {
        let one = Scatter::count(1).area([0.0, 0.0], [7.0, 22.0]);
        simulation.scatter(crowd, one.goal([13.0, 6.0]))?;
    }
    Ok(())
}

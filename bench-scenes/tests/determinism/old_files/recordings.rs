//! Old recordings play to their ends, and their calls take effect. Their hashes may differ from this version's.

use throng::*;

use super::calls::{self, STEPS_OF_CALLS};
use super::host::Host;
use super::{read, read_text};
use crate::read_back::{ReadBack, assert_same_lines};

/// The recording as it is, and as this version writes it again.
fn open(name: &str) -> [Recording; 2] {
    let old = Recording::from_bytes(&read(name, "recording")).unwrap();
    assert_eq!(old.version(), "0.1.0");
    [Recording::from_bytes(&old.to_bytes().unwrap()).unwrap(), old]
}

fn play(recording: &Recording) -> Simulation {
    let mut simulation = Host::new(Settings::default()).simulation;
    for index in 0..recording.step_count() {
        simulation.replay_step(recording, index).unwrap();
    }
    simulation
}

/// It holds every kind of call and of remote command, and after them a second save.
#[test]
fn calls_have_the_effects_that_they_had() {
    for recording in open("v1-calls") {
        let play = |simulation: &mut Simulation, index| {
            _ = simulation.replay_step(&recording, index).unwrap()
        };
        let steps = Host::load(&read("v1-calls", "save")).steps(recording.step_count(), play);
        assert_same_lines(&steps, &read_text("v1-calls", "steps.txt"), "v1-calls");
    }
}

/// What a call does to motion depends on the version, so this version makes the same calls to compare with.
#[test]
fn calls_act_as_if_they_were_made_now() {
    for recording in open("v1-calls") {
        let mut played = Host::new(Settings::default());
        let mut made = Host::load(&read("v1-calls", "save"));
        for index in 0..STEPS_OF_CALLS {
            played.simulation.replay_step(&recording, index).unwrap();
            calls::make(&mut made, index).unwrap();
            made.simulation.step().unwrap();
            assert_eq!(played.simulation.detail(), made.simulation.detail());
            let [played, made] =
                [&played, &made].map(|host| host.read_back(ReadBack::of).to_string());
            assert_same_lines(&played, &made, &format!("step {index}"));
        }
    }
}

/// Two agents are scattered upstairs, and one is teleported there from below.
#[test]
fn calls_keep_their_heights() {
    for recording in open("v1-level") {
        let simulation = play(&recording);
        for index in [2, 5, 6] {
            let state = simulation.agent(AgentId::from_bits(1 << 32 | index)).unwrap();
            assert!(state.height > 3.5, "{state:?}");
        }
    }
}

/// It is of the built-in scene, and has no calls.
#[test]
fn a_hunt_plays_to_its_end() {
    for recording in open("v1-hunt") {
        let simulation = play(&recording);
        assert_eq!((recording.step_count(), simulation.tick()), (60, 60));
        assert_eq!(simulation.crowds().count(), 2);
    }
}

//! Saves and recordings of released versions still open whole, and run on.
//!
//! The release that wrote `fixtures/NAME.save` also wrote `NAME.txt`, which is what it read back from that file, and for
//! some `NAME.steps.txt`, which is what happened next. None of these is ever renewed: a difference is a loss.

mod calls;
mod contents;
mod host;
mod recordings;
mod running_on;
mod settings;

use std::fs;
use std::path::PathBuf;

pub use host::Host;

/// Saves in which nothing that happens next depends on motion, so that each has a `.steps.txt`.
const THINKERS: [&str; 5] = [
    // Every control node in mid-run, a host's leaf, components, included, reloaded and unfinished trees, reused slots.
    "v1-trees",
    // State machines with history, subsumption, rules, and HTN and GOAP in mid-plan.
    "v1-deciders",
    // Queued and delayed messages for each kind of audience, a full inbox, and losses yet to be reported.
    "v1-messages",
    // Ranks, orders and reports, a squad that is gone, and a promotion yet to be reported.
    "v1-units",
    // Lua and visual scripts: values, timers, limits, a stopped handler, one not yet started, what a halt left behind.
    "v1-scripts",
];

/// Another such save, in which two nodes have the memories of a recurrent policy. It needs the feature `tract`.
const RECURRENT: &str = "v1-recurrent";

/// A save whose tree has nodes that its release lacked, and ran as stand-ins.
const STAND_INS: &str = "v1-stand-ins";

/// Saves of each kind of map, with paths, searches under way and flow fields. All who travel can arrive.
const MAPS: [&str; 9] = [
    // Every kind of search, one flow field in use and one half built.
    "v1-squares",
    // Cells with costs.
    "v1-hexagons",
    // With a link.
    "v1-triangles",
    // Any-angle searches, and many obstacles of which some were removed.
    "v1-polygons",
    // A drawn graph with costs and a one-way edge.
    "v1-waypoints",
    // A graph made from a grid's corners.
    "v1-corners",
    // A graph too large for flat tables.
    "v1-road",
    // Solids, an obstacle and boids.
    "v1-air",
    // A path found in a hurry, and a thousand requests of agents that are gone.
    "v1-rush",
];

const OTHERS: [&str; 15] = [
    // Where `v1-calls.recording` starts.
    "v1-calls",
    // Characters that stand, walk, run, jump, fall, press on a wall and are about to jump.
    "v1-characters",
    // Obstacles that were added, opened and removed, a timetable, a replaced map, and edits yet to be heeded.
    "v1-edits",
    // Each formation on the march, a follower behind a wall, and groups that are new, dismissed and disbanded.
    "v1-groups",
    // Right of way in a narrow passage, detours, a heap round one goal, and a vehicle that backs up.
    "v1-jam",
    // A Q-learning table, and policies that move a crowd, drive a leaf and choose a branch.
    "v1-learning",
    // Two floors, a climber on a ladder, a character in mid-leap, and zones with heights.
    "v1-level",
    // `v1-settings` some steps later.
    "v1-models",
    // Smart objects with users and a queue, one removed, and a claim to cover.
    "v1-objects",
    // A pile that has yet to be spread.
    "v1-pile",
    // Areas, and the routings of crowds and of single agents.
    "v1-routing",
    // Memories of each sense, and sounds and stamps that have yet to take effect.
    "v1-senses",
    // See `settings.rs`.
    "v1-settings",
    // Targets, a line half followed, a set velocity, a drive, panic, steering leaves and a level of detail.
    "v1-steering",
    // Exits, sources, start delays, gauges and potential fields.
    "v1-zones",
];

/// Built-in scenes and examples after 60 steps.
const SCENES: [&str; 16] = [
    "v1-battle",
    "v1-club",
    "v1-command",
    "v1-evacuation",
    "v1-fair",
    "v1-flight",
    "v1-goap",
    "v1-harbour",
    "v1-htn",
    "v1-hunt",
    "v1-machine",
    "v1-market",
    "v1-navigators",
    "v1-rules",
    "v1-shop",
    "v1-subsumption",
];

/// Simulations that between them use every feature, each with its name.
pub fn every_save() -> impl Iterator<Item = (&'static str, Host)> {
    let names = [&THINKERS[..], &MAPS, &OTHERS, &SCENES].concat().into_iter();
    names.map(|name| (name, Host::load(&read(name, "save"))))
}

fn folder() -> PathBuf {
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/determinism/fixtures").into()
}

fn read(name: &str, extension: &str) -> Vec<u8> {
    fs::read(folder().join(format!("{name}.{extension}"))).unwrap()
}

fn read_text(name: &str, extension: &str) -> String {
    String::from_utf8(read(name, extension)).unwrap()
}

/// The save as it loads, and as it loads once this version has saved it again.
fn open(name: &str) -> impl Iterator<Item = Host> {
    println!("{name}");
    let old = Host::load(&read(name, "save"));
    let again = old.simulation.snapshot().unwrap().to_bytes().unwrap();
    let second = move || {
        println!("{name}, saved again");
        Host::load(&again)
    };
    [old].into_iter().chain(std::iter::once_with(second))
}

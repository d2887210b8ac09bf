//! The user as a character.

use throng::{FaceKind, Movement};
use throng_scenes::Size;

use super::*;

/// Those of the triangles of its top and its four sides.
const BARRIER_CORNERS: usize = 30;

impl Window {
    fn player(&self) -> AgentId {
        self.simulation().characters().next().unwrap()
    }

    fn movement(&self) -> Movement {
        self.simulation().character(self.player()).unwrap().movement
    }

    fn position(&self) -> [f32; 2] {
        self.simulation().agent(self.player()).unwrap().position
    }

    /// The corners of all closed obstacles.
    fn barrier_corners(&self) -> Vec<[f32; 2]> {
        let mut faces = Vec::new();
        self.simulation().draw_features(&mut faces);
        faces.retain(|face| matches!(face.kind, FaceKind::Obstacle(id) if self.simulation().is_open(id) == Ok(false)));
        faces.iter().flat_map(|face| face.corners).map(|[x, y, _]| [x, y]).collect()
    }
}

#[test]
fn in_the_hunt_the_user_walks_runs_jumps_and_drops_barriers() {
    let size = Size { agents: Some(5), density: Some(0.002) };
    let mut window = Window::of(
        Request { scene: "hunt".into(), size, ..Request::default() },
        TempDir::new().unwrap(),
    );
    window.press("Play a character");
    assert_eq!(window.simulation().number(window.player(), "health"), Ok(100.0));
    let start = window.position();
    window.type_key(Modifiers::NONE, Key::B);
    let barrier = window.barrier_corners();
    assert!(!barrier.is_empty() && barrier.iter().all(|&corner| apart(corner, start) < 3.0));
    window.type_key(Modifiers::CTRL, Key::B);
    assert!(window.barrier_corners().is_empty());

    window.harness.key_down(Key::W);
    window.harness.run_steps(4);
    assert_eq!(window.movement(), Movement::Walk);
    window.harness.key_up(Key::W);
    window.harness.key_press(Key::W);
    window.harness.key_down(Key::W);
    window.harness.run_steps(2);
    assert_eq!(window.movement(), Movement::Run);
    window.harness.key_press(Key::Space);
    window.harness.step();
    assert_eq!(window.movement(), Movement::Jump);
    assert!(window.position()[0] > start[0] + 1.0 && window.position()[1] > start[1] + 1.0);

    window.type_key(Modifiers::NONE, Key::C);
    assert!(window.shows("first person"));
    window.type_key(Modifiers::NONE, Key::Escape);
    window.harness.run_steps(8);
    assert!(window.movement() == Movement::Idle && window.shows("No agent selected"));
}

#[test]
fn a_barrier_is_thrown_before_whom_the_aim_is_drawn_to() {
    let player = "[[crowd]]\nmodel = 'character'\nagents = 'player.csv'\nfacing = 183\n";
    let mut window = Window::on_yard(player, &[("player.csv", "x,y\n18,8\n")]);
    window.press("Play a character");
    window.harness.key_down(Key::Q);
    window.type_key(Modifiers::NONE, Key::B);
    let corners = window.barrier_corners();
    assert!(
        corners.len() == BARRIER_CORNERS
            && corners.iter().all(|corner| (5.5..6.6).contains(&corner[0])),
        "{corners:?}"
    );
}

#[test]
fn a_scene_brings_its_own_keys_and_cameras() {
    let own = "[[input]]\nname = 'on foot'\nactions = { ahead = 'I' }\n[[camera]]\nname = 'crane'\nkind = 'overhead'\n";
    let mut window = Window::on_yard(own, &[]);
    window.press("Play a character");
    assert!(window.shows("crane"));
    for (key, movement) in [(Key::W, Movement::Idle), (Key::I, Movement::Walk)] {
        window.harness.key_down(key);
        window.harness.run_steps(3);
        assert_eq!(window.movement(), movement);
    }
}

#[test]
fn a_character_that_is_left_goes_back_to_its_tree_and_its_barriers_are_remembered() {
    let player = "[[crowd]]\nmodel = 'character'\nagents = 'player.csv'\ntree = 'tree.xml'\n";
    let files = [("player.csv", "x,y\n18,8\n"), ("tree.xml", &tree("<MoveTo goal=\"28;8\"/>"))];
    let mut window = Window::on_yard(player, &files);
    window.press("Play a character");
    (0..8).for_each(|_| window.type_key(Modifiers::NONE, Key::B));
    let six = window.barrier_corners().len();
    assert!(six == 6 * BARRIER_CORNERS && window.movement() == Movement::Idle, "{six}");
    window.type_key(Modifiers::NONE, Key::Escape);
    window.harness.run_steps(10);
    assert!(window.position()[0] > 18.5 && window.movement() == Movement::Walk);

    window.press("Play a character");
    window.type_key(Modifiers::CTRL, Key::B);
    assert!(window.barrier_corners().is_empty());
    window.press("Restart");
    assert!(window.shows("Your character"));
}

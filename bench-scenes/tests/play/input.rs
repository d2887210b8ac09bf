//! Contexts, chords and sequences; aim assist; rumble.

use super::*;

fn input(contexts: impl IntoIterator<Item = Bindings>) -> Input {
    let mut input = Input::default();
    for bindings in contexts {
        let name = bindings.name().to_owned();
        input.add(bindings).and_then(|()| input.activate(&name)).unwrap();
    }
    input
}

/// Plays words such as `+W` (down), `-W` (up), `W` (both) and `.` (0.2 s), and lists the `actions` pressed.
fn play(input: &mut Input, words: &str, actions: &str) -> String {
    let mut pressed = Vec::new();
    for word in words.split(' ') {
        match word.split_at(1) {
            ("+", control) => input.set(control, 1.0),
            ("-", control) => input.set(control, 0.0),
            (".", _) => {}
            _ => [1.0, 0.0].into_iter().for_each(|value| input.set(word, value)),
        }
        pressed.extend(actions.split(' ').filter(|action| input.was_pressed(action)));
        input.end_frame(if word == "." { 0.2 } else { 0.01 });
    }
    pressed.join(" ")
}

#[test]
fn a_chord_takes_the_place_of_its_last_key() {
    let keys = Bindings::named("a")
        .bind("back", "S")
        .bind("save", "Ctrl+S")
        .bind("all", "ctrl + shift + s")
        .bind("duck", "Ctrl");
    for (words, expected) in [
        ("S", "back"),
        ("+Ctrl S S -Ctrl S", "duck save save back"),
        ("+Ctrl +S -Ctrl -S", "duck save"),
        ("+Shift +Ctrl S", "duck all"),
        ("+Ctrl . . . S", "duck save"),
    ] {
        assert_eq!(
            play(&mut input([keys.clone()]), words, "back save all duck"),
            expected,
            "{words}"
        );
    }
}

#[test]
fn a_sequence_needs_its_presses_in_order_and_in_time() {
    let keys = Bindings::named("a")
        .bind("walk", "W")
        .bind("dash", "W, W")
        .bind("blast", "Down, Right, A+B");
    for (words, expected) in [
        ("W . W", "walk walk dash"),
        ("W . . W", "walk walk"),
        ("W Mouse W", "walk walk dash"),
        ("W Down W", "walk walk"),
        ("Down Right +A B", "blast"),
        ("Down Down . Right +B A", "blast"),
        ("Right Down +A B", ""),
        ("Down . . Right +A B", ""),
        ("Down Right A B", ""),
    ] {
        assert_eq!(play(&mut input([keys.clone()]), words, "walk dash blast"), expected, "{words}");
    }
    let held = &mut input([keys]);
    play(held, "W +W . . .", "");
    assert!(held.is_down("dash") && held.is_down("walk"));
    held.release_all();
    assert!(held.was_released("dash") && !held.is_down("walk"));
}

#[test]
fn a_sequence_may_roll_through_a_chord_and_leaves_its_keys_to_other_contexts() {
    let moves = Bindings::named("a").bind("hook", "J, J+K").bind("fire", "Down, Down+Right, Right");
    for (words, expected) in [
        ("+J K", "hook"),
        ("J +J K", "hook"),
        ("+Down +Right -Down", "walk fire"),
        ("+Down +Right . . -Down", "walk"),
        ("+Right +Down -Down", "walk"),
        ("+Down -Down Right", "walk"),
    ] {
        let input = &mut input([Bindings::named("b").bind("walk", "Right"), moves.clone()]);
        assert_eq!(play(input, words, "hook fire walk"), expected, "{words}");
    }
}

#[test]
fn the_context_on_top_gets_a_control_first() {
    let foot = Bindings::named("foot").bind("jump", "Space").bind("walk", "W").bind("open", "Esc");
    let menu =
        Bindings::named("menu").bind("pick", "Space").bind("close", "Esc").bind("quit", "Ctrl+W");
    let (input, all) = (&mut input([foot, menu.clone()]), "jump walk open pick close quit");
    assert_eq!(play(input, "Space W +Ctrl W -Ctrl +Esc", all), "pick walk quit close");
    input.deactivate("menu").unwrap();
    // The key that closed the menu does not open it again.
    assert_eq!(play(input, ". Space -Esc Esc +W", all), "jump open walk");
    input.add(menu.exclusive(true)).and_then(|()| input.activate("menu")).unwrap();
    assert!(input.was_released("walk"));
    assert_eq!(play(input, "-W W Space", all), "pick");
    assert_refused(input.activate("fot"), "foot");
}

#[test]
fn keys_and_sticks_add_up_to_a_heading_from_a_scene_file() {
    let text = "[[input]]\nname = 'foot'\n[input.actions]\nright = { D = 1, A = -1, 'Stick X' = 1 }\nahead = ['W', 'Up']";
    let input = &mut input(scene(text).unwrap().bindings().cloned());
    input.set("stick x", 0.1);
    assert_eq!((input.value("right"), input.stick("right", "ahead")), (0.1, [0.0; 2]));
    input.set("stick x", f32::NAN);
    play(input, "+A +Up", "");
    let [x, y] = input.stick("right", "ahead");
    assert_near(-x, 0.5_f32.sqrt(), 1e-6);
    assert_near(y, 0.5_f32.sqrt(), 1e-6);
    assert_refused(
        scene(&text.replace("'Up'", "'Ctrl+'")),
        "scene.toml:5: the trigger `Ctrl+` of `ahead`",
    );
}

#[test]
fn aim_is_drawn_to_a_foe_in_sight_and_to_nobody_else() {
    let mut simulation = world(0.1, yards().into_iter().next());
    let agent = player(&mut simulation, [15.0, 20.0]);
    let [friends, foes] =
        [0, 1].map(|team| simulation.add_crowd(Crowd::default().team(team)).unwrap());
    simulation.spawn(friends, Agent::at([15.0, 23.0])).unwrap();
    let spots = [[16.0, 30.0], [23.0, 20.0], [15.0, 1.0]];
    let foes = simulation.spawn_batch(foes, spots.map(Agent::at)).unwrap();
    let assist = AimAssist::default().teams([1]).range(15.0);

    let aim = assist.aim(&simulation, agent, [0.0, 2.0]).unwrap();
    assert_eq!(aim.target, Some(foes[0]));
    assert!((0.05..0.1).contains(&aim.direction[0]) && aim.sensitivity < 0.7, "{aim:?}");
    // Behind the wall, out of range, and outside the cone.
    for pointing in [[1.0, 0.0], [0.0, -1.0], [-0.6, 0.8]] {
        let aim = assist.aim(&simulation, agent, pointing).unwrap();
        assert_eq!((aim.target, aim.direction, aim.sensitivity), (None, pointing, 1.0));
    }
    assert_refused(assist.strength(2.0).aim(&simulation, agent, [0.0, 1.0]), "strength");
}

#[test]
fn a_landing_rumbles_its_own_players_pad_and_fades() {
    let mut simulation = world(0.05, None);
    let [agent, other] = [0.0, 5.0].map(|x| player(&mut simulation, [x, 0.0]));
    simulation.control(agent, Controls::default().jump(true)).unwrap();
    let (mut own, mut others, mut levels) = (Rumble::default(), Rumble::default(), Vec::new());
    for _ in 0..30 {
        simulation.step().unwrap();
        own.feel(simulation.events(), agent);
        others.feel(simulation.events(), other);
        levels.push(own.update(0.05).heavy);
        assert_eq!(others.update(0.05), Motors::default());
    }
    assert!(
        levels[15] == 0.0 && levels[16] > 0.35 && levels[16..].is_sorted_by(|a, b| a >= b),
        "{levels:?}"
    );
    assert_eq!(levels[29], 0.0);
}

//! Selecting, ordering, obstacles, the view and the clock.

use throng::Status;

use super::*;

#[test]
fn a_click_inspects_an_agent_and_a_right_click_sends_it() {
    let mut window = Window::on_yard("", &[]);
    assert!(window.shows("No agent selected"));
    window.click([5.0, 8.0]);
    assert!(window.shows("Agent 1"));
    window.right_click([20.0, 8.0]);
    window.take_steps(100);
    assert!(apart(window.agent(1).position, [20.0, 8.0]) < 0.5 && window.shows("Arrived"));
    assert_eq!(window.agent(0).position, [5.0, 4.0]);
    window.click([25.0, 15.0]);
    assert!(window.shows("No agent selected"));
}

#[test]
fn a_box_selects_those_in_it_from_above_and_in_depth() {
    for view in ["From above", "3D"] {
        let mut window = Window::on_yard("", &[]);
        window.press(view);
        let middles =
            [8.0, 12.0].map(|y| window.harness.state().on_screen([5.0, y, 0.75]).unwrap());
        let rect = egui::Rect::from_points(&middles).expand(12.0);
        window.point(PointerButton::Primary, &[rect.min, rect.center(), rect.max]);
        assert!(window.shows("and 1 more"), "{view}");
        window.right_click([25.0, 10.0]);
        let goals = [0, 1, 2, 3]
            .map(|number| window.agent(number).goal.map(|goal| apart(goal, [25.0, 10.0]) < 0.01));
        assert_eq!(goals, [None, Some(true), Some(true), None]);
        window.press("Stop");
        assert_eq!(window.agent(2).status, Status::Idle);
    }
}

#[test]
fn a_wall_that_is_drawn_cuts_an_agent_off_until_it_is_opened_or_removed() {
    for undo in [Window::click, Window::right_click] {
        let mut window = Window::on_yard("", &[]);
        window.click([5.0, 8.0]);
        window.right_click([20.0, 8.0]);
        window.press("Obstacles");
        window.drag([14.0, -0.3], [15.0, 20.3]);
        window.take_steps(20);
        assert_eq!(window.agent(1).status, Status::Unreachable);
        undo(&mut window, [14.5, 3.0]);
        window.take_steps(100);
        assert_eq!(window.agent(1).status, Status::Arrived);
    }
}

#[test]
fn on_a_level_an_order_goes_to_the_floor_that_is_in_view() {
    let floor =
        |z: f32| format!("v 0 {z} 0\nv 30 {z} 0\nv 30 {z} -20\nv 0 {z} -20\nf -4 -3 -2 -1\n");
    let scene = YARD.replace("yard.wkt", "floors.obj");
    let files = [
        ("floors.obj", &(floor(0.0) + &floor(5.0))[..]),
        ("scene.toml", &scene),
        ("agents.csv", "x,y,z\n5,8,0\n"),
    ];
    let mut window = Window::on_yard("", &files);
    window.press("From above");
    window.click([5.0, 8.0]);
    window.right_click([10.0, 8.0]);
    window.take_steps(5);
    assert_eq!(window.agent(0).status, Status::Unreachable);

    let slider =
        window.harness.get_all_by_role(egui::accesskit::Role::Slider).last().unwrap().rect();
    window.point(PointerButton::Primary, &[slider.center()]);
    window.right_click([10.0, 8.0]);
    window.take_steps(40);
    assert_eq!(window.agent(0).status, Status::Arrived);
}

#[test]
fn the_wheel_zooms_about_the_pointer_and_a_right_drag_pans() {
    let mut window = Window::on_yard("", &[]);
    let (spot, span) = (window.at([20.0, 5.0]), window.at([30.0, 0.0]).x - window.at([0.0, 0.0]).x);
    window.harness.hover_at(spot);
    window.harness.event(Event::Zoom(2.0));
    window.harness.run_steps(2);
    assert!(window.at([20.0, 5.0]).distance(spot) < 0.1);
    assert!((window.at([30.0, 0.0]).x - window.at([0.0, 0.0]).x - 2.0 * span).abs() < 0.1);
    let shift = egui::vec2(-80.0, -50.0);
    window.point(PointerButton::Secondary, &[spot, spot + shift / 2.0, spot + shift]);
    assert!(window.at([20.0, 5.0]).distance(spot + shift) < 0.1);
    window.press("Fit");
    assert!(window.at([20.0, 5.0]).distance(spot) < 0.1);
}

#[test]
fn it_steps_runs_at_the_chosen_speed_and_pauses() {
    let mut window = Window::on_yard("", &[]);
    window.press("Step");
    window.type_key(Modifiers::NONE, Key::Period);
    assert_eq!(window.simulation().tick(), 2);
    assert!(window.shows("integrate"), "the plot names its stages");
    window.harness.get_by_value("1×").click();
    window.harness.run_steps(2);
    window.press("0.5×");
    window.press("Run");
    let first = window.simulation().tick();
    window.harness.run_steps(10);
    assert_eq!(window.simulation().tick() - first, 5);
    window.type_key(Modifiers::NONE, Key::Space);
    let last = window.simulation().tick();
    window.harness.run_steps(4);
    assert_eq!(window.simulation().tick(), last);
}

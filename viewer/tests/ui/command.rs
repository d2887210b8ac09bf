//! The command, and its real window.

use std::process::{Command, Output};

use super::*;

fn viewer(arguments: &str, folder: &TempDir) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng-viewer"));
    command.args(arguments.split(' ')).current_dir(folder.path()).output().unwrap()
}

#[test]
fn bad_arguments_are_named_before_any_window_opens() {
    for (arguments, cause) in [
        ("hnut", "did you mean `hunt`"),
        ("nowhere.toml", "nowhere.toml"),
        ("circle --screenshot shot.jpg", "must end in .png"),
        ("circle --screenshot no/shot.png", "no such folder"),
        ("circle --select 999", "no agent 999"),
        ("circle --edit notes.txt", "(.xml)"),
        ("flight --agents 9 --play", "needs ground"),
    ] {
        let output = viewer(arguments, &TempDir::new().unwrap());
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(cause), "{arguments}: {said}");
    }
}

/// The middles of the patches of pixels that are as red as the third crowd, which nothing else in the middle of the window is.
fn red_spots(file: &std::path::Path) -> Vec<[f32; 2]> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(file).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let mut spots: Vec<([f32; 2], f32)> = Vec::new();
    for (index, pixel) in (0..).zip(bytes.chunks(3)) {
        let at = [index % frame.width, index / frame.width].map(|part| part as f32);
        let is_inside = (0.15..0.75).contains(&(at[0] / frame.width as f32))
            && at[1] < 0.8 * frame.height as f32;
        if is_inside && pixel[0] > 120 && pixel[1].max(pixel[2]) < pixel[0] / 2 {
            match spots.iter_mut().find(|(middle, _)| apart(*middle, at) < 45.0) {
                Some((middle, count)) => {
                    *count += 1.0;
                    *middle = [0, 1].map(|axis| middle[axis] + (at[axis] - middle[axis]) / *count);
                }
                None => spots.push((at, 1.0)),
            }
        }
    }
    spots.into_iter().map(|(middle, _)| middle).collect()
}

#[test]
#[ignore = "needs a display, such as xvfb-run's"]
fn the_real_window_draws_agents_where_they_have_walked_to() {
    let red = "[[crowd]]\ncount = 1\n[[crowd]]\nagents = 'red.csv'\n";
    let window = Window::on_yard(
        red,
        &[("red.csv", "x,y,goal_x,goal_y\n15,10,10,15\n16,10,22,15\n17,9,22,6\n")],
    );
    for view in ["", " --3d --show map,paths,sight"] {
        let output =
            viewer(&format!("scene.toml --steps 100 --screenshot shot.png{view}"), &window.folder);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let spots = red_spots(&window.path("shot.png"));
        let [a, b, c] = spots[..] else { panic!("{spots:?}") };
        // The sides of a right triangle of 9, 12 and 15 m, from above.
        let mut sides = [apart(a, b), apart(b, c), apart(c, a)];
        sides.sort_by(f32::total_cmp);
        let is_true =
            (sides[0] / sides[2] - 0.6).abs() < 0.03 && (sides[1] / sides[2] - 0.8).abs() < 0.03;
        assert!(is_true || !view.is_empty(), "{sides:?}");
    }
}

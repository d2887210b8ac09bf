//! Draws the manual's plot of speed against density, simulated beside measured, as SVG on standard output.

use anyhow::Result;
use throng::Scene;
use throng_scenes::measured::{ONE_WAY, TWO_WAY};

/// The density and speed that each gauge of a scene reads.
fn simulate(name: &str) -> Result<Vec<(f64, f64)>> {
    let scene = Scene::load(format!(
        "{}/../docs/examples/pedestrians/{name}.toml",
        env!("CARGO_MANIFEST_DIR")
    ))?;
    let mut simulation = scene.start(scene.settings())?;
    for _ in 0..scene.steps().unwrap_or(0) {
        simulation.step()?;
    }
    Ok(simulation.readings().map(|reading| (reading.density, reading.speed)).collect())
}

fn pixel((density, speed): (f64, f64)) -> (f64, f64) {
    ((60.0 + density * 100.0).round(), (340.0 - speed * 200.0).round())
}

fn label((x, y): (f64, f64), anchor: &str, text: &str) {
    println!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>"#);
}

fn line(points: impl IntoIterator<Item = (f64, f64)>, colour: &str) {
    let points: Vec<_> = points.into_iter().map(pixel).map(|(x, y)| format!("{x},{y}")).collect();
    println!(r#"<polyline points="{}" fill="none" stroke="{colour}"/>"#, points.join(" "));
}

fn main() -> Result<()> {
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 390" font-family="sans-serif" font-size="13">"#
    );
    println!(r#"<rect width="700" height="390" fill="white"/>"#);
    for density in (0..=6).map(f64::from) {
        line([(density, 0.0), (density, 1.5)], "#ddd");
        label(pixel((density, -0.09)), "middle", &density.to_string());
    }
    for speed in (0..=6).map(|step| f64::from(step) * 0.25) {
        line([(0.0, speed), (6.0, speed)], "#ddd");
        label(pixel((-0.08, speed - 0.02)), "end", &format!("{speed:.2}"));
    }
    label(pixel((3.0, -0.19)), "middle", "people per m²");
    label(pixel((-0.4, 1.58)), "start", "speed, m/s");

    let weidmann =
        |density: f64| (density, 1.34 * (1.0 - (-1.913 * (1.0 / density - 1.0 / 5.4)).exp()));
    line((1..=54).map(|step| weidmann(f64::from(step) / 10.0)), "#888");
    let series = [
        ("measured, one way", "#222", "#222", ONE_WAY.to_vec()),
        ("simulated, one way", "#222", "none", simulate("corridors")?),
        ("measured, both ways", "#d22", "#d22", vec![TWO_WAY]),
        ("simulated, both ways", "#d22", "none", simulate("counterflow")?),
        ("simulated, RiMEA test 4", "#16d", "none", simulate("rimea-4")?),
    ];
    let key = |row: usize| (4.1, 1.42 - 0.1 * row as f64);
    for (row, (name, stroke, fill, points)) in series.iter().enumerate() {
        eprintln!("{name}: {points:.2?}");
        for (x, y) in points.iter().copied().chain([key(row)]).map(pixel) {
            println!(
                r#"<circle cx="{x}" cy="{y}" r="4" stroke="{stroke}" stroke-width="1.5" fill="{fill}"/>"#
            );
        }
        label(pixel((4.25, key(row).1 - 0.02)), "start", name);
    }
    let (density, speed) = key(series.len());
    line([(density - 0.08, speed), (density + 0.08, speed)], "#888");
    label(pixel((4.25, speed - 0.02)), "start", "Weidmann's formula");
    println!("</svg>");
    Ok(())
}

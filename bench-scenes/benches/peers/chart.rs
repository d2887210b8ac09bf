//! The chart of a tick's time against the number of agents.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::rvo2::Rvo2;
use crate::timed::{Timed, one_thread};

const COUNTS: [usize; 5] = [100, 1000, 10_000, 100_000, 1_000_000];
const TURNS: usize = 3;
const STEPS: usize = 10;
const LINES: [(&str, RGBColor); 3] = [
    ("RVO2, open", RGBColor(200, 70, 50)),
    ("Throng, city", RGBColor(40, 150, 90)),
    ("Throng, open", RGBColor(40, 90, 200)),
];

/// Measures the first steps of each scene at each size, and draws that.
pub fn draw(driver: &Path) -> Result<()> {
    println!("\nms per tick on one thread: {}", LINES.map(|line| line.0).join("; "));
    let mut times = Vec::new();
    for agents in COUNTS {
        let mut open = Timed::new("open", agents, None, one_thread())?;
        let mut city = Timed::new("city", agents, None, one_thread())?;
        let (mut peer, mut theirs) = (Rvo2::start(driver, &open.positions(), &open.goals()?)?, 0.0);
        for _ in 0..TURNS {
            theirs += peer.step(STEPS)?;
            city.step(STEPS)?;
            open.step(STEPS)?;
        }
        let row =
            [theirs, city.seconds, open.seconds].map(|all| all * 1e3 / (TURNS * STEPS) as f64);
        println!("{agents:>9} {row:>10.3?}");
        times.push(row);
    }

    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scaling.svg");
    let sheet = SVGBackend::new(&file, (640, 400)).into_drawing_area();
    sheet.fill(&WHITE)?;
    let mut chart = (ChartBuilder::on(&sheet).margin(10).margin_right(35))
        .x_label_area_size(45)
        .y_label_area_size(65)
        .build_cartesian_2d((100.0..1e6).log_scale(), (0.01..3000.0).log_scale())?;
    let plain = |value: &f64| format!("{}", *value as f32);
    (chart.configure_mesh().max_light_lines(0).label_style(("sans-serif", 15)))
        .x_desc("agents")
        .y_desc("ms per tick, one thread")
        .x_label_formatter(&plain)
        .y_label_formatter(&plain)
        .draw()?;
    for (line, (name, colour)) in LINES.into_iter().enumerate() {
        let points = COUNTS.iter().zip(&times).map(|(&agents, row)| (agents as f64, row[line]));
        let style = colour.filled().stroke_width(2);
        (chart.draw_series(LineSeries::new(points, style).point_size(3))?.label(name))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .draw()?;
    sheet.present()?;
    println!("drawn in {}", file.display());
    Ok(())
}

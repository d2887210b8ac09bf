//! Builds a driver on the system's Recast and Detour, and runs it in a child process.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use throng::{Bake, Level};

/// Builds the driver, and returns its path.
pub fn install() -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("recast");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("driver.cc"), include_str!("recast_driver.cc"))?;
    let output = Command::new("g++")
        .current_dir(&folder)
        .args(["-O3", "-march=native", "-I/usr/include/recastnavigation"])
        .args(["-o", "driver", "driver.cc", "-lRecast", "-lDetour"])
        .output()
        .context("cannot run g++, which Recast needs")?;
    ensure!(
        output.status.success(),
        "g++ failed; is librecast-dev installed?\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(folder.join("driver"))
}

/// Settings for both sides, in metres and degrees.
#[derive(Clone, Copy)]
pub struct Setup {
    pub cell_size: f32,
    pub cell_height: f32,
    pub radius: f32,
    pub height: f32,
    pub climb: f32,
    pub slope: f32,
}

impl Setup {
    /// Throng's defaults.
    pub const PEOPLE: Self = Self {
        cell_size: 0.125,
        cell_height: 0.05,
        radius: 0.25,
        height: 1.8,
        climb: 0.5,
        slope: 45.0,
    };
    /// RecastDemo's defaults.
    pub const DEMO: Self = Self {
        cell_size: 0.3,
        cell_height: 0.2,
        radius: 0.6,
        height: 2.0,
        climb: 0.9,
        slope: 45.0,
    };

    pub fn for_throng(self) -> Bake {
        Bake::default()
            .cell_size(self.cell_size)
            .cell_height(self.cell_height)
            .radius(self.radius)
            .height(self.height)
            .climb(self.climb)
            .slope(self.slope)
    }
}

/// What one bake took and gave.
pub struct Baked {
    pub seconds: f64,
    /// Seen from above, in m².
    pub area: f64,
    pub polygons: usize,
}

pub struct Recast {
    child: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Recast {
    pub fn start(driver: &Path, level: &Level, setup: Setup) -> Result<Self> {
        let mut child =
            Command::new(driver).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = BufWriter::new(child.stdin.take().context("no pipe to Recast")?);
        let output = BufReader::new(child.stdout.take().context("no pipe from Recast")?);
        let mut recast = Self { child, input, output };
        let Setup { cell_size, cell_height, radius, height, climb, slope } = setup;
        writeln!(recast.input, "{cell_size} {cell_height} {radius} {height} {climb} {slope}")?;
        writeln!(recast.input, "{}", level.triangles().len())?;
        recast.send(level.triangles().flatten())?;
        Ok(recast)
    }

    fn send(&mut self, mut points: impl Iterator<Item = [f32; 3]>) -> Result<()> {
        Ok(points.try_for_each(|[x, y, z]| writeln!(self.input, "{x} {y} {z}"))?)
    }

    fn answer(&mut self) -> Result<Vec<f64>> {
        self.input.flush()?;
        let mut answer = String::new();
        ensure!(self.output.read_line(&mut answer)? > 0, "Recast stopped");
        Ok(answer.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    }

    /// Bakes the level anew, as far as the Detour mesh.
    pub fn bake(&mut self) -> Result<Baked> {
        writeln!(self.input, "b")?;
        let [seconds, area, polygons] = self.answer()?[..] else { bail!("Recast's answer is odd") };
        Ok(Baked { seconds, area, polygons: polygons as usize })
    }

    /// After a bake, finds the path between each pair of points `repeats` times. Returns the
    /// seconds per query, and each length seen from above if the path is complete.
    pub fn query(
        &mut self,
        pairs: &[[[f32; 3]; 2]],
        repeats: usize,
    ) -> Result<(f64, Vec<Option<f64>>)> {
        ensure!(!pairs.is_empty() && repeats > 0, "there is no query to time");
        writeln!(self.input, "q {} {repeats}", pairs.len())?;
        self.send(pairs.iter().flatten().copied())?;
        let answer = self.answer()?;
        let (seconds, lengths) = answer.split_first().context("Recast's answer is empty")?;
        Ok((*seconds, lengths.iter().map(|&length| (length >= 0.0).then_some(length)).collect()))
    }
}

impl Drop for Recast {
    fn drop(&mut self) {
        // It has nothing to save, and may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

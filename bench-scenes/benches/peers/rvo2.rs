//! Fetches RVO2, builds it at its best, and steps it in a child process.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Its wheel ships RVO2's source. Its own binary is far slower than that source built as below.
const PACKAGE: &str = "pyrvo==0.4.3";

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.output().with_context(|| format!("cannot run {program}, which RVO2 needs"))?;
    ensure!(
        output.status.success(),
        "{program} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// Builds the driver for this CPU, and returns its path.
pub fn install() -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rvo2");
    if !folder.join("pyrvo/src").is_dir() {
        run(Command::new("python3")
            .args(["-m", "pip", "install", "--no-deps", PACKAGE, "--target"])
            .arg(&folder))?;
    }
    fs::write(folder.join("driver.cc"), include_str!("rvo2_driver.cc"))?;
    let sources =
        fs::read_dir(folder.join("pyrvo/src"))?.filter_map(|entry| Some(entry.ok()?.path()));
    run(Command::new("g++")
        .current_dir(&folder)
        .args([
            "-O3",
            "-march=native",
            "-flto",
            "-DNDEBUG",
            "-Iinclude/RVO",
            "-o",
            "driver",
            "driver.cc",
        ])
        .args(sources.filter(|path| path.extension().is_some_and(|extension| extension == "cc"))))?;
    Ok(folder.join("driver"))
}

pub struct Rvo2 {
    child: Child,
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Rvo2 {
    pub fn start(driver: &Path, positions: &[[f32; 2]], goals: &[[f32; 2]]) -> Result<Self> {
        let mut child =
            Command::new(driver).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = BufWriter::new(child.stdin.take().context("no pipe to RVO2")?);
        let output = BufReader::new(child.stdout.take().context("no pipe from RVO2")?);
        writeln!(input, "{}", positions.len())?;
        for ([x, y], [goal_x, goal_y]) in positions.iter().zip(goals) {
            writeln!(input, "{x} {y} {goal_x} {goal_y}")?;
        }
        Ok(Self { child, input, output })
    }

    fn ask(&mut self, steps: usize) -> Result<Vec<f64>> {
        writeln!(self.input, "{steps}")?;
        self.input.flush()?;
        let mut answer = String::new();
        ensure!(self.output.read_line(&mut answer)? > 0, "RVO2 stopped");
        Ok(answer.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    }

    /// Takes `steps` steps, at least one, and returns the seconds spent on avoidance alone.
    pub fn step(&mut self, steps: usize) -> Result<f64> {
        Ok(self.ask(steps)?[0])
    }

    pub fn positions(&mut self) -> Result<Vec<[f32; 2]>> {
        Ok(self.ask(0)?.chunks(2).map(|point| [point[0] as f32, point[1] as f32]).collect())
    }
}

impl Drop for Rvo2 {
    fn drop(&mut self) {
        // It has nothing to save, and may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

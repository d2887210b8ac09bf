//! `throng bake`: turns a 3D level into a navigation mesh.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use throng::{Bake, BakedLevel, Level, Up};

use crate::mesh_picture;
use crate::output::{Output, canonical_path};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// An .obj, .glb or .gltf file
    level: PathBuf,
    /// Metres per unit of the file
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    scale: f32,
    /// Which axis of the file points up, y or z [default: y]
    #[arg(long, value_name = "AXIS")]
    up: Option<Up>,
    /// Turn every face over, for a level whose floors face down
    #[arg(long)]
    flip: bool,
    /// Metres to keep from walls and ledges [default: 0.25]
    #[arg(long, value_name = "R")]
    radius: Option<f32>,
    /// Metres of headroom [default: 1.8]
    #[arg(long, value_name = "H")]
    height: Option<f32>,
    /// The highest step in metres [default: 0.5]
    #[arg(long, value_name = "H")]
    climb: Option<f32>,
    /// The steepest slope [default: 45]
    #[arg(long, value_name = "DEGREES")]
    slope: Option<f32>,
    /// The width of a voxel in metres [default: to suit the radius]
    #[arg(long, value_name = "W")]
    cell_size: Option<f32>,
    /// The height of a voxel in metres [default: 0.05]
    #[arg(long, value_name = "H")]
    cell_height: Option<f32>,
    /// Cells along a tile [default: 128]
    #[arg(long, value_name = "N")]
    tile_size: Option<u32>,
    /// The widest gap in metres to make a jump link across [default: none]
    #[arg(long, value_name = "W")]
    jump_reach: Option<f32>,
    /// The highest ledge in metres to make a jump link up to [default: none]
    #[arg(long, value_name = "H")]
    jump_height: Option<f32>,
    /// The highest ledge in metres to make a drop link from [default: the jump height]
    #[arg(long, value_name = "H")]
    drop_height: Option<f32>,
    /// Threads that share the tiles [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Save the mesh as a .navmesh file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Draw the mesh from above
    #[arg(long, value_name = "FILE.png")]
    image: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn settings(&self) -> Bake {
        let mut settings = Bake::default();
        settings = self.radius.into_iter().fold(settings, Bake::radius);
        settings = self.height.into_iter().fold(settings, Bake::height);
        settings = self.climb.into_iter().fold(settings, Bake::climb);
        settings = self.slope.into_iter().fold(settings, Bake::slope);
        settings = self.cell_size.into_iter().fold(settings, Bake::cell_size);
        settings = self.cell_height.into_iter().fold(settings, Bake::cell_height);
        settings = self.tile_size.into_iter().fold(settings, Bake::tile_size);
        settings = self.jump_reach.into_iter().fold(settings, Bake::jump_reach);
        settings = self.jump_height.into_iter().fold(settings, Bake::jump_height);
        settings = self.drop_height.into_iter().fold(settings, Bake::drop_height);
        self.threads.into_iter().fold(settings, Bake::threads)
    }

    fn check_outputs_differ(&self) -> Result<()> {
        let has_extension = |file: &Path, wanted: &str| {
            file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
        };
        let mut taken = vec![canonical_path(&self.level)];
        for file in [&self.out, &self.image].into_iter().flatten() {
            // A glTF level keeps its buffers in .bin files.
            let may_be_buffer = has_extension(file, "bin") && !has_extension(&self.level, "obj");
            ensure!(
                !(taken.contains(&canonical_path(file)) || may_be_buffer && file.exists()),
                "{} may be an input or output of this bake; give each output a file of its own",
                file.display()
            );
            taken.push(canonical_path(file));
        }
        Ok(())
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    arguments.check_outputs_differ()?;
    if arguments.out.as_ref().is_some_and(|file| {
        file.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("navmesh"))
    }) {
        crate::warn("scenes and `throng check` know a baked mesh by the ending .navmesh");
    }
    let level = match arguments.up {
        Some(up) => Level::load_with_up(&arguments.level, arguments.scale, up)?,
        None => Level::load(&arguments.level, arguments.scale)?,
    };
    let level = if arguments.flip { level.flipped() } else { level };
    let mut mesh_file = arguments.out.as_deref().map(Output::create).transpose()?;
    let mut image_file = arguments.image.as_deref().map(Output::create).transpose()?;

    let start = Instant::now();
    let baked = BakedLevel::bake(&level, &arguments.settings())
        .with_context(|| format!("cannot bake {}", arguments.level.display()))?;
    let bake_ms = start.elapsed().as_secs_f64() * 1e3;

    baked.warning(&level).into_iter().for_each(crate::warn);
    if let Some(file) = &mut mesh_file {
        file.write_all(&baked.to_bytes())?;
    }
    if let Some(file) = &mut image_file {
        mesh_picture::write_png(&baked, file)?;
    }
    Output::commit_all([mesh_file, image_file].into_iter().flatten())?;

    let (triangles, polygons, area) =
        (level.triangles().len(), baked.polygon_count(), baked.area());
    if arguments.json {
        let summary = json!({
            "triangles": triangles,
            "polygons": polygons,
            "area": area,
            "bake_ms": bake_ms,
        });
        writeln!(out, "{summary}")?;
    } else {
        let [low, high] = level.bounds();
        let [x, y, z] = [0, 1, 2].map(|axis| high[axis] - low[axis]);
        writeln!(out, "{triangles} triangles, {x:.1} by {y:.1} m and {z:.1} m high")?;
        writeln!(out, "{polygons} polygons with {area:.1} m² to walk on, in {bake_ms:.1} ms")?;
    }
    Ok(())
}

//! Draws the world with OpenGL. All agents are instances of one quad, in one call.

#![allow(unsafe_code, reason = "OpenGL is a foreign interface")]

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use bytemuck::Pod;
use eframe::egui_glow::{CallbackFn, ShaderVersion};
use eframe::glow::{self, HasContext};

use super::shapes::Figure;
use super::{Lens, Sketch};

/// All that one frame shows.
#[derive(Clone)]
pub(super) struct Picture {
    pub(super) lens: Lens,
    pub(super) ceiling: f32,
    /// What the scenery's heights are multiplied by.
    pub(super) wall_scale: f32,
    pub(super) scenery: Vec<Sketch>,
    pub(super) overlays: Vec<Sketch>,
    pub(super) figures: Arc<Vec<Figure>>,
}

/// A shader program and its vertex layout: so many floats for each attribute, and then a colour.
struct Pass {
    program: glow::Program,
    floats: &'static [i32],
    /// Whether each item is an instanced quad, rather than a vertex.
    is_instanced: bool,
}

/// A buffer, and what it holds a copy of.
struct Slot {
    buffer: glow::Buffer,
    content: Option<Arc<dyn Any + Send + Sync>>,
}

/// The programs and buffers in one window's context, which frees them when it ends.
pub struct Renderer {
    triangles: Pass,
    strokes: Pass,
    figures: Pass,
    attributes: glow::VertexArray,
    /// One buffer for each draw call of a frame, in order.
    slots: Mutex<Vec<Slot>>,
}

impl Pass {
    fn new(
        gl: &glow::Context,
        source: &str,
        floats: &'static [i32],
        is_instanced: bool,
    ) -> Result<Self> {
        let version = if ShaderVersion::get(gl).is_embedded() { "300 es" } else { "330 core" };
        let stages = [
            (glow::VERTEX_SHADER, "VERTEX\n#define PASSED out"),
            (glow::FRAGMENT_SHADER, "FRAGMENT\n#define PASSED in"),
        ];
        // SAFETY: the context is current, and each name that is used has just come from it.
        unsafe {
            let program = gl.create_program().map_err(|cause| anyhow!(cause))?;
            for (kind, stage) in stages {
                let (shader, common) = (
                    gl.create_shader(kind).map_err(|cause| anyhow!(cause))?,
                    include_str!("shaders/common.glsl"),
                );
                gl.shader_source(
                    shader,
                    &format!("#version {version}\n#define {stage}\n{common}{source}"),
                );
                gl.compile_shader(shader);
                ensure!(gl.get_shader_compile_status(shader), "{}", gl.get_shader_info_log(shader));
                gl.attach_shader(program, shader);
                gl.delete_shader(shader);
            }
            gl.link_program(program);
            ensure!(gl.get_program_link_status(program), "{}", gl.get_program_info_log(program));
            Ok(Self { program, floats, is_instanced })
        }
    }
}

/// The state of one frame's draw calls.
struct Frame<'a> {
    gl: &'a glow::Context,
    picture: &'a Picture,
    pixels_per_point: f32,
    slots: &'a mut Vec<Slot>,
    used: usize,
}

impl Frame<'_> {
    /// Draws `items` in one call. They are uploaded only if they differ from the last frame's.
    fn draw<T: Pod + Send + Sync>(&mut self, pass: &Pass, items: &Arc<Vec<T>>, is_scenery: bool) {
        let (gl, Picture { lens, ceiling, wall_scale, .. }) = (self.gl, self.picture);
        let (stride, count) = (4 * (pass.floats.iter().sum::<i32>() + 1), items.len() as i32);
        assert_eq!(stride as usize, size_of::<T>());
        // SAFETY: the context is current, and all names are its own. The attributes lie within one item, as just
        // checked, and the bound buffer holds `count` items.
        unsafe {
            if self.used == self.slots.len() {
                let Ok(buffer) = gl.create_buffer() else { return };
                self.slots.push(Slot { buffer, content: None });
            }
            let slot = &mut self.slots[self.used];
            self.used += 1;
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(slot.buffer));
            if !slot
                .content
                .as_ref()
                .is_some_and(|old| std::ptr::addr_eq(Arc::as_ptr(old), Arc::as_ptr(items)))
            {
                gl.buffer_data_u8_slice(
                    glow::ARRAY_BUFFER,
                    bytemuck::cast_slice(items),
                    glow::DYNAMIC_DRAW,
                );
                slot.content = Some(items.clone());
            }
            gl.use_program(Some(pass.program));
            let uniform = |name| gl.get_uniform_location(pass.program, name);
            gl.uniform_matrix_4_f32_slice(
                uniform("turn").as_ref(),
                false,
                &lens.turn.to_cols_array(),
            );
            gl.uniform_matrix_4_f32_slice(
                uniform("projection").as_ref(),
                false,
                &lens.projection.to_cols_array(),
            );
            gl.uniform_3_f32_slice(uniform("eye").as_ref(), &lens.eye.to_array());
            gl.uniform_2_f32(
                uniform("half_size").as_ref(),
                lens.rect.width() / 2.0,
                lens.rect.height() / 2.0,
            );
            for (name, value) in [
                ("pixel", 1.0 / self.pixels_per_point),
                ("ceiling", *ceiling),
                ("z_scale", if is_scenery { *wall_scale } else { 1.0 }),
                ("is_scenery", is_scenery.into()),
            ] {
                gl.uniform_1_f32(uniform(name).as_ref(), value);
            }
            let mut offset = 0;
            let attributes = pass
                .floats
                .iter()
                .map(|&size| (size, glow::FLOAT))
                .chain([(4, glow::UNSIGNED_BYTE)]);
            for (index, (size, kind)) in (0..).zip(attributes) {
                gl.enable_vertex_attrib_array(index);
                gl.vertex_attrib_pointer_f32(
                    index,
                    size,
                    kind,
                    kind != glow::FLOAT,
                    stride,
                    offset,
                );
                gl.vertex_attrib_divisor(index, pass.is_instanced.into());
                offset += 4 * size;
            }
            match pass.is_instanced {
                true => gl.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, count),
                false => gl.draw_arrays(glow::TRIANGLES, 0, count),
            }
            (0..=pass.floats.len() as u32).for_each(|index| gl.disable_vertex_attrib_array(index));
        }
    }

    fn write_depth(&self, writes: bool) {
        // SAFETY: the context is current.
        unsafe { self.gl.depth_mask(writes) }
    }
}

impl Renderer {
    /// Compiles the shaders in the window's context.
    pub fn new(gl: &glow::Context) -> Result<Self> {
        Ok(Self {
            triangles: Pass::new(gl, include_str!("shaders/triangles.glsl"), &[3], false)?,
            strokes: Pass::new(gl, include_str!("shaders/strokes.glsl"), &[3, 3, 1], true)?,
            figures: Pass::new(gl, include_str!("shaders/figures.glsl"), &[4, 4], true)?,
            // SAFETY: the context is current.
            attributes: unsafe { gl.create_vertex_array() }.map_err(|cause| anyhow!(cause))?,
            slots: Mutex::default(),
        })
    }

    pub(super) fn callback(self: &Arc<Self>, picture: Picture) -> egui::PaintCallback {
        let (renderer, rect) = (Arc::clone(self), picture.lens.rect);
        let draw = CallbackFn::new(move |info, painter| {
            renderer.draw(painter.gl(), &picture, info.pixels_per_point)
        });
        egui::PaintCallback { rect, callback: Arc::new(draw) }
    }

    fn draw(&self, gl: &glow::Context, picture: &Picture, pixels_per_point: f32) {
        // SAFETY: egui calls this with the context current in which the renderer was made, and sets up its own
        // state again afterwards.
        unsafe {
            gl.bind_vertex_array(Some(self.attributes));
            gl.enable(glow::DEPTH_TEST);
            gl.depth_func(glow::LEQUAL);
            gl.depth_mask(true);
            gl.clear(glow::DEPTH_BUFFER_BIT);
        }
        let slots = &mut self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let mut frame = Frame { gl, picture, pixels_per_point, slots, used: 0 };
        picture
            .scenery
            .iter()
            .for_each(|sketch| frame.draw(&self.triangles, &sketch.corners, true));
        frame.write_depth(false);
        picture
            .overlays
            .iter()
            .for_each(|sketch| frame.draw(&self.triangles, &sketch.corners, false));
        picture.scenery.iter().for_each(|sketch| frame.draw(&self.strokes, &sketch.strokes, true));
        picture
            .overlays
            .iter()
            .for_each(|sketch| frame.draw(&self.strokes, &sketch.strokes, false));
        // From above the crowd is flat, and the soft edges of tiny discs must not hide one another.
        frame.write_depth(picture.lens.is_3d);
        frame.draw(&self.figures, &picture.figures, false);
    }
}

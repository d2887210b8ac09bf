//! The triangles of a glTF 2 scene.
//!
//! The `gltf` crate only parses the JSON here: its validation and its readers panic on indices
//! and lengths that are out of range.

use std::array;
use std::path::{Path, PathBuf};

use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::{Invalid, Valid};
use gltf::json::{Index, Node, Root, Value, deserialize};

use super::gltf_buffers::{Buffers, file_of, item, split_chunks};
use crate::core::read_binary;
use crate::{Error, ErrorKind, Result};

/// Extensions without which the triangles cannot be read, and what exporters call them.
const REFUSED_EXTENSIONS: [(&str, &str); 3] = [
    ("KHR_draco_mesh_compression", "Draco compression"),
    ("EXT_meshopt_compression", "meshopt compression"),
    ("KHR_meshopt_compression", "meshopt compression"),
];
/// Refused even where the file marks it optional, because ignoring it would leave out all copies of
/// a mesh but one.
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// Parts of a file that are dropped before parsing. They affect no triangle, and extensions give
/// them forms that the `gltf` crate refuses.
const UNUSED_PARTS: [&str; 7] =
    ["animations", "cameras", "images", "materials", "samplers", "skins", "textures"];

/// Calls `add` with each triangle of the default scene, in the file's own axes and units.
pub(super) fn read(
    bytes: &[u8],
    file: &Path,
    add: &mut impl FnMut([[f64; 3]; 3]) -> Result<()>,
) -> Result<()> {
    let (json, binary_chunk) = split_chunks(bytes)?;
    let root = parse_shapes(json)
        .map_err(|cause| Error::format(format!("this is not a valid glTF 2 file: {cause}")))?;
    check_extensions(&root)?;
    let mut buffers = Buffers::new(&root, file, binary_chunk);
    let mut is_placed = vec![false; root.nodes.len()];
    let mut waiting: Vec<_> = root_nodes(&root)?.into_iter().map(|top| (top, IDENTITY)).collect();
    while let Some((index, parent)) = waiting.pop() {
        let node = item("node", &root.nodes, index)?;
        if std::mem::replace(&mut is_placed[index.value()], true) {
            return Err(Error::format(format!("node {index} is in the scene more than once")));
        }
        let transform = parent.after(&Transform::of(node));
        waiting.extend(node.children.iter().flatten().map(|&child| (child, transform)));
        let Some(mesh) = node.mesh else { continue };
        let order = if transform.mirrors() { [0, 2, 1] } else { [0, 1, 2] };
        for primitive in &item("mesh", &root.meshes, mesh)?.primitives {
            let triangles = read_primitive(primitive, &mut buffers)
                .map_err(|error| error.about(format_args!("mesh {mesh}")))?;
            for triangle in triangles {
                add(order.map(|corner| transform.apply(triangle[corner], 1.0)))?;
            }
        }
    }
    Ok(())
}

/// The files in which a glTF file keeps its buffers. A file of any other kind has none.
pub(crate) fn buffer_files(file: &Path) -> Vec<PathBuf> {
    let ending = file.extension().unwrap_or_default().to_ascii_lowercase();
    if ending != "gltf" && ending != "glb" {
        return Vec::new();
    }
    let root = read_binary(file, |bytes| Ok(parse_shapes(split_chunks(bytes)?.0).ok()));
    let folder = file.parent().unwrap_or(Path::new(""));
    let buffers = root.ok().flatten().into_iter().flat_map(|root| root.buffers);
    buffers.filter_map(|buffer| file_of(&buffer.uri?, folder)).collect()
}

/// Parses all but [`UNUSED_PARTS`].
fn parse_shapes(json: &[u8]) -> Result<Root, gltf::json::Error> {
    let mut root: Value = deserialize::from_slice(json)?;
    if let Some(parts) = root.as_object_mut() {
        parts.retain(|name, _| !UNUSED_PARTS.contains(&name.as_str()));
    }
    // An empty scene has no list of nodes, but the `gltf` crate insists on one.
    let scenes = root.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten();
    for scene in scenes.filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    floats_to_integers(&mut root);
    deserialize::from_value(root).map_err(|cause| {
        // Only parsing the text itself gives the line of the fault.
        let is_same =
            |placed: &gltf::json::Error| placed.to_string().starts_with(&cause.to_string());
        Root::from_slice(json).err().filter(is_same).unwrap_or(cause)
    })
}

/// Turns `2.0` into `2`, as some exporters write counts and indices. The parser bounds the depth.
fn floats_to_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(floats_to_integers),
        Value::Object(members) => members.values_mut().for_each(floats_to_integers),
        _ => {
            if let Some(number) =
                value.as_f64().filter(|&number| number == f64::from(number as u32))
            {
                *value = Value::from(number as u32);
            }
        }
    }
}

fn check_extensions(root: &Root) -> Result<()> {
    let has = |names: &[String], wanted: &str| names.iter().any(|name| name == wanted);
    let required = REFUSED_EXTENSIONS.iter().find(|(name, _)| has(&root.extensions_required, name));
    let instancing = has(&root.extensions_used, INSTANCING).then_some((INSTANCING, "instancing"));
    let Some((name, feature)) = required.copied().or(instancing) else { return Ok(()) };
    let message = format!("the file uses {feature} ({name}); export it without");
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// The root nodes of the default scene, or else of the first scene, or else all nodes without a
/// parent.
fn root_nodes(root: &Root) -> Result<Vec<Index<Node>>> {
    if root.scene.is_some() || !root.scenes.is_empty() {
        return Ok(item("scene", &root.scenes, root.scene.unwrap_or(Index::new(0)))?.nodes.clone());
    }
    let children: rustc_hash::FxHashSet<_> =
        root.nodes.iter().flat_map(|node| node.children.iter().flatten()).collect();
    let all = (0..root.nodes.len() as u32).map(Index::new);
    Ok(all.filter(|node| !children.contains(node)).collect())
}

/// The triangles of a primitive, before its node places them. Points and lines have none.
fn read_primitive(primitive: &Primitive, buffers: &mut Buffers<'_>) -> Result<Vec<[[f64; 3]; 3]>> {
    let positions = primitive.attributes.get(&Valid(Semantic::Positions));
    let (mode, positions) = match (primitive.mode, positions) {
        (Invalid, _) => return Err(Error::format("a primitive has an unknown mode")),
        (
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)),
            Some(&positions),
        ) => (mode, buffers.numbers(positions, Type::Vec3)?),
        _ => return Ok(Vec::new()),
    };
    let mut corners = positions.as_chunks::<3>().0.to_vec();
    if let Some(indices) = primitive.indices {
        let corner = |index: f64| {
            corners.get(index as usize).copied().filter(|_| index >= 0.0).ok_or_else(|| {
                let count = corners.len();
                Error::format(format!("vertex {index} is named, but there are {count}"))
            })
        };
        let indices = buffers.numbers(indices, Type::Scalar)?;
        corners = indices.into_iter().map(corner).collect::<Result<_>>()?;
    }
    let triangle = |at: usize| match mode {
        Mode::TriangleStrip => [at, at + 1 + at % 2, at + 2 - at % 2],
        Mode::TriangleFan => [0, at + 1, at + 2],
        _ => [at, at + 1, at + 2],
    };
    let step = if mode == Mode::Triangles { 3 } else { 1 };
    let starts = (0..corners.len().saturating_sub(2)).step_by(step);
    Ok(starts.map(|at| triangle(at).map(|corner| corners[corner])).collect())
}

/// An affine transform, as columns: the three axes and the translation.
#[derive(Clone, Copy)]
struct Transform([[f64; 3]; 4]);

const IDENTITY: Transform =
    Transform([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]);

impl Transform {
    fn of(node: &Node) -> Self {
        if let Some(matrix) = node.matrix {
            return Self(array::from_fn(|to| array::from_fn(|row| matrix[to * 4 + row].into())));
        }
        let [x, y, z, w] = node.rotation.unwrap_or_default().0.map(f64::from);
        // Files round their quaternions, which would otherwise stretch the mesh.
        let two = 2.0 / (x * x + y * y + z * z + w * w);
        let turned = [
            [1.0 - two * (y * y + z * z), two * (x * y + z * w), two * (x * z - y * w)],
            [two * (x * y - z * w), 1.0 - two * (x * x + z * z), two * (y * z + x * w)],
            [two * (x * z + y * w), two * (y * z - x * w), 1.0 - two * (x * x + y * y)],
        ];
        let scale = node.scale.unwrap_or([1.0; 3]).map(f64::from);
        let axis = |axis: usize| turned[axis].map(|part| part * scale[axis]);
        Self([axis(0), axis(1), axis(2), node.translation.unwrap_or_default().map(f64::from)])
    }

    /// Transforms a vector. `shift` is 1 for a point and 0 for a direction.
    fn apply(&self, [x, y, z]: [f64; 3], shift: f64) -> [f64; 3] {
        let [a, b, c, origin] = self.0;
        array::from_fn(|row| a[row] * x + b[row] * y + c[row] * z + origin[row] * shift)
    }

    fn after(&self, first: &Self) -> Self {
        Self(array::from_fn(|to| self.apply(first.0[to], f64::from(to == 3))))
    }

    fn mirrors(&self) -> bool {
        let [a, b, c, _] = self.0;
        let term = |[i, j, k]: [usize; 3]| a[i] * (b[j] * c[k] - b[k] * c[j]);
        term([0, 1, 2]) + term([1, 2, 0]) + term([2, 0, 1]) < 0.0
    }
}

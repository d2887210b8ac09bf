//! The triangles of a glTF 2 scene.

use std::path::{Path, PathBuf};

use throng_io::excerpt;
use throng_systems::math::{DAffine3, DMat4, DQuat, DVec3};

use super::gltf_buffers::{Buffers, file_of, item, split_chunks};
use super::gltf_json::{Node, Primitive, Root, Whole};
use super::triangles::Part;
use crate::core::read_binary;
use crate::{Error, ErrorKind, Result};

/// The beginnings of the names of the extensions that a file may require: those that are read, and those that affect no triangle.
const KNOWN_EXTENSIONS: [&str; 9] = [
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_animation_",
];
/// Refused even where the file marks it optional, because ignoring it would leave out all copies of
/// a mesh but one.
const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// The modes of a primitive. Those before these are points and lines.
const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// Calls `add` with each primitive of the default scene, in the file's own axes and units.
pub(super) fn read(
    bytes: &[u8],
    file: &Path,
    add: &mut impl FnMut(Part) -> Result<()>,
) -> Result<()> {
    let (json, binary_chunk) = split_chunks(bytes)?;
    let root: Root = serde_json::from_slice(json)
        .map_err(|cause| Error::format(format!("this is not a valid glTF 2 file: {cause}")))?;
    check_extensions(&root)?;
    let mut buffers = Buffers::new(&root, file, binary_chunk);
    let mut is_placed = vec![false; root.nodes.len()];
    let mut waiting: Vec<_> =
        root_nodes(&root)?.into_iter().map(|top| (top, DAffine3::IDENTITY)).collect();
    while let Some((index, parent)) = waiting.pop() {
        let node = item("node", &root.nodes, index)?;
        if std::mem::replace(&mut is_placed[index.0], true) {
            return Err(Error::format(format!("node {} is in the scene more than once", index.0)));
        }
        if node.extensions.visibility.as_ref().is_some_and(|own| own.visible == Some(false)) {
            continue;
        }
        let transform = parent * local_transform(node);
        waiting.extend(node.children.iter().map(|&child| (child, transform)));
        let Some(mesh) = node.mesh else { continue };
        // A skinned mesh is placed by its joints, and is taken in the pose in which it was bound to them.
        let transform = if node.skin.is_some() { DAffine3::IDENTITY } else { transform };
        let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        for primitive in &item("mesh", &root.meshes, mesh)?.primitives {
            let mut triangles = read_primitive(primitive, &mut buffers)
                .map_err(|error| error.about(format_args!("mesh {}", mesh.0)))?;
            for triangle in &mut triangles {
                *triangle = order.map(|corner| transform.transform_point3(triangle[corner]));
            }
            let material = primitive.material.and_then(|index| root.materials.get(index.0));
            add(Part { triangles, is_double_sided: material.is_some_and(|own| own.double_sided) })?;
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
    let root =
        read_binary(file, |bytes| Ok(serde_json::from_slice::<Root>(split_chunks(bytes)?.0).ok()));
    let folder = file.parent().unwrap_or(Path::new(""));
    let buffers = root.ok().flatten().into_iter().flat_map(|root| root.buffers);
    buffers.filter_map(|buffer| file_of(&buffer.uri?, folder)).collect()
}

fn check_extensions(root: &Root) -> Result<()> {
    let is_known = |name: &str| {
        KNOWN_EXTENSIONS.iter().any(|known| name.starts_with(known))
            || cfg!(feature = "meshopt") && name.ends_with("_meshopt_compression")
    };
    let instancing = root.extensions_used.iter().find(|name| *name == INSTANCING);
    let Some(name) = root.extensions_required.iter().find(|name| !is_known(name)).or(instancing)
    else {
        return Ok(());
    };
    let (feature, or_else) = match name.as_str() {
        "KHR_draco_mesh_compression" => ("Draco compression", ""),
        INSTANCING => ("instancing", ""),
        _ if name.ends_with("_meshopt_compression") => {
            ("meshopt compression", ", or build with the feature `meshopt`")
        }
        _ => ("an unknown extension", ""),
    };
    let message =
        format!("the file uses {feature} ({}); export it without{or_else}", excerpt(name));
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// The root nodes of the default scene, or else of the first scene, or else all nodes without a
/// parent.
fn root_nodes(root: &Root) -> Result<Vec<Whole>> {
    if root.scene.is_some() || !root.scenes.is_empty() {
        return Ok(item("scene", &root.scenes, root.scene.unwrap_or_default())?.nodes.clone());
    }
    let children: rustc_hash::FxHashSet<usize> =
        root.nodes.iter().flat_map(|node| &node.children).map(|child| child.0).collect();
    Ok((0..root.nodes.len()).filter(|node| !children.contains(node)).map(Whole).collect())
}

/// The triangles of a primitive, before its node places them. Points and lines have none.
fn read_primitive(primitive: &Primitive, buffers: &mut Buffers<'_>) -> Result<Vec<[DVec3; 3]>> {
    let mode = primitive.mode.map_or(TRIANGLES, |mode| mode.0);
    let positions = match (mode, primitive.attributes.positions) {
        (..TRIANGLES, _) | (_, None) => return Ok(Vec::new()),
        (TRIANGLES..=FAN, Some(positions)) => buffers.numbers(positions, 3)?,
        _ => return Err(Error::format("a primitive has an unknown mode")),
    };
    let mut corners: Vec<DVec3> = positions.chunks(3).map(DVec3::from_slice).collect();
    if let Some(indices) = primitive.indices {
        let corner = |index: f64| {
            corners.get(index as usize).copied().filter(|_| index >= 0.0).ok_or_else(|| {
                Error::format(format!("vertex {index} is named, but there are {}", corners.len()))
            })
        };
        corners = buffers.numbers(indices, 1)?.into_iter().map(corner).collect::<Result<_>>()?;
    }
    let triangle = |at: usize| match mode {
        STRIP => [at, at + 1 + at % 2, at + 2 - at % 2],
        FAN => [0, at + 1, at + 2],
        _ => [at, at + 1, at + 2],
    };
    let starts =
        (0..corners.len().saturating_sub(2)).step_by(if mode == TRIANGLES { 3 } else { 1 });
    Ok(starts.map(|at| triangle(at).map(|corner| corners[corner])).collect())
}

fn local_transform(node: &Node) -> DAffine3 {
    if let Some(matrix) = &node.matrix {
        return DAffine3::from_mat4(DMat4::from_cols_array(matrix));
    }
    // Files round their quaternions, which would otherwise stretch the mesh.
    let rotation =
        node.rotation.map_or(DQuat::IDENTITY, |parts| DQuat::from_array(parts).normalize());
    DAffine3::from_scale_rotation_translation(
        node.scale.map_or(DVec3::ONE, DVec3::from),
        rotation,
        node.translation.into(),
    )
}

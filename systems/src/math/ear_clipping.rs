//! Cutting a face with any number of sides into triangles.

use super::DVec2;

/// The most corners of a concave face. Ear clipping takes up to cubic time.
pub const MAX_CONCAVE_CORNERS: usize = 2000;

/// The triangles of a face of three or more corners, as indices into them, wound as the face is. `None` if
/// it is concave and has more than [`MAX_CONCAVE_CORNERS`].
pub fn triangulate(corners: &[[f64; 3]]) -> Option<Vec<[usize; 3]>> {
    let flat = flatten(corners);
    let turn = |[a, b, c]: [usize; 3]| (flat[b] - flat[a]).perp_dot(flat[c] - flat[a]);
    let around = |ring: &[usize], at: usize| [0, 1, 2].map(|step| ring[(at + step) % ring.len()]);
    let mut ring: Vec<usize> = (0..corners.len()).collect();
    let mut triangles = Vec::new();
    // A fan covers the face exactly if none of its triangles is flipped.
    if fan(&ring).any(|triangle| turn(triangle) < 0.0) {
        if ring.len() > MAX_CONCAVE_CORNERS {
            return None;
        }
        let (mut at, mut misses) = (0, 0);
        // A face that crosses itself runs out of ears, and what is left becomes a fan.
        while ring.len() > 3 && misses < ring.len() {
            let ear @ [a, b, c] = around(&ring, at);
            let is_inside = |&other: &usize| {
                ear.iter().all(|&corner| flat[corner] != flat[other])
                    && [[a, b, other], [b, c, other], [c, a, other]]
                        .into_iter()
                        .all(|side| turn(side) >= 0.0)
            };
            if turn(ear) == 0.0 || turn(ear) > 0.0 && !ring.iter().any(is_inside) {
                triangles.push(ear);
                ring.remove((at + 1) % ring.len());
                misses = 0;
            } else {
                misses += 1;
            }
            at = (at + 1) % ring.len();
        }
    }
    triangles.extend(fan(&ring));
    Some(triangles)
}

fn fan(ring: &[usize]) -> impl Iterator<Item = [usize; 3]> {
    ring[1..].windows(2).map(|pair| [ring[0], pair[0], pair[1]])
}

/// The face seen along the axis on which it looks largest, from its counter-clockwise side.
fn flatten(corners: &[[f64; 3]]) -> Vec<DVec2> {
    let view = |corner: &[f64; 3], axes: [usize; 2]| {
        DVec2::from(axes.map(|axis| corner[axis] - corners[0][axis]))
    };
    let area = |axes: [usize; 2]| -> f64 {
        corners.windows(2).map(|pair| view(&pair[0], axes).perp_dot(view(&pair[1], axes))).sum()
    };
    let views = [[0, 1], [1, 0], [0, 2], [2, 0], [1, 2], [2, 1]].map(|axes| (area(axes), axes));
    let (_, axes) = views.into_iter().fold(views[0], |a, b| if b.0 > a.0 { b } else { a });
    corners.iter().map(|corner| view(corner, axes)).collect()
}

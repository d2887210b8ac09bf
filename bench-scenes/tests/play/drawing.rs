//! The faces and fields that a renderer is given.

use super::*;

/// Seen from above, which leaves out upright faces.
fn area(faces: &[Face], is_counted: impl Fn(FaceKind) -> bool) -> f32 {
    let corners = faces.iter().filter(|face| is_counted(face.kind)).map(|face| face.corners);
    corners
        .map(|[a, b, c]| ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0)
        .sum()
}

#[test]
fn faces_cover_the_ground_its_areas_and_its_features_once() {
    for map in yards() {
        let map =
            map.with_area(Area::named("mud").cost(3.0), Outline::rectangle([2.0, 2.0], [6.0, 5.0]));
        let (mut simulation, faces) = (world(0.1, map.ok()), &mut Vec::new());
        let corner = Outline::polygon([
            [30.0, 2.0],
            [34.0, 2.0],
            [34.0, 3.0],
            [31.0, 3.0],
            [31.0, 6.0],
            [30.0, 6.0],
        ]);
        let obstacle = simulation.add_obstacle(Obstacle::new(corner)).unwrap();
        simulation.draw_ground(faces);
        simulation.draw_features(faces);
        assert_near(
            area(faces, |kind| matches!(kind, FaceKind::Ground { cost: 1.0, .. })),
            1600.0 - 20.0 - 12.0,
            0.01,
        );
        assert_near(
            area(faces, |kind| matches!(kind, FaceKind::Ground { cost: 3.0, .. })),
            12.0,
            0.01,
        );
        assert_near(area(faces, |kind| kind == FaceKind::Obstacle(obstacle)), 7.0, 0.01);
    }
}

#[test]
fn a_tower_in_the_air_is_a_few_boxes() {
    let tower = Outline::rectangle([3.5, 5.0], [14.0, 12.5]).heights(0.0, 11.5);
    let map = Map::from_airspace(Airspace::between([0.0; 3], [20.0; 3]).solid(tower));
    let faces = &mut Vec::new();
    world(0.1, map.ok()).draw_ground(faces);
    assert!(faces.len() <= 200, "{} faces", faces.len());
    faces.retain(|face| face.corners.iter().all(|corner| corner[2] == 11.5));
    assert_near(area(faces, |kind| kind == FaceKind::Wall), 10.5 * 7.5, 0.01);
}

#[test]
fn following_the_flow_leads_round_a_wall_to_the_goal() {
    let ([grid, mesh], goal) = (yards(), [30.5, 20.5]);
    let mud = |map: Map| {
        map.with_area(Area::named("mud").cost(2.0), Outline::rectangle([2.0, 2.0], [6.0, 5.0]))
            .unwrap()
    };
    for (map, model) in [
        (mud(grid.clone()), Model::Orca),
        (mud(mesh), Model::Orca),
        (grid, PotentialField::default().into()),
    ] {
        let mut simulation = world(0.1, Some(map.clone()));
        let crowd = simulation.add_crowd(Crowd::default().model(model)).unwrap();
        let agents =
            simulation.scatter(crowd, Scatter::count(60).area([1.0, 10.0], [9.0, 30.0])).unwrap();
        assert_eq!(simulation.flow(agents[0], [15.0, 20.0]), Ok(None));
        simulation.move_to_batch(agents.iter().map(|&agent| (agent, goal))).unwrap();
        (0..10).for_each(|_| _ = simulation.step().unwrap());
        let mut place = [15.2, 21.3];
        for _ in 0..400 {
            let Some(way) = simulation.flow(agents[0], place).unwrap() else { break };
            place = [place[0] + 0.1 * way[0], place[1] + 0.1 * way[1]];
        }
        assert!((place[0] - goal[0]).hypot(place[1] - goal[1]) < 1.5, "{map:?}: {place:?}");
    }
}

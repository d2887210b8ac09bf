//! Where each kind of camera is, and how the manager gets from one to the next.

use fastrand::Rng;

use super::common::slab;
use super::*;

const FRAME: f32 = 1.0 / 60.0;

fn apart(a: [f32; 3], b: [f32; 3]) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f32>().sqrt()
}

fn settled(
    cameras: &mut CameraManager,
    feet: [f32; 3],
    speed: f32,
    map: Option<&Map>,
) -> Viewpoint {
    cameras.update(FRAME, feet, [speed, 0.0, 0.0], map).unwrap();
    cameras.update(20.0, feet, [speed, 0.0, 0.0], map).unwrap()
}

#[test]
fn each_kind_is_where_geometry_puts_it() {
    let text = "[[camera]]\nkind = 'first person'\n[[camera]]\nkind = 'follow'\ndistance = 4\n[[camera]]\nkind = 'overhead'\n\
        [[camera]]\nname = 'rail'\nkind = 'track'\npoints = [[0, 0, 5.6], [9, 0, 5.6], [9, 9, 5.6]]";
    let expected = [
        ("first person", [2.0, 3.0, 1.6], [0.0, 1.0, 0.0]),
        ("follow", [2.0, -1.0, 1.6], [0.0, 1.0, 0.0]),
        ("overhead", [2.0, 3.0, 26.6], [0.0, 0.0, -1.0]),
        ("rail", [2.0, 0.0, 5.6], [0.0, 0.6, -0.8]),
    ];
    let read = scene(text).unwrap();
    assert_eq!(read.cameras().count(), 4);
    for ((name, camera), (its_name, position, forward)) in read.cameras().zip(expected) {
        let mut cameras = CameraManager::new(camera.clone()).unwrap();
        cameras.turn(90.0, 0.0);
        let view = settled(&mut cameras, [2.0, 3.0, 0.0], 0.0, None);
        assert!(
            name == its_name
                && apart(view.position, position) + apart(view.forward, forward) < 1e-4,
            "{view:?}"
        );
        assert_near(cameras.heading([1.0, 0.0])[0], 1.0, 1e-6);
    }
    assert_refused(scene("[[camera]]\nkind = 'track'\npoints = [[1, 2]]"), "needs a height");
    assert_refused(scene("[[camera]]\nkind = 'folow'"), "follow");
    assert_refused(CameraManager::new(Camera::follow().widen(150.0, 1.0)), "field_of_view");
}

#[test]
fn the_arm_never_reaches_into_or_past_a_wall() {
    let sky = Airspace::between([0.0; 3], [40.0, 40.0, 20.0])
        .solid(Outline::rectangle([20.0, 10.0], [21.0, 30.0]));
    let floors = [[0.0, 0.0, 20.0, 40.0], [21.0, 0.0, 40.0, 40.0], [20.0, 0.0, 21.0, 10.0]]
        .map(|sides| slab(sides, [0.0; 2]));
    for map in yards().into_iter().chain([Map::from_airspace(sky).unwrap(), level(floors.concat())])
    {
        let (mut cameras, mut random) =
            (CameraManager::new(Camera::follow()).unwrap(), Rng::with_seed(1));
        let mut lengths = Vec::new();
        for _ in 0..400 {
            let feet = [16.0 + 3.4 * random.f32(), 16.0 + 8.0 * random.f32(), 0.1];
            cameras.turn(360.0 * random.f32(), 80.0 * random.f32() - 40.0);
            let eye = cameras.update(random.f32(), feet, [0.0; 3], Some(&map)).unwrap().position;
            assert!(eye[0] < 19.9 && eye[2] > 0.1, "{map:?}: {eye:?}");
            lengths.push(apart(eye, [feet[0], feet[1], 1.7]));
        }
        assert!(
            lengths.iter().any(|&length| length < 1.0)
                && lengths.iter().any(|&length| length > 4.5)
        );
    }
}

#[test]
fn the_arm_passes_over_a_low_obstacle_only() {
    for (map, (top, reach)) in
        yards().into_iter().flat_map(|map| [(map.clone(), (1.2, 5.0)), (map, (3.0, 0.85))])
    {
        let mut simulation = world(0.1, Some(map));
        simulation
            .add_obstacle(Obstacle::new(
                Outline::rectangle([8.5, 5.0], [9.0, 15.0]).heights(0.0, top),
            ))
            .unwrap();
        let mut cameras = CameraManager::new(Camera::follow()).unwrap();
        assert_near(
            10.0 - settled(&mut cameras, [10.0, 10.0, 0.0], 0.0, simulation.map()).position[0],
            reach,
            0.05,
        );
    }
}

#[test]
fn on_a_track_the_stick_goes_by_the_view() {
    let mut cameras = CameraManager::new(Camera::track([[0.0, 9.0, 5.0]])).unwrap();
    settled(&mut cameras, [0.0; 3], 0.0, None);
    assert_near(cameras.heading([0.0, 1.0])[1], -1.0, 1e-5);
}

#[test]
fn the_arm_stays_under_a_ceiling_and_comes_back_slowly() {
    let map = level(
        [slab([0.0, 0.0, 40.0, 20.0], [0.0; 2]), slab([0.0, 0.0, 15.0, 20.0], [2.6; 2])].concat(),
    );
    let mut cameras = CameraManager::new(Camera::follow().lag(0.0)).unwrap();
    cameras.turn(0.0, -45.0);
    assert!(settled(&mut cameras, [10.0, 10.0, 0.0], 0.0, Some(&map)).position[2] < 2.6);
    assert!(
        cameras.update(FRAME, [30.0, 10.0, 0.0], [0.0; 3], Some(&map)).unwrap().position[2] < 2.8
    );
    assert_near(
        settled(&mut cameras, [30.0, 10.0, 0.0], 0.0, Some(&map)).position[2],
        1.6 + 12.5_f32.sqrt(),
        1e-3,
    );
}

#[test]
fn blends_have_no_jumps_even_when_they_are_cut_short() {
    let mut cameras = CameraManager::new(Camera::first_person()).unwrap();
    let kinds = [
        Camera::overhead(),
        Camera::track([[9.0, 9.0, 3.0]]),
        Camera::follow().field_of_view(90.0),
    ];
    let mut last = settled(&mut cameras, [0.0; 3], 0.0, None);
    for frame in 0..200 {
        if let Some(camera) = kinds.get(frame / 25).filter(|_| frame % 25 == 0) {
            cameras.blend_to(camera.clone(), 1.0).unwrap();
        }
        let view = cameras.update(FRAME, [0.0; 3], [0.0; 3], None).unwrap();
        assert!(
            apart(view.position, last.position) < 0.7 && apart(view.up, last.up) < 0.1,
            "{frame}"
        );
        last = view;
    }
    assert_eq!((last.position, last.field_of_view), ([-5.0, 0.0, 1.6], 90.0));
}

#[test]
fn the_view_widens_with_speed_and_a_shake_dies_down() {
    let mut cameras = CameraManager::new(Camera::first_person().widen(20.0, 4.0)).unwrap();
    for (speed, degrees) in [(2.0, 70.0), (9.0, 80.0), (0.0, 60.0)] {
        assert_near(settled(&mut cameras, [0.0; 3], speed, None).field_of_view, degrees, 1e-3);
    }
    cameras.shake(1.0);
    let views: Vec<_> =
        (0..60).map(|_| cameras.update(FRAME, [0.0; 3], [0.0; 3], None).unwrap()).collect();
    let swing = |views: &[Viewpoint]| {
        views.iter().map(|view| apart(view.forward, [1.0, 0.0, 0.0])).fold(0.0, f32::max)
    };
    assert!((0.03..0.1).contains(&swing(&views)) && swing(&views[50..]) == 0.0);
    assert!(views.iter().all(|view| view.position == [0.0, 0.0, 1.6]));
}

//! A fragment of a scene adds to a living simulation what the scene or the API would, whole or not at all.

use std::fs;

use throng::*;

const MAP: &str = "walkable = 'POLYGON ((0 0, 40 0, 40 20, 0 20, 0 0))'";
const CONTENT: &str = r#"
ranks = ["squad", "platoon"]
detail = { observing_agents = [1] }
obstacle = [{ box = [[20, 0], [21, 8]], name = "gate", toggle_at = [1] }]
edit = [{ at = 0.5, area = { name = "mud", cost = 3, box = [[10, 0], [12, 9]] } }]
influence = [{ name = "danger" }]
exit = [{ box = [[38, 0], [40, 20]] }]
gauge = [{ box = [[5, 0], [30, 20]] }]
message_type = [{ name = "alarm" }]
message = [{ type = "alarm", after = 1 }]
object = [{ kind = "bench", slots = [3, 3] }]
[[crowd]]
count = 8
area = [[1, 1], [9, 19]]
exits = "all"
units = [2, 2]
sight = { range = 8 }
[[crowd]]
count = 3
follow = { agent = 0 }
[[crowd]]
count = 5
goal = [30, 10]
source = { rate = 4 }
"#;

fn yard() -> Simulation {
    let (map, _) = Map::from_toml(MAP, None).unwrap();
    Simulation::new(Settings::default().threads(1).map(map)).unwrap()
}

fn hash_after_walking(simulation: &mut Simulation) -> u64 {
    (0..45).for_each(|_| _ = simulation.step().unwrap());
    simulation.state_hash()
}

#[test]
fn a_fragment_adds_what_a_scene_does() {
    let scene = Scene::from_toml_at(&format!("{CONTENT}[map]\n{MAP}"), "scene.toml").unwrap();
    let mut simulation = yard();
    let added = simulation.add_toml(CONTENT, None).unwrap();
    assert_eq!((added.crowds.len(), added.agents.len(), added.sources.len()), (3, 11, 1));
    assert_eq!(added.obstacles, [simulation.obstacle_named("gate").unwrap()]);
    assert_eq!(simulation.objects().collect::<Vec<_>>(), [(added.objects[0], "bench")]);
    assert_eq!(simulation.unit(added.units[1]).unwrap().strength, 4);
    let mut whole = scene.start(scene.settings()).unwrap();
    assert_eq!(hash_after_walking(&mut simulation), hash_after_walking(&mut whole));
}

#[test]
fn a_fragment_and_its_parts_do_what_the_api_does() {
    let (area, link) = ("name='mud'\ncost=3\nbox=[[9,0],[12,9]]", "from=[2,2]\nto=[30,2]");
    let mut by_api = yard();
    let mud = Outline::rectangle([9.0, 0.0], [12.0, 9.0]);
    let areas = vec![by_api.add_area(Area::named("mud").cost(3.0), mud).unwrap()];
    let links = vec![by_api.add_link(Link::between([2.0, 2.0], [30.0, 2.0])).unwrap()];
    let crowd = by_api.add_crowd(Crowd::default().radius(0.3)).unwrap();
    by_api.scatter(crowd, Scatter::count(9).goal([35.0, 3.0]).speeds(2.0, 2.0)).unwrap();

    let mut by_text = yard();
    let text = format!("[[area]]\n{area}\n[[link]]\n{link}\n[[crowd]]\nradius = 0.3");
    let added = by_text.add_toml(&text, None).unwrap();
    assert_eq!((added.areas, added.links, added.agents), (areas, links, vec![]));
    let scatter = Scatter::from_toml("count = 9\ngoal = [35, 3]\nspeed = 2").unwrap();
    by_text.scatter(added.crowds[0], scatter).unwrap();
    assert_eq!(hash_after_walking(&mut by_text), hash_after_walking(&mut by_api));
}

#[test]
fn a_fault_anywhere_changes_nothing_and_names_its_line() {
    let mut simulation = yard();
    simulation.add_toml("[[crowd]]\ncount = 5\ngoal = [30, 5]", None).unwrap();
    let before = hash_after_walking(&mut simulation);
    let late = format!("{CONTENT}[[crowd]]\ncount = 2\nfollow = {{ agent = 99 }}");
    for (text, line, cause) in [
        (late.as_str(), late.lines().count(), "99"),
        ("\ndt = 0.1", 2, "dt"),
        ("[[crowd]]\ngoal = [1, 1]", 1, "count"),
        ("[[crowd]]\ncount = 900\narea = [[0, 0], [2, 2]]", 1, "900"),
        ("[[link]]\nfrom = [1, 1]\nto = [90, 90]", 1, "90"),
        ("[[edit]]\nat = 1\nload = [0, 0]", 1, "file"),
    ] {
        let error = simulation.add_toml(text, None).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((error.line(), error.file()), (Some(line), None), "{error}");
        assert_eq!(simulation.state_hash(), before);
    }
}

#[test]
fn files_are_read_only_from_a_folder_that_is_given() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("two.csv");
    fs::write(&file, "x,y,age\n1,1,30\n2,2,40\n").unwrap();
    let mut simulation = yard();
    let refused = simulation.add_toml(&format!("[[crowd]]\nagents = '{}'", file.display()), None);
    assert!(refused.unwrap_err().to_string().contains("names a file"));
    let added = simulation.add_toml("[[crowd]]\nagents = 'two.csv'", Some(folder.path())).unwrap();
    assert_eq!((added.agents.len(), added.warnings.len()), (2, 1));
}

#[test]
fn later_fragments_number_their_exits_on_and_are_recorded() {
    let mut simulation = yard();
    simulation.start_recording();
    for _ in 0..2 {
        let text = "exit = { box = [[38, 0], [40, 20]] }\ncrowd = { count = 4, exits = 'all' }";
        simulation.add_toml(text, None).unwrap();
        hash_after_walking(&mut simulation);
    }
    assert_eq!(simulation.exits().map(|(_, name)| name).collect::<Vec<_>>(), ["0", "1"]);
    let (recording, mut other) = (simulation.finish_recording().unwrap(), yard());
    assert_eq!(other.replay(&recording).unwrap(), None);
    assert_eq!(other.state_hash(), simulation.state_hash());
}

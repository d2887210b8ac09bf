//! A table of agents loses no row and no column in silence, and a row of totals never becomes an agent unnoticed.

use std::fs;

use throng::*;

const TREE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="A"><Sequence _skipIf="fear > 9 || mood == 'calm'">
    <MoveTo goal="{home}"/></Sequence></BehaviorTree></root>"#;
const MINDS: &str = "tree = 'a.xml'\nblackboard = { fear = 0.5, mood = 'calm', home = [3, 4] }\n";

/// Starts a crowd from `table`, with further `keys`. Returns the scene's warnings too.
fn start(table: &str, keys: &str) -> Result<(Simulation, Vec<String>)> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.csv"), table).unwrap();
    fs::write(folder.path().join("a.xml"), TREE).unwrap();
    let text = format!("[[crowd]]\nagents = 'a.csv'\n{keys}");
    let scene = Scene::from_toml_at(&text, folder.path().join("scene.toml"))?;
    let warnings = scene.warnings().map(Error::to_string).collect();
    Ok((scene.start(scene.settings().threads(1))?, warnings))
}

/// Asserts that `table` gives so many agents, and one warning with these words or else none.
fn assert_reads(table: &str, count: usize, warning: Option<&str>) {
    let (simulation, warnings) = start(table, "").unwrap();
    assert_eq!(simulation.agent_count(), count, "{table}");
    assert_eq!(warnings.len(), usize::from(warning.is_some()), "{table}: {warnings:?}");
    assert!(warning.is_none_or(|words| warnings[0].contains(words)), "{table}: {warnings:?}");
}

fn assert_refused(table: &str, keys: &str, words: &str) {
    let error = start(table, keys).unwrap_err().to_string();
    assert!(error.contains(words), "{table}: {error}");
}

#[test]
fn a_row_of_totals_is_refused_in_any_language() {
    const ROWS: &str = "name;x;y\nAl;1;2\nBo;4;2,5\nCy;7;1\n";
    for (table, line) in [
        // By its label alone.
        ("name,x,y\nAl,1,1\nSumme,9,9\n".to_owned(), 3),
        ("name,x,y\nИтого:,9,9\nAl,1,1\n".into(), 2),
        // By its numbers alone: no list has the word.
        (format!("{ROWS}Jumla;12;5,5\n"), 5),
        (format!("{ROWS}Σ (3);12;5,5\nKeskiarvo;4;1,8\n"), 5),
        (format!("{ROWS}Jumla;12;5,5\nDi;2;2\n"), 5),
        (ROWS.replace("Al", "Jumla;12;5,5\nAl"), 2),
        ("x,y,who\n1,2,p1\n4,2,p2\n7,1,p3\n12,5,Jumla\n".into(), 5),
        // By both.
        (format!("{ROWS}Mittelwert;4;1,8\n"), 5),
    ] {
        assert_refused(&table, "", &format!("a.csv:{line}: this row sums up the others"));
    }
}

#[test]
fn a_row_that_may_be_a_total_by_chance_is_an_agent_with_a_warning() {
    let warning = Some("a.csv:5: this row is read as an agent");
    assert_reads("name,x,y\nA,1,1\nB,5,1\nC,3,4\nKeskiarvo,3,2\n", 4, warning);
    assert_reads("name,x,y\nA,0,0\nB,4,0\nC,0,4\nD,4,4\n", 4, warning);
    assert_reads("x,y\n1,2\n4,2\n7,1\n12,5\n", 4, warning);
}

#[test]
fn ordinary_rows_are_not_taken_for_totals() {
    assert_reads("x,y\n0,0\n4,0\n0,4\n4,4\n", 4, None);
    assert_reads("id,x,y\np0,0,0\np1,1,0\np2,2,0\np3,3,0\n", 4, None);
    assert_reads("name,x,y\nAl,1,1\nBo,2,2\nCy,3,3\nDi,4,4\n", 4, None);
    assert_reads("name,x,y\nAl,1,1\nBo,2,5\nSuma,8,3\n", 3, None);
}

#[test]
fn a_name_that_begins_like_a_comment_is_never_dropped_in_silence() {
    let warning = "a.csv:3: this row begins with `# `, so it is skipped as a comment, like 1 more";
    assert_reads("name,x,y\nAl,1,1\n# 12,4,2\n# 13,7,2\n", 1, Some(warning));
    assert_reads("name,x,y\nAl,1,1\n\"# 12\",4,2\n#13,7,2\n", 3, None);
    assert_reads("name,x,y\n# the guards\n\"# left, right\",,\nAl,1,1\n", 1, None);
    assert_reads("x,y\n1,1\n# 4,2\n", 1, None);
    assert_refused("x,y\n1,1\n# wide,\"tall\n4,2\n", "", "a.csv:4: a quote that is not closed");
}

#[test]
fn a_row_above_the_header_is_no_title() {
    assert_reads("Hall 3, 2024\nColumns: name, x, y\nname,x,y\nAl,1,1\n", 1, None);
    assert_refused(
        "Hall\nAl,1,1\nname,x,y\nZoe,4,2\n",
        "",
        "a.csv:2: this line could be a title or",
    );
}

#[test]
fn columns_that_nothing_reads_are_named() {
    let warning = "a.csv:2: the columns `rank`, `age` are ignored";
    assert_reads("Guards\nid,x,y,rank,age\n1,1,1,2,true\n", 1, Some(warning));
    assert_reads("x,y,goal_z\n1,1,2\n", 1, Some("the column `goal_z` is ignored"));
    assert_reads(",Name,x,y,\n0,Al,1,1,\n", 1, None);
}

#[test]
fn columns_give_keys_of_the_blackboard_if_the_scene_asks() -> Result<()> {
    let table = "x;y;Fear;mood;home x;home y\n1;1;0,25;keen;7;8,5\n4;2;;;;\n7;2;TRUE;NA;NA;NA\n";
    let read = |keys: &str| {
        let (simulation, warnings) = start(table, &format!("{MINDS}{keys}"))?;
        let mut ids = Vec::new();
        simulation.read_ids(&mut ids);
        let values =
            |id| ["fear", "mood", "home"].map(|key| simulation.value(id, key).unwrap().unwrap());
        Ok::<_, Error>((ids.into_iter().map(values).collect::<Vec<_>>(), warnings.len()))
    };
    let row = |fear: f32, mood: &str, home: [f32; 2]| -> [Value; 3] {
        [fear.into(), mood.into(), home.into()]
    };
    let usual = row(0.5, "calm", [3.0, 4.0]);
    assert_eq!(
        read("blackboard_columns = ['fear', 'mood', 'home']")?,
        (vec![row(0.25, "keen", [7.0, 8.5]), usual.clone(), row(1.0, "NA", [3.0, 4.0])], 0)
    );
    assert_eq!(read("")?, (vec![usual; 3], 1));
    Ok(())
}

#[test]
fn a_fault_in_a_column_of_the_blackboard_names_its_place() {
    for (table, key, words) in [
        ("x,y\n1,1\n", "fear", "a.csv:1: `blackboard_columns` needs a column `fear`"),
        ("x,y,fear\n1,1,high\n", "fear", "a.csv:2: fear is `high`, but must be a number"),
        ("x,y,fear\n1,1,inf\n", "fear", "a.csv:2: "),
        ("x,y,home_x,home_y\n1,1,2,\n", "home", "a.csv:2: this row has only one of home_x"),
        ("x,y,feer\n1,1,2\n", "feer", "scene.toml:5: each of `blackboard_columns` needs a value"),
    ] {
        assert_refused(table, &format!("{MINDS}blackboard_columns = ['{key}']"), words);
    }
}

#[test]
fn columns_set_each_agents_team_and_hold_unless_they_mean_something_else() {
    let states = |table: &str, keys: &str| {
        let (simulation, _) = start(table, keys).unwrap();
        let agents = simulation.agents_of(simulation.crowds().next().unwrap()).unwrap();
        let states = agents.map(|agent| simulation.agent(agent).unwrap());
        states
            .map(|own| (own.team, own.hold, own.priority, own.avoidance_layer))
            .collect::<Vec<_>>()
    };
    let table = "x;y;Team;Hold;priority;Avoidance layer\n1;1;2,0;TRUE;3;4\n2;5;;0;;NA\n";
    assert_reads(table, 2, None);
    assert_eq!(states(table, "team = 7"), [(2, true, 3, 4), (7, false, 0, 0)]);
    let named = "x,y,team\n1,1,2\n2,5,red\n";
    assert_reads(named, 2, Some("a.csv:3: the column `team` is ignored: `red` is no number"));
    assert_eq!(states(named, ""), [(0, false, 0, 0); 2]);
}

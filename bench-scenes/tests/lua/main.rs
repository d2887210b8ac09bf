//! Lua scripts: what they can do, what they cannot, and that neither depends on the VM that runs them.

mod reach;
mod sandbox;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;
use throng::{
    Agent, AgentId, Behaviour, Crowd, Error, ErrorKind, Event, Influence, Map, Message,
    MessageType, Obstacle, Outline, Scatter, Scene, Script, Settings, Sight, Simulation, Value,
    ValueKind,
};

fn script(text: &str) -> Script {
    Script::from_text("test.lua", text).unwrap()
}

fn refusal(text: &str) -> String {
    Script::from_text("test.lua", text).expect_err(text).to_string()
}

fn crowd(nodes: &str) -> Crowd {
    let xml = format!("<root><BehaviorTree ID='Main'>{nodes}</BehaviorTree></root>");
    Crowd::default().think_rate(10.0).behaviour(Behaviour::from_xml(&xml).unwrap())
}

/// A yard of 40 by 20 m that a wall with a `gate` parts, with a `script` and no crowd.
fn yard(threads: usize, script: Script) -> Simulation {
    let map = Map::from_grid(40, 20, 1.0, |column, row| column != 20 || row > 15).unwrap();
    let settings = Settings::default().dt(0.1).threads(threads).map(map);
    let mut simulation = Simulation::new(settings).unwrap();
    let gate = Obstacle::new(Outline::rectangle([20.0, 16.0], [21.0, 20.0]));
    simulation.add_obstacle(gate.name("gate").open(true)).unwrap();
    simulation
        .add_message_type(MessageType::named("call").argument("level", ValueKind::Number))
        .unwrap();
    simulation.add_script(script).unwrap();
    simulation
}

/// The yard with two agents, who have a tree of these `nodes`.
fn pair(script: Script, nodes: &str) -> (Simulation, [AgentId; 2]) {
    let mut simulation = yard(1, script);
    let crowd = simulation.add_crowd(crowd(nodes)).unwrap();
    let agents = [5.0, 8.0].map(|x| simulation.spawn(crowd, Agent::at([x, 5.0])).unwrap());
    (simulation, agents)
}

/// What scripts print in so many steps, and how they fail.
fn run(simulation: &mut Simulation, steps: usize) -> (Vec<String>, Vec<Error>) {
    let (mut printed, mut errors) = (Vec::new(), Vec::new());
    for _ in 0..steps {
        simulation.step().unwrap();
        for event in simulation.events() {
            match event {
                Event::Printed { text, .. } => printed.push(text.clone()),
                Event::ScriptFailed { error, .. } => errors.push(error.clone()),
                _ => {}
            }
        }
    }
    (printed, errors)
}

fn prints(simulation: &mut Simulation, steps: usize) -> Vec<String> {
    let (printed, errors) = run(simulation, steps);
    assert_eq!(errors, []);
    printed
}

/// A script with `top` on line 1, and on line 3 the `body` of its `start` handler.
fn starting(top: &str, body: &str) -> Script {
    script(&format!("{top}\nthrong.on('start', function()\n{body}\nend)"))
}

fn output(body: &str) -> Vec<String> {
    prints(&mut pair(starting("", body), "<AlwaysSuccess/>").0, 1)
}

fn assert_fails(script: Script, line: usize, cause: &str) -> Error {
    let (printed, mut errors) = run(&mut pair(script, "<AlwaysSuccess/>").0, 1);
    assert_eq!((&printed[..], errors.len()), (&[][..], 1), "{cause}: {errors:?}");
    let error = errors.remove(0);
    assert!(error.to_string().contains(cause), "{error} lacks {cause}");
    assert_eq!((error.file(), error.line()), (Some(Path::new("test.lua")), Some(line)), "{error}");
    error
}

#[test]
fn an_action_starts_runs_and_is_halted() {
    let text = "throng.action('Walk', {
        inputs = { goal = 'point' }, outputs = { ticks = 'number' },
        start = function(me) me:move_to(me:get('goal')) return 'running' end,
        tick = function(me)
            me:set('ticks', me:get('ticks') + 1)
            return if me:status() == 'arrived' then 'success' else 'running'
        end,
        halt = function(me) print(me, 'halts after', me:value('ticks')) end,
    })
    throng.instant('Leave', function(me) me:despawn() end)";
    let nodes = "<Sequence><Walk goal='10;5' ticks='{ticks}'/><Leave/></Sequence>";
    let (mut simulation, [far, near]) = pair(script(text), nodes);
    assert!(prints(&mut simulation, 21).is_empty());
    assert!(!simulation.contains(near));
    assert_eq!(simulation.number(far, "ticks").unwrap(), 20.0);
    assert!(simulation.agent(far).unwrap().position[0] > 7.0);
    simulation.despawn(far).unwrap();
    assert_eq!(prints(&mut simulation, 1), ["agent 0 (generation 0) halts after 20"]);
}

#[test]
fn what_a_leaf_returns_is_its_outcome() {
    for (body, result) in [
        ("", 1.0),
        ("return true", 1.0),
        ("return me", 1.0),
        ("return false", 2.0),
        ("return me:sees()", 2.0),
        ("return 'failure'", 2.0),
        ("return 'running'", 0.0),
    ] {
        let text = format!("throng.action('Try', function(me) {body} end)");
        let (mut simulation, [agent, _]) =
            pair(script(&text), "<Try _onSuccess='r := 1' _onFailure='r := 2'/>");
        prints(&mut simulation, 1);
        assert_eq!(simulation.number(agent, "r").unwrap(), result, "{body}");
    }
    let (mut simulation, [first, _]) =
        pair(script("throng.action('Try', function() return 'runing' end)"), "<Try/>");
    simulation.step().unwrap();
    let [Event::ScriptFailed { agent, times: 2, error, .. }] = simulation.events() else {
        panic!()
    };
    assert_eq!(*agent, Some(first));
    assert_eq!(
        error.to_string(),
        "test.lua:1: Try: unknown outcome `runing`; did you mean `running`?"
    );
}

#[test]
fn leaves_serve_as_the_actions_of_states() {
    let text = "throng.instant('Say', { inputs = { word = 'text' }, tick = function(me)
        if me:index() == 0 then print(me:get('word'), throng.tick()) end
    end })";
    let nodes = "<StateMachine>
        <State name='A'><Exit><Say word='out'/></Exit><Transition to='B' after_msec='300'/></State>
        <State name='B'><Enter><Say word='in'/></Enter></State></StateMachine>";
    assert_eq!(prints(&mut pair(script(text), nodes).0, 9), ["out 3", "in 3"]);
}

#[test]
fn handlers_get_messages_and_events_and_drive_the_scene() {
    let text = "
    throng.on('start', function()
        local walker = throng.spawn(0, {30, 5}, { goal = {32, 5}, speed = 4 })
        throng.set_scene_value('walker', walker)
    end)
    throng.on('arrived', function(event)
        assert(event.agent == throng.scene_value('walker') and not event.left)
        throng.publish('call', { level = 7 }, { by = event.agent, after = 0.5 })
        throng.set_scene_value('sent', throng.tick())
    end)
    throng.subscribe('call', function(message)
        print(message.type, message.arguments.level, message.sender)
        throng.set_open('gate', false)
        if message.sender then
            print(throng.tick() - throng.scene_value('sent'))
            message.sender:despawn()
        end
    end)";
    let nodes = "<ReceiveMessage type='call' arguments='level={level}'/>";
    let (mut simulation, [listener, _]) = pair(script(text), nodes);
    assert_eq!(prints(&mut simulation, 20), ["call 7 agent 2 (generation 0)", "6"]);
    assert_eq!(simulation.number(listener, "level").unwrap(), 7.0);
    assert!(!simulation.is_open(simulation.obstacle_named("gate").unwrap()).unwrap());
    assert_eq!(simulation.agent_count(), 2);
    assert_eq!(simulation.scene_keys().collect::<Vec<_>>(), ["sent", "walker"]);
    simulation.publish_now(&Message::new("call").with("level", 1.0)).unwrap();
    assert_eq!(prints(&mut simulation, 2), ["call 1 nil"]);
}

#[test]
fn the_hosts_false_is_false() {
    let mut simulation = yard(1, starting("", "print(not throng.scene_value('alarm'))"));
    simulation.set_scene_value("alarm", false).unwrap();
    assert_eq!(prints(&mut simulation, 1), ["true"]);
}

#[test]
fn scripts_hear_of_what_agents_sense() {
    let text = "throng.subscribe('seen', function(message)
        print(message.recipient:index(), message.arguments.who:index(), message.recipient:sees():index())
    end)
    throng.instant('Recall', function(me) for _, known in me:memory() do print(known.sense, known.position) end end)";
    let mut simulation = yard(1, script(text));
    let watchers =
        simulation.add_crowd(crowd("<Recall/>").sight(Sight::default()).notices([1])).unwrap();
    let others = simulation.add_crowd(Crowd::default().team(1)).unwrap();
    simulation.spawn(watchers, Agent::at([5.0, 5.0])).unwrap();
    simulation.spawn(others, Agent::at([8.0, 5.0])).unwrap();
    assert_eq!(prints(&mut simulation, 1), ["sight 8, 5, 0", "0 1 1"]);
}

#[test]
fn handlers_ask_the_map() {
    let printed = output(
        "print(throng.bounds()[2], throng.is_walkable({20.5, 3}), throng.height({1, 1}), throng.cost({1, 1}))
        local hit = throng.raycast({5, 5}, {35, 5})
        print(hit.point, hit.normal.x, throng.raycast({5, 5}, {6, 6}), throng.connects({5, 5}, {35, 5}))
        throng.set_open('gate', false)
        print(throng.connects({5, 5}, {35, 5}), throng.is_walkable(throng.nearest({20.5, 3}, 0.3)))
        print(throng.is_walkable(throng.random_place()), throng.random_place_near({19, 5}, 9).x < 20)",
    );
    assert_eq!(printed, ["40, 20, 0 false 0 1", "20, 5, 0 -1 nil true", "false true", "true true"]);
    let text = "throng.on('step', function() print(throng.influence('heat', {5, 5}) > 0) throng.stamp('heat', {5, 5}, 9) end)";
    let mut simulation = yard(1, script(text));
    simulation.add_influence(Influence::named("heat")).unwrap();
    assert_eq!(prints(&mut simulation, 2), ["false", "true"]);
}

#[test]
fn nearby_agrees_with_brute_force_as_agents_come_and_go() {
    let printed = output(
        "throng.scatter(0, 80, { area = {{0, 0}, {40, 20}} })
        local found = 0
        for round = 1, 20 do
            local centre, within, wanted, last = throng.random_place(), round, 0, 0
            for _, agent in throng.agents(0) do
                wanted += if throng.distance(agent:position(), centre) <= within then 1 else 0
            end
            local near = throng.nearby(centre, within)
            assert(#near == wanted and #throng.nearby(centre, within, {1, 2}) == 0)
            for _, agent in near do
                assert(throng.distance(agent:position(), centre) >= last)
                last = throng.distance(agent:position(), centre)
            end
            found += #near
            throng.agents()[round]:teleport(throng.random_place())
            throng.agents()[round + 1]:despawn()
            throng.spawn(0, throng.random_place())
        end
        print(found > 200, throng.agent_count())",
    );
    assert_eq!(printed, ["true 82"]);
}

#[test]
fn a_handler_has_one_agent_follow_another() {
    let body = "throng.agents()[1]:follow(throng.agents()[2], 0.5)";
    let (mut simulation, [follower, target]) = pair(starting("", body), "<AlwaysSuccess/>");
    prints(&mut simulation, 60);
    assert_eq!(simulation.followed(follower), Ok(Some((target, true))));
}

#[test]
fn a_handler_may_go_through_a_large_crowd_unless_its_budget_is_set() {
    let count = "local n = 0 for _, a in throng.agents() do if a:status() == 'idle' then n += 1 end end print(n)";
    for (own, printed) in
        [(starting("", count), vec!["100000"]), (starting("", count).budget(1_000_000), vec![])]
    {
        let mut simulation = Simulation::new(Settings::default()).unwrap();
        let crowd = simulation.add_crowd(Crowd::default()).unwrap();
        simulation
            .scatter(crowd, throng::Scatter::count(100_000).area([0.0; 2], [900.0; 2]))
            .unwrap();
        simulation.add_script(own).unwrap();
        assert_eq!(run(&mut simulation, 1).0, printed);
    }
}

#[test]
fn a_handle_to_a_dead_agent_gives_an_error() {
    // Another agent takes its index.
    let body = "local old = throng.agents()[1] old:despawn() throng.spawn(0, {1, 1}) assert(not throng.contains(old))";
    for call in ["position()", "move_to({2, 2})", "despawn()", "value('x')", "index()"] {
        let error = assert_fails(
            starting("", &format!("{body}\nold:{call}")),
            4,
            "agent 0 (generation 0) does not exist",
        );
        assert_eq!(error.kind(), ErrorKind::StaleId);
    }
    let text = "throng.instant('Ask', function() return throng.scene_value('friend'):status() end)";
    let (mut simulation, [_, friend]) = pair(script(text), "<Ask/>");
    simulation.set_scene_value("friend", friend).unwrap();
    assert!(run(&mut simulation, 1).1[0].to_string().contains("only its own agent"));
    simulation.despawn(friend).unwrap();
    assert_eq!(run(&mut simulation, 1).1[0].kind(), ErrorKind::StaleId);
}

#[test]
fn mistakes_are_told_with_their_line_and_cause() {
    for (body, cause) in [
        ("error('no way')", "test.lua:3: no way"),
        ("error({})", "a table was raised"),
        ("local x = nil + 1", "arithmetic"),
        ("throng.spwan(0, {1, 1})", "did you mean `spawn`?"),
        ("throng.agents()[1]:moveto({1, 1})", "did you mean `move_to`?"),
        ("throng.agents()[1].position()", "call it with a colon"),
        ("pritn(1)", "did you mean `print`?"),
        ("throng.spawn(0, {1, 1}, { gaol = {2, 2} })", "did you mean `goal`?"),
        ("throng.spawn(0, {20.5, 1})", "is in a wall"),
        ("throng.spawn(7, {1, 1})", "crowd 7"),
        ("throng.spawn(-1, {1, 1})", "`crowd` is -1"),
        ("throng.spawn(0, {0/0, 1})", "x is NaN"),
        ("throng.spawn(0)", "`position` is nil, but must be a point"),
        ("throng.nearby({1, 1}, math.huge)", "within is inf"),
        ("throng.set_open('gaet', true)", "did you mean `gate`?"),
        ("throng.publish('call', { level = 'high' })", "holds a number"),
        ("throng.publish('call', nil, { within = 3 })", "go together"),
        ("throng.set_scene_value('x', 0/0)", "x is NaN"),
        ("throng.set_scene_value('x', print)", "cannot take a function"),
        ("throng:tick()", "with a dot"),
        ("throng.agents()[1].health = 3", "no fields"),
        ("local t = {} t[1] = t throng.set_scene_value('x', t)", "nested 8 deep"),
        ("throng.set_scene_value('x', string.rep('x', 5000))", "4096 bytes"),
        ("throng.on('step', print)", "only from the top level"),
        ("table.sort(nil)", "invalid argument"),
    ] {
        assert_fails(starting("", body), 3, cause);
    }
    for (text, cause) in [
        ("\nlocal x = = 1", "test.lua:2: Expected identifier"),
        ("\n\nthrong.spawn(0, {1, 1})", "test.lua:3: spawn: the top level has no simulation"),
        (
            "\nthrong.on('arived', print)",
            "test.lua:2: throng.on: unknown occasion `arived`; did you mean `arrived`?",
        ),
        ("throng.action('A', { tik = print })", "did you mean `tick`?"),
        ("throng.action('A', {})", "needs a `tick`"),
        ("throng.instant('A', { tick = print, halt = print })", "unknown key `halt`"),
        (
            "throng.action('A', { tick = print, inputs = { x = 'nubmer' } })",
            "did you mean `number`?",
        ),
        (
            "throng.action('A', print)\nthrong.action('A', print)",
            "test.lua:2: throng.action: cannot add the leaf `A`",
        ),
        ("throng.action('Sequence', print)", "standard node"),
        ("\u{1b}Lua\0\0", "test.lua:1: "),
        (&"(".repeat(5000), "test.lua:1: "),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
    let mut simulation = yard(1, script(""));
    let hash = simulation.state_hash();
    let other = |text| Script::from_text("other", text).unwrap();
    for (script, cause) in [
        (script(""), "already a script `test.lua`"),
        (
            other("\nthrong.subscribe('cal', print)"),
            "other:2: unknown type of message `cal`; did you mean `call`?",
        ),
        (other("").budget(1), "budget is 1"),
        (other("").memory(1), "memory is 1"),
    ] {
        assert!(simulation.add_script(script).unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(simulation.state_hash(), hash);
    assert_eq!(
        output("print(pcall(throng.is_open, true))"),
        ["false line 3: is_open: `obstacle` is true, but must be a text"]
    );
}

const BUSY: &str = "
    throng.action('Roam', { outputs = { luck = 'number' }, tick = function(me)
        local angle = throng.random() * 2 * math.pi
        me:set('luck', me:get('luck') + math.random(6))
        me:move_to(me:position() + throng.point(math.cos(angle), math.sin(angle)))
        if math.random() < 0.05 then throng.publish('call', { level = me:get('luck') }) end
        if math.random() < 0.01 then error('bad luck') end
        return 'running'
    end, halt = function(me) print(me) end })
    throng.subscribe('call', function(message)
        throng.set_scene_value('sum', (throng.scene_value('sum') or 0) * 0.9 + message.arguments.level)
    end)
    throng.on('step', function()
        local seen = {}
        for _, agent in throng.nearby(throng.random_place(), 5) do seen[agent] = true end
        local first = next(seen)
        if first then first:despawn() end
        throng.spawn(math.random(0, 7), throng.random_place())
    end)";

/// Eight crowds of so many `agents`, which are ticked side by side.
fn busy(threads: usize, agents: usize) -> Simulation {
    let mut simulation = yard(threads, script(BUSY));
    for _ in 0..8 {
        let crowd = simulation.add_crowd(crowd("<Roam luck='{luck}'/>").radius(0.1)).unwrap();
        simulation.scatter(crowd, Scatter::count(agents)).unwrap();
    }
    simulation
}

#[test]
fn threads_and_scratch_change_nothing() {
    let outcomes = [(1, false), (2, false), (7, false), (2, true)].map(|(threads, forgets)| {
        let (mut simulation, mut events) = (busy(threads, 160), Vec::new());
        for _ in 0..4 {
            simulation.step().unwrap();
            events.extend_from_slice(simulation.events());
            if forgets {
                simulation.release_scratch();
            }
        }
        (simulation.state_hash(), simulation.scene_value("sum"), events)
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
    assert!(matches!(outcomes[0].1, Some(Value::Number(1.0..))));
    assert!(outcomes[0].2.iter().any(|event| matches!(event, Event::ScriptFailed { .. })));

    let mut simulation = yard(1, script(""));
    let hash = simulation.state_hash();
    simulation.set_scene_value("x", 1.0).unwrap();
    assert_ne!(simulation.state_hash(), hash);
}

#[test]
fn scripts_survive_snapshots_saves_and_recordings() {
    let mut simulation = busy(2, 10);
    let spinner = "throng.on('start', function() print('once') end) throng.on('step', function() while true do end end)";
    simulation.add_script(Script::from_text("spinner", spinner).unwrap().budget(100)).unwrap();
    run(&mut simulation, 3);
    simulation.publish_now(&Message::new("call").with("level", 3.0)).unwrap();
    let snapshot = simulation.snapshot().unwrap();
    let go_on = |simulation: &mut Simulation| {
        let told = run(simulation, 2);
        simulation.set_scene_value("sum", 1.0).unwrap();
        (told, run(simulation, 2), simulation.state_hash())
    };
    simulation.start_recording();
    let wanted = go_on(&mut simulation);
    let recording = simulation.finish_recording().unwrap();

    // A snapshot has the scripts as they were.
    simulation
        .set_script(script(
            "throng.action('Roam', { outputs = { luck = 'number' }, tick = print })",
        ))
        .unwrap();
    simulation.restore(&snapshot).unwrap();
    assert_eq!(go_on(&mut simulation), wanted);
    for mut other in [Simulation::new(Settings::default()).unwrap(), simulation] {
        other.load_bytes(&snapshot.to_bytes().unwrap()).unwrap();
        assert_eq!(go_on(&mut other), wanted);
        assert_eq!(other.replay(&recording).unwrap(), None);
    }
}

#[test]
fn a_good_reload_takes_over_and_a_bad_one_changes_nothing() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("count.lua");
    let write = |ports: &str, step: &str| {
        let text = format!(
            "throng.on('start', function() print('start') end)
            throng.action('Count', {{ outputs = {{ {ports} }}, halt = function() print('halt') end,
            tick = function(me) me:set('n', me:get('n') + {step}) return 'running' end }})"
        );
        fs::write(&file, text).unwrap();
    };
    write("n = 'number'", "1");
    let (mut simulation, [agent, _]) = pair(Script::load(&file).unwrap(), "<Count n='{n}'/>");
    assert_eq!(prints(&mut simulation, 2), ["start"]);
    assert_eq!(simulation.reload_scripts().unwrap(), 0);
    let mut reload = |ports, step| {
        write(ports, step);
        let reloaded = simulation.reload_scripts().map_err(|error| error.to_string());
        (reloaded, prints(&mut simulation, 1).len(), simulation.number(agent, "n").unwrap())
    };
    assert_eq!(reload("n = 'number'", "10"), (Ok(1), 0, 12.0));
    for (ports, step, cause, n) in [
        ("n = 'number'", "*", "count.lua:3: ", 22.0),
        ("m = 'number'", "5", "unknown port `n`", 32.0),
    ] {
        let (reloaded, halts, count) = reload(ports, step);
        assert!(reloaded.unwrap_err().contains(cause), "{cause}");
        assert_eq!((halts, count), (0, n));
    }
    // With other ports, the tree starts anew and keeps its blackboard.
    assert_eq!(reload("n = 'number', m = 'text'", "100"), (Ok(1), 2, 132.0));
}

#[test]
fn the_example_keeps_its_door() {
    let scene = Scene::load("../docs/examples/lua/club.toml").unwrap();
    assert!(scene.files().any(|file| file.ends_with("club.lua")));
    let mut simulation = scene.start(scene.settings().threads(1)).unwrap();
    let printed = prints(&mut simulation, 500);
    assert!(
        printed[0].starts_with("the door closes") && printed[1].starts_with("the door opens"),
        "{printed:?}"
    );
    assert!(matches!(simulation.scene_value("dances"), Some(Value::Number(40.0..))));
}

#[test]
fn the_command_checks_runs_and_watches_scripts() {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let command = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
        command.current_dir(&folder).args(arguments.split(' '));
        command
    };
    let run = |arguments: &str| {
        let output = command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    };
    let text = "\u{feff}throng.on('step', function()\r\n throng.agents()[1]:despawn() throng.spawn(0, {1, 1})\r\n error('é')\r\nend) print('ready')";
    write("a.lua", &text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    write("bad.lua", b"\nif then");
    write("a.toml", b"scripts = [{ file = 'a.lua', budget = 5000 }]\n[[crowd]]\ncount = 1");
    write("lost.toml", b"\nscripts = 'lost.lua'");
    let (code, output, errors) = run("check a.lua bad.lua lost.toml");
    assert_eq!((code, &*output), (1, "a.lua: ok, a script; leaves: none; handlers: step\n"));
    assert!(errors.contains("bad.lua:2: ") && errors.contains("lost.toml:2: lost.lua"), "{errors}");

    let (code, output, errors) = run("run a.toml --steps 2 --trajectory a.csv");
    assert_eq!((code, &*errors), (0, "frame 1: ready\nframe 1: error: a.lua:3: é\n"));
    assert!(output.contains("failed      2 times: a.lua:3: é"), "{output}");
    let rows = fs::read_to_string(folder.path().join("a.csv")).unwrap();
    assert_eq!(
        rows.lines().skip(1).map(|row| &row[..3]).collect::<Vec<_>>(),
        ["0,0", "0,1", "1,1", "1,2", "2,2"]
    );

    write("a.lua", b"print('first')");
    let mut child = command("run a.toml --watch --steps 900")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let told = [
        ("first", "if then"),
        ("the old scripts go on: a.lua:1: ", "print('second')"),
        ("second", ""),
    ]
    .map(|(wanted, next)| {
        let is_told = lines.any(|line| line.contains(wanted));
        write("a.lua", next.as_bytes());
        is_told
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(told, [true; 3]);
}

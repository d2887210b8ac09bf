//! The engine's traces of visual scripts.

use throng::{NodeRun, Script, Simulation};

use crate::support::{FACTORIAL, agents, example, graph, simulate, start, step};

fn describe(run: &NodeRun) -> String {
    let values =
        run.inputs.iter().chain(&run.outputs).map(|(pin, value)| format!(" {pin}={value}"));
    format!("{} {}{}", run.call, run.node, values.collect::<String>())
}

fn traced_step(simulation: &mut Simulation) -> (Vec<String>, throng::ScriptTrace) {
    simulation.start_script_trace("test.graph", None).unwrap();
    (step(simulation), simulation.finish_script_trace("test.graph").unwrap())
}

#[test]
fn a_trace_has_each_node_with_its_values_and_its_call() {
    let (printed, trace) = traced_step(&mut simulate(&graph(&FACTORIAL.replace("n = 4", "n = 2"))));
    let expected = [
        "1 entry n=2",
        "1 small a=2 b=1 result=false",
        "1 test condition=false",
        "1 less a=2 b=1 result=1",
        "1 again n=1",
        "2 entry n=1",
        "2 small a=1 b=1 result=true",
        "2 test condition=true",
        "2 one product=1",
        "1 again n=1 product=1",
        "1 times a=2 b=1 result=2",
        "1 many product=2",
        "0 ask n=2 product=2",
        "0 say text=2",
    ];
    assert_eq!(trace.runs[2..].iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!((printed, trace.is_cut_short), (vec!["2".to_owned()], false));
}

#[test]
fn tracing_changes_nothing_on_any_threads() {
    let [mut plain, mut traced] = [1, 3].map(|threads| start(&example("club.toml"), threads));
    let name = traced.scripts().next().unwrap().name().to_owned();
    traced.start_script_trace(&name, Some(agents(&traced)[0])).unwrap();
    for _ in 0..160 {
        assert_eq!(step(&mut plain), step(&mut traced));
    }
    let [mut these, mut those] = [Vec::new(), Vec::new()];
    plain.read_positions(&mut these);
    traced.read_positions(&mut those);
    assert_eq!((these, plain.state_hash()), (those, traced.state_hash()));
    let runs = traced.finish_script_trace(&name).unwrap().runs;
    assert_eq!(runs.iter().filter(|run| run.node == "arrivals_spawn").count(), 16);
}

#[test]
fn a_long_trace_is_cut_short_but_keeps_each_nodes_first_run_and_costs_no_budget() {
    let text = graph(
        "go: on_step\nloop: count_loop; run <- go.then; last = 20100\nsay: print; run <- loop.done; text = 1",
    );
    let mut simulation = simulate(&text);
    simulation.set_script(Script::from_text("test.graph", &text).unwrap().budget(22_000)).unwrap();
    let (printed, trace) = traced_step(&mut simulation);
    assert_eq!(
        (printed.concat(), trace.is_cut_short, trace.runs.len()),
        ("1".to_owned(), true, 20_001)
    );
    assert_eq!(describe(&trace.runs[20_000]), "0 say text=1");
}

#[test]
fn an_endless_loop_is_stopped_as_without_a_trace() {
    let text = graph("go: on_step\nloop: while; run <- go.then; condition = true");
    let [mut plain, mut traced] = [(); 2].map(|()| simulate(&text));
    for simulation in [&mut plain, &mut traced] {
        simulation
            .set_script(Script::from_text("test.graph", &text).unwrap().budget(1000))
            .unwrap();
    }
    let (told, trace) = traced_step(&mut traced);
    assert_eq!((told, traced.state_hash()), (step(&mut plain), plain.state_hash()));
    assert!(trace.is_cut_short && trace.runs.len() > 10);
}

#[test]
fn the_node_that_fails_has_the_error() {
    let (told, trace) =
        traced_step(&mut simulate(&graph("go: on_step\nbad: spawn; run <- go.then; crowd = 7")));
    let last = trace.runs.last().unwrap();
    assert!(
        describe(last).starts_with("0 bad crowd=7 place=(0.00, 0.00) goal=none")
            && last.outputs.is_empty()
    );
    assert_eq!(told, [last.error.as_ref().unwrap().to_string()]);
}

#[test]
fn only_a_visual_script_can_be_traced_and_a_restore_ends_that() {
    let mut simulation = simulate(&graph(FACTORIAL));
    simulation.add_script(Script::from_text("plain", "").unwrap()).unwrap();
    assert!(
        simulation
            .start_script_trace("plain", None)
            .unwrap_err()
            .to_string()
            .contains("no visual script")
    );
    assert!(
        simulation
            .start_script_trace("tst.graph", None)
            .unwrap_err()
            .to_string()
            .contains("did you mean")
    );
    simulation.start_script_trace("test.graph", None).unwrap();
    simulation.restore(&simulation.snapshot().unwrap()).unwrap();
    assert!(
        simulation
            .finish_script_trace("test.graph")
            .unwrap_err()
            .to_string()
            .contains("not being traced")
    );
}

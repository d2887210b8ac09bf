//! Task networks and goal-oriented planners, against exhaustive references.

use throng_systems::math::Random;

use super::*;

/// Ticks a tree once for agents whose keys `k0`, `k1`... start as given, and returns for each the `index` of every
/// `Note` that it reached, and whether it succeeded.
fn run_once(nodes: &str, starts: &[Vec<f32>]) -> Vec<(Vec<usize>, bool)> {
    let (mut simulation, log) = (open(), Log::new());
    let notes = log.share();
    let note = move |batch: &mut Batch<'_>| {
        batch.each(|actor| {
            notes.push((actor.id().index(), actor.number("index").unwrap() as usize));
            true
        })
    };
    simulation.add_leaf(LeafType::instant("Note").any_ports(), note).unwrap();
    let crowd = simulation
        .add_crowd(
            alert(&format!("<Sequence _onSuccess='done := 1'>{nodes}</Sequence>")).stand_ins(true),
        )
        .unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(starts.len())).unwrap();
    for (&id, start) in ids.iter().zip(starts) {
        // A random domain need not use every key.
        start
            .iter()
            .enumerate()
            .for_each(|(key, &value)| _ = simulation.set_value(id, &format!("k{key}"), value));
    }
    assert_eq!(events_of(&mut simulation, 1), [], "{nodes}");
    let mut results: Vec<_> =
        ids.iter().map(|&id| (Vec::new(), simulation.number(id, "done") == Ok(1.0))).collect();
    log.take().into_iter().for_each(|(agent, index)| results[agent].0.push(index));
    results
}

/// The facts that are named, and their truths.
type Literals = (usize, usize);

#[test]
fn goap_plans_cost_the_same_as_by_exhaustive_search() {
    const FACTS: usize = 7;
    let (mut planned, mut longest) = (0, 0);
    for seed in 0..120 {
        let random = &mut Random::keyed(seed, [1]);
        let mut literals = |count: usize| -> Literals {
            let named = (0..count).fold(0, |named, _| named | 1 << random.below(FACTS));
            (named, random.below(1 << FACTS) & named)
        };
        let goal = literals(4);
        let actions: Vec<_> = (0..8 + seed as usize % 14)
            .map(|index| (literals(index % 4), literals(1 + index % 3), literals(9).1 % 6))
            .collect();
        let list = |(named, truths): Literals| {
            (0..FACTS)
                .filter(|fact| named >> fact & 1 == 1)
                .map(|fact| format!("{}k{fact},", ["!", ""][truths >> fact & 1]))
                .collect::<String>()
        };
        let operator = |(index, (needs, makes, cost)): (usize, &(_, _, _))| {
            format!(
                "<Operator needs='{}' makes='{}' cost='{cost}'><Note index='{index}'/></Operator>",
                list(*needs),
                list(*makes)
            )
        };
        let nodes = format!(
            "<GoapPlanner max_steps='64' budget='1000000'><Goal needs='{}'/>{}</GoapPlanner>",
            list(goal),
            actions.iter().enumerate().map(operator).collect::<String>()
        );

        let holds = |(named, truths): Literals, state: usize| state & named == truths;
        let mut least: Vec<_> =
            (0..1 << FACTS).map(|state| holds(goal, state).then_some(0)).collect();
        for state in (0..1 << FACTS).cycle().take(40 << FACTS) {
            let ways = actions
                .iter()
                .filter(|action| holds(action.0, state))
                .filter_map(|(_, makes, cost)| Some(least[state & !makes.0 | makes.1]? + cost));
            least[state] = ways.chain(least[state]).min();
        }
        let starts: Vec<_> = (0..1 << FACTS)
            .map(|state| (0..FACTS).map(|fact| (state >> fact & 1) as f32).collect())
            .collect();
        for (start, (plan, has_succeeded)) in run_once(&nodes, &starts).into_iter().enumerate() {
            let end = plan.iter().map(|&step| actions[step]).try_fold(
                start,
                |state, (needs, makes, _)| {
                    holds(needs, state).then_some(state & !makes.0 | makes.1)
                },
            );
            assert_eq!(end.is_some_and(|end| holds(goal, end)), has_succeeded, "seed {seed}");
            assert_eq!(
                has_succeeded.then(|| plan.iter().map(|&step| actions[step].2).sum()),
                least[start],
                "seed {seed}"
            );
            (planned, longest) = (planned + usize::from(plan.len() > 1), longest.max(plan.len()));
        }
    }
    assert!(planned > 4000 && longest >= 8, "{planned} and {longest}");
}

/// A key that must be below a bound.
type Test = (usize, f32);

struct Network {
    /// Each with the key that it adds to, and how much.
    tasks: Vec<(Test, usize, f32)>,
    /// Subtasks count through the tasks, and then the compounds.
    compounds: Vec<Vec<(Test, Vec<usize>)>>,
}

impl Network {
    fn plan(&self, agenda: &[usize], mut keys: Vec<f32>) -> Option<Vec<usize>> {
        let Some((&first, rest)) = agenda.split_first() else { return Some(Vec::new()) };
        let Some(&((key, bound), target, change)) = self.tasks.get(first) else {
            let mut methods = self.compounds[first - self.tasks.len()]
                .iter()
                .filter(|((key, bound), _)| keys[*key] < *bound);
            return methods
                .find_map(|(_, subtasks)| self.plan(&[subtasks, rest].concat(), keys.clone()));
        };
        (keys[key] < bound).then(|| keys[target] += change)?;
        Some([vec![first], self.plan(rest, keys)?].concat())
    }
}

#[test]
fn task_networks_agree_with_a_recursive_reference() {
    let (mut planned, mut failed) = (0, 0);
    for seed in 0..200 {
        let random = &mut Random::keyed(seed, [2]);
        let test = |random: &mut Random| (random.below(4), 2.0 + random.below(5) as f32);
        let tasks: Vec<_> =
            (0..5).map(|_| (test(random), random.below(4), random.below(5) as f32 - 1.0)).collect();
        // A compound names only tasks and later compounds, so that the reference ends.
        let subtask = |random: &mut Random, own: usize| {
            Some(random.below(8 - own))
                .map(|task| if task < 5 { task } else { task + own + 1 })
                .unwrap()
        };
        let compounds = (0..4)
            .map(|own| {
                (0..1 + random.below(3))
                    .map(|_| {
                        (test(random), (0..random.below(4)).map(|_| subtask(random, own)).collect())
                    })
                    .collect()
            })
            .collect();
        let (network, mut nodes) = (
            Network { tasks, compounds },
            "<HtnPlanner max_steps='100' budget='1000000'>".to_owned(),
        );
        for (index, ((key, bound), target, change)) in network.tasks.iter().enumerate() {
            nodes += &format!(
                "<Task name='t{index}' if='k{key} < {bound}' effect='k{target} += {change}'><Note index='{index}'/></Task>"
            );
        }
        for (methods, index) in network.compounds.iter().zip(5..) {
            let method = |((key, bound), subtasks): &(Test, Vec<usize>)| {
                format!(
                    "<Method if='k{key} < {bound}' do='{}'/>",
                    subtasks.iter().map(|task| format!("t{task},")).collect::<String>()
                )
            };
            nodes += &format!(
                "<Compound name='t{index}'>{}</Compound>",
                methods.iter().map(method).collect::<String>()
            );
        }
        let starts: Vec<Vec<f32>> =
            (0..100).map(|_| (0..4).map(|_| random.below(5) as f32).collect()).collect();
        for ((plan, has_succeeded), start) in
            run_once(&(nodes + "</HtnPlanner>"), &starts).into_iter().zip(&starts)
        {
            (planned, failed) =
                (planned + usize::from(plan.len() > 2), failed + usize::from(!has_succeeded));
            assert_eq!(
                (plan, has_succeeded),
                network.plan(&[5], start.clone()).map_or((vec![], false), |plan| (plan, true)),
                "seed {seed}"
            );
        }
    }
    assert!(planned > 2000 && failed > 2000, "{planned} and {failed}");
}

#[test]
fn a_network_changes_its_method_with_the_world_and_keeps_a_plan_that_still_stands() {
    let mut stage = Stage::new(
        "<HtnPlanner>
            <Compound name='Live'><Method if='hp < 30' do='Flee'/><Method if='!armed' do='Arm, Patrol'/><Method do='Idle'/></Compound>
            <Task name='Flee'><Do say='flee'/></Task><Task name='Patrol'><Do say='patrol'/></Task><Task name='Idle'><Do say='idle'/></Task>
            <Task name='Arm' effect='armed := true'><Say say='arm'/></Task>
        </HtnPlanner>",
    );
    assert_eq!(
        [stage.set("hp", 90.0).after(3), stage.set("hp", 80.0).after(2)],
        ["arm +patrol", ""]
    );
    assert_eq!(
        [stage.set("hp", 20.0).after(1), stage.set("hp", 10.0).after(3)],
        ["-patrol +flee", ""]
    );
    assert_eq!(
        [stage.set("hp", 90.0).after(1), stage.set("armed", 0.0).after(1)],
        ["-flee +idle", "-idle arm +patrol"]
    );

    let mut stage = Stage::new("<HtnPlanner><Compound name='Live'><Method if='hp < 30' do='Flee'/><Method do='Patrol'/></Compound>
        <Task name='Flee'><Do say='flee'/></Task><Task name='Patrol'><Do say='patrol'/></Task></HtnPlanner>");
    let logs = [
        stage.set("hp", 90.0).after(5),
        stage.set("hp", 20.0).after(1),
        stage.after(3),
        stage.set("hp", 90.0).after(1),
    ];
    assert_eq!(logs, ["+patrol", "-patrol +flee", "", "-flee +patrol"]);
}

#[test]
fn a_goal_gets_a_plan_as_soon_as_it_can_and_a_more_pressing_one_takes_over() {
    let mut stage = Stage::new(
        "<GoapPlanner>
            <Goal needs='fed'/><Goal needs='safe' priority='fear'/>
            <Operator makes='has_food' if='food > 0'><Do say='fetch' until='{fetched}'/></Operator>
            <Operator needs='has_food' makes='fed, !has_food'><Do say='eat'/></Operator>
            <Operator makes='safe'><Do say='hide' until='{hidden}'/></Operator>
        </GoapPlanner>",
    );
    assert_eq!(
        [stage.after(10), stage.set("food", 3.0).after(1), stage.set("fear", 0.5).after(2)],
        ["", "+fetch", ""]
    );
    assert_eq!(
        [
            stage.set("fear", 2.0).after(1),
            stage.set("hidden", 1.0).after(2),
            stage.set("fetched", 1.0).after(3)
        ],
        ["-fetch +hide", "+fetch", "+eat"]
    );
}

#[test]
fn an_action_that_is_chosen_and_cancelled_in_one_tick_holds_up_no_decider() {
    let chosen = "<Parallel success_count='1'><Do say='first'/><Script code='cancelled := true'/></Parallel>";
    for nodes in [
        format!(
            "<StateMachine><State name='a'><Transition to='b' on='end'/>{chosen}</State><State name='b'><Do say='next'/></State></StateMachine>"
        ),
        format!(
            "<Subsumption><Layer when='!cancelled'>{chosen}</Layer><Layer><Do say='next'/></Layer></Subsumption>"
        ),
        format!(
            "<RuleSystem><Rule>{chosen}</Rule><Rule if='cancelled'><Do say='next'/></Rule></RuleSystem>"
        ),
        format!(
            "<HtnPlanner><Compound name='c'><Method if='cancelled' do='b'/><Method do='a'/></Compound><Task name='a'>{chosen}<AlwaysFailure/></Task><Task name='b'><Do say='next'/></Task></HtnPlanner>"
        ),
        format!(
            "<GoapPlanner><Goal needs='g'/><Operator needs='!cancelled' makes='g'>{chosen}<AlwaysFailure/></Operator><Operator makes='g' cost='2'><Do say='next'/></Operator></GoapPlanner>"
        ),
    ] {
        assert_eq!(Stage::new(&nodes).after(2), "+first -first +next", "{nodes}");
    }
}

#[test]
fn deciders_nest_in_one_another_and_a_halt_gets_through_all() {
    let mut stage = Stage::new(
        "<Subsumption><Layer when='!off'><StateMachine><State name='s'><Exit><Say say='exit'/></Exit>
            <HtnPlanner><Compound name='c'><Method do='t'/></Compound><Task name='t'>
                <GoapPlanner><Goal needs='g'/><Operator makes='g'>
                    <RuleSystem><Rule><Do say='deep'/></Rule></RuleSystem>
                </Operator></GoapPlanner>
            </Task></HtnPlanner>
        </State></StateMachine></Layer></Subsumption>",
    );
    assert_eq!(
        [stage.after(3), stage.set("off", 1.0).after(2), stage.set("off", 0.0).after(2)],
        ["+deep", "-deep exit", "+deep"]
    );
    stage.simulation.despawn(stage.agent).unwrap();
    assert_eq!(stage.after(0), "-deep exit");
}

#[test]
fn an_endless_recursion_or_loop_ends_at_its_budget_with_a_report() {
    let flips: String = (0..30)
        .map(|bit| {
            format!(
                "<Operator needs='never' makes='b{bit}'/><Operator makes='b{bit}, !b{}'/>",
                (bit + 1) % 30
            )
        })
        .collect();
    let all: String = (0..30).map(|bit| format!("b{bit},")).collect();
    for (nodes, cause) in [
        ("<HtnPlanner><Compound name='c'><Method do='c, t'/></Compound><Task name='t'/></HtnPlanner>".to_owned(), "`budget` is spent"),
        ("<HtnPlanner><Compound name='c'><Method do='t, c'/></Compound><Task name='t'/></HtnPlanner>".to_owned(), "more than `max_steps`"),
        (format!("<GoapPlanner budget='50'><Goal needs='{}'/>{flips}</GoapPlanner>", &all[3..]), "`budget` is spent"),
        ("<RuleSystem><Rule assert='on'/><Rule when='on' retract='on' assert='off'/><Rule when='off' retract='off' assert='on'/></RuleSystem>".to_owned(), "`budget` is spent"),
        ("<RuleSystem><Rule assert='n(0)'/><Rule when='n(?n)' effect='n += 1' assert='n(?n)'/></RuleSystem>".to_owned(), "memory is full"),
    ] {
        let mut simulation = open();
        let crowd = simulation.add_crowd(alert(&format!("<Fallback>\n{nodes}<Script code='gave_up := 1'/></Fallback>")).stand_ins(true)).unwrap();
        let id = simulation.spawn_batch(crowd, (0..50).map(|x| Agent::at([x as f32, 0.0]))).unwrap()[0];
        let events = events_of(&mut simulation, 1);
        assert!(matches!(&events[..], [Event::OverBudget { agents: 50, error, .. }] if error.line() == Some(4) && error.to_string().contains(cause)), "{events:?}");
        assert_eq!(simulation.number(id, "gave_up"), Ok(1.0));
    }
}

#[test]
fn what_an_operator_does_besides_its_effects_is_noticed() {
    let mut stage = Stage::new(
        "<GoapPlanner><Fact name='hurt' is='wounds > 0'/><Goal needs='!hurt' priority='9'/><Goal needs='rich'/>
        <Operator name='heal' makes='!hurt'><Do say='heal'/></Operator>
        <Operator name='smash' makes='open'><Script code='wounds := 1'/></Operator>
        <Operator name='loot' needs='open' makes='rich'><Do say='loot'/></Operator></GoapPlanner>",
    );
    assert_eq!(stage.after(2), "+loot -loot +heal");
}

//! The rule system, against a plain reference.

use std::cmp::Reverse;

use throng_systems::math::Random;

use super::*;

/// A relation, and two terms: 0 to 2 are constants, 3 to 5 variables, and 6 is anything.
type Pattern = (usize, [usize; 2]);
/// A serial number, and a fact.
type Known = (usize, Pattern);

struct Rule {
    priority: usize,
    when: Vec<Pattern>,
    unless: Option<Pattern>,
    /// Whether it asks that the first variable be no 0.
    has_test: bool,
    retracts: Option<Pattern>,
    asserts: Pattern,
}

fn fits(pattern: Pattern, fact: Pattern, values: [usize; 3]) -> bool {
    pattern.0 == fact.0
        && (0..2)
            .all(|place| pattern.1[place] == 6 || value(pattern.1[place], values) == fact.1[place])
}

fn value(term: usize, values: [usize; 3]) -> usize {
    if term < 3 { term } else { values[term - 3] }
}

/// The rules that fire, and the facts at the end; `None` if it does not come to rest.
fn reference(
    rules: &[Rule],
    resolve: &str,
    start: &[Pattern],
) -> Option<(Vec<usize>, Vec<Pattern>)> {
    let (mut facts, mut serial, mut fired) =
        (Vec::<Known>::new(), 0, Vec::<(usize, Vec<usize>)>::new());
    let mut assert = |facts: &mut Vec<Known>, fact: Pattern| {
        serial += 1;
        facts.extend(facts.iter().all(|known| known.1 != fact).then_some((serial, fact)));
    };
    start.iter().for_each(|&fact| assert(&mut facts, fact));
    let mut spent = Vec::new();
    while fired.len() < 60 {
        let (mut agenda, before) = (Vec::new(), std::mem::take(&mut spent));
        for ((index, rule), values) in rules
            .iter()
            .enumerate()
            .flat_map(|rule| (0..27).map(move |all| (rule, [all % 3, all / 3 % 3, all / 9])))
        {
            if rule
                .unless
                .is_some_and(|pattern| facts.iter().any(|known| fits(pattern, known.1, values)))
            {
                continue;
            }
            let extend = |tuples: Vec<Vec<usize>>, &pattern: &Pattern| {
                let serials = facts
                    .iter()
                    .filter(|known| fits(pattern, known.1, values))
                    .map(|known| known.0);
                serials
                    .flat_map(|serial| {
                        tuples.iter().map(move |tuple| [&tuple[..], &[serial]].concat())
                    })
                    .collect()
            };
            for tuple in rule.when.iter().fold(vec![vec![]], extend) {
                if before.contains(&(index, tuple.clone())) {
                    spent.push((index, tuple));
                    continue;
                }
                if rule.has_test && values[0] == 0 {
                    continue;
                }
                let mut newest = tuple.clone();
                newest.sort_by_key(|&serial| Reverse(serial));
                let conditions = rule.when.len()
                    + usize::from(rule.unless.is_some())
                    + usize::from(rule.has_test);
                let merit =
                    [vec![], newest.clone(), vec![conditions]][["order", "recency", "specificity"]
                        .iter()
                        .position(|way| *way == resolve)
                        .unwrap()]
                    .clone();
                agenda.push((rule.priority, merit, Reverse(index), newest, tuple, values));
            }
        }
        let Some((.., Reverse(index), _, tuple, values)) = agenda.into_iter().max() else {
            return Some((
                fired.into_iter().map(|firing| firing.0).collect(),
                facts.into_iter().map(|known| known.1).collect(),
            ));
        };
        facts.retain(|known| {
            rules[index].retracts.is_none_or(|pattern| !fits(pattern, known.1, values))
        });
        assert(
            &mut facts,
            (rules[index].asserts.0, rules[index].asserts.1.map(|term| value(term, values))),
        );
        spent.push((index, tuple.clone()));
        fired.push((index, tuple));
    }
    None
}

fn random_rule(random: &mut Random) -> Rule {
    let mut when: Vec<Pattern> = (0..1 + random.below(3))
        .map(|_| (random.below(3), [(); 2].map(|()| random.below(7))))
        .collect();
    when[0].1[0] = 3;
    let bound: Vec<usize> = when
        .iter()
        .flat_map(|pattern| pattern.1)
        .filter(|term| (3..6).contains(term))
        .chain(0..3)
        .collect();
    let mut pattern = |has_gaps: bool| {
        (
            random.below(3),
            [(); 2].map(|()| {
                *bound.get(random.below(bound.len() + usize::from(has_gaps))).unwrap_or(&6)
            }),
        )
    };
    let (unless, retracts, asserts) = (pattern(true), pattern(true), pattern(false));
    let [has_unless, has_retracts, has_test] = [(); 3].map(|()| random.below(3) == 0);
    Rule {
        priority: random.below(4) / 3,
        when,
        unless: has_unless.then_some(unless),
        has_test,
        retracts: has_retracts.then_some(retracts),
        asserts,
    }
}

#[test]
fn rules_fire_as_in_a_plain_reference() {
    let show = |(relation, terms): Pattern| {
        format!(
            "r{relation}({}),",
            terms.map(|term| ["0", "1", "2", "?a", "?b", "?c", "_"][term]).join(", ")
        )
    };
    let mut firings = 0;
    for seed in 0..150 {
        let (random, resolve) =
            (&mut Random::keyed(seed, [3]), ["order", "recency", "specificity"][seed as usize % 3]);
        let rules: Vec<_> = (0..2 + random.below(4)).map(|_| random_rule(random)).collect();
        let starts: Vec<Vec<Pattern>> = (0..20)
            .map(|_| (0..6).map(|fact| (fact % 3, [random.below(3), random.below(3)])).collect())
            .collect();
        let rule = |(index, rule): (usize, &Rule)| {
            let when: String = rule
                .unless
                .map(|pattern| format!("!{}", show(pattern)))
                .into_iter()
                .chain(rule.when.iter().copied().map(show))
                .collect();
            let (test, retracts) = (
                if rule.has_test { "a != 0" } else { "" },
                rule.retracts.map(show).unwrap_or_default(),
            );
            format!(
                "<Rule priority='{}' when='{when}' if='{test}' retract='{retracts}' assert='{}' effect='tally := tally * 7 + {index} + 1 & 0xFFFF'/>",
                rule.priority,
                show(rule.asserts)
            )
        };
        let given: String =
            (0..6).map(|fact| format!("r{}({{x{fact}}}, {{y{fact}}}),", fact % 3)).collect();
        let nodes = format!(
            "<Sequence><AssertFacts facts='{given}'/><RuleSystem resolve='{resolve}' memory='32' budget='200000'>{}</RuleSystem></Sequence>",
            rules.iter().enumerate().map(rule).collect::<String>()
        );
        let mut simulation = open();
        let crowd = simulation.add_crowd(alert(&nodes).stand_ins(true)).unwrap();
        let ids = simulation.scatter(crowd, Scatter::count(starts.len())).unwrap();
        for (&id, (fact, (_, terms))) in ids
            .iter()
            .zip(&starts)
            .flat_map(|(id, start)| start.iter().enumerate().map(move |fact| (id, fact)))
        {
            ["x", "y"].iter().zip(terms).for_each(|(key, &term)| {
                simulation.set_value(id, &format!("{key}{fact}"), term as f32).unwrap()
            });
        }
        run(&mut simulation, 1);
        for (&id, (fired, facts)) in ids
            .iter()
            .zip(&starts)
            .filter_map(|(id, start)| Some((id, reference(&rules, resolve, start)?)))
        {
            let found: Vec<_> = simulation
                .facts(id)
                .unwrap()
                .into_iter()
                .map(|fact| (fact.relation, fact.arguments))
                .collect();
            let expected: Vec<_> = facts
                .iter()
                .map(|(relation, terms)| {
                    (format!("r{relation}"), terms.map(|term| Some((term as f32).into())).to_vec())
                })
                .collect();
            let tally = fired.iter().fold(0, |tally, rule| (tally * 7 + rule + 1) & 0xFFFF);
            assert_eq!(
                (found, simulation.number(id, "tally")),
                (expected, Ok(tally as f32)),
                "seed {seed}\n{nodes}"
            );
            firings += fired.len();
        }
    }
    assert!(firings > 8000, "{firings}");
}

#[test]
fn rules_chain_over_texts_run_actions_and_fire_once_for_the_same_facts() {
    let mut stage = Stage::new(
        "<Sequence>
            <RunOnce><AssertFacts facts='parent(ann, bob), parent(bob, cy), parent(cy, di)'/></RunOnce>
            <RetractFacts facts='parent(ann, _)' _skipIf='!disowned'/>
            <Fallback>
                <RuleSystem>
                    <Rule when='parent(?a, ?b)' assert='above(?a, ?b)'/>
                    <Rule when='above(?a, ?b), parent(?b, ?c)' assert='above(?a, ?c)'/>
                    <Rule when='above(?elder, di), !parent(_, ?elder)'><Do say='{elder}' until='{bowed}'/></Rule>
                </RuleSystem>
                <MatchFacts facts='above(ann, ?last)'/>
            </Fallback>
        </Sequence>",
    );
    assert_eq!(
        [stage.after(3), stage.set("bowed", 1.0).after(5), stage.set("disowned", 1.0).after(5)],
        ["+ann", "", "+bob"]
    );
    assert_eq!(
        (
            stage.simulation.facts(stage.agent).unwrap().len(),
            stage.simulation.value(stage.agent, "last")
        ),
        (8, Ok(Some("di".into())))
    );
}

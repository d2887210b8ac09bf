//! The chain of command.

use super::*;

const RANKS: [&str; 6] = ["squad", "platoon", "company", "brigade", "division", "army"];

/// An army of six ranks with two subordinates to each unit. Orders are passed down and reports up.
fn army() -> (Simulation, Vec<AgentId>, UnitId) {
    let mut simulation = open();
    RANKS.iter().for_each(|rank| simulation.add_rank(rank).unwrap());
    let duty = |rank| {
        format!(
            "<ForceSuccess><Sequence><ReadOrder rank='{rank}' task='{{task}}' place='{{place}}'/><GiveOrder rank='{rank}' task='{{task}}' place='{{place}}'/></Sequence></ForceSuccess>
            <ForceSuccess><Sequence><Leads rank='{rank}'/><ReadReports rank='{rank}' news='smoke' place='{{fire}}'/><SendReport rank='{rank}' news='smoke' place='{{fire}}'/></Sequence></ForceSuccess>"
        )
    };
    let own = "<SendReport rank='squad' news='smoke' place='7;7' _skipIf='!smells_smoke'/><ReadOrder task='{mine}' place='{goal}'/>";
    let crowd = simulation
        .add_crowd(
            alert(&format!("<Sequence>{}{own}</Sequence>", RANKS.map(duty).concat()))
                .value("smells_smoke", false),
        )
        .unwrap();
    let ids = simulation.scatter(crowd, Scatter::count(64)).unwrap();
    let mut units: Vec<_> =
        ids.chunks(2).map(|members| simulation.form_unit(members).unwrap()).collect();
    while units.len() > 1 {
        units = units.chunks(2).map(|parts| simulation.join_units(parts).unwrap()).collect();
    }
    (simulation, ids, units[0])
}

#[test]
fn orders_go_down_and_reports_up_a_rank_in_each_tick() {
    let (mut simulation, ids, army) = army();
    simulation.order_unit(army, "march", Some([3.0, 4.0])).unwrap();
    simulation.set_value(ids[63], "smells_smoke", true).unwrap();
    run(&mut simulation, 6);
    assert!(
        simulation.point(ids[63], "goal") == Ok(None)
            && simulation.unit(army).unwrap().report.is_some_and(|report| report.text == "smoke"
                && report.place == Some([7.0; 2])
                && report.tick == 5)
    );
    run(&mut simulation, 1);
    assert!(ids.iter().all(|&id| simulation.value(id, "mine") == Ok(Some("march".into()))
        && simulation.point(id, "goal") == Ok(Some([3.0, 4.0]))));
    assert_says(simulation.form_unit(&ids[..1]), "in a unit already");
    assert_says(simulation.join_units(&[army]), "needs 7 ranks");
}

#[test]
fn whoever_is_lost_the_most_senior_leads_and_orders_still_get_through() {
    let (mut simulation, mut ids, army) = army();
    let chains: Vec<Vec<UnitId>> =
        ids.iter().map(|&id| simulation.units_of(id).unwrap().collect()).collect();
    for round in 0..63 {
        let gone = ids.remove(if round % 3 == 0 { 0 } else { round * 7 % ids.len() });
        let led: Vec<_> = chains[gone.index()]
            .iter()
            .copied()
            .filter(|&unit| simulation.unit(unit).unwrap().leader == Some(gone))
            .collect();
        simulation.despawn(gone).unwrap();
        simulation.order_unit(army, &format!("plan {round}"), Some([0.0; 2])).unwrap();
        let members = |unit: UnitId| {
            ids.iter().copied().filter(|id| chains[id.index()].contains(&unit)).collect::<Vec<_>>()
        };
        let promoted = events_of(&mut simulation, 7).into_iter().filter_map(|event| {
            if let Event::Promoted { agent, unit, .. } = event { Some((unit, agent)) } else { None }
        });
        assert!(
            promoted.eq(led.into_iter().filter_map(|unit| Some((unit, *members(unit).first()?))))
        );
        for &unit in chains.iter().flatten() {
            let state = simulation.unit(unit).unwrap();
            assert_eq!(
                (state.leader, state.strength),
                (members(unit).first().copied(), members(unit).len())
            );
        }
        assert!(ids.iter().all(|&id| simulation.value(id, "mine") == Ok(Some(format!("plan {round}").into()))));
    }
    run(&mut simulation, 30);
    assert!(distance(&simulation, ids[0], simulation.unit(army).unwrap().centre) < 1e-4);
}

#[test]
fn a_squad_is_divided_into_roles_and_spread_across_its_way() {
    let mut simulation = open();
    simulation.add_rank("squad").unwrap();
    let nodes = "<Fallback><ReadOrder task='{role}' place='{post}'/><Sequence>
        <GiveOrder rank='squad' task='suppress' place='20;2' spread='2' parts='2'/><GiveOrder rank='squad' task='flank' place='9;9' part='1' parts='2'/>
    </Sequence></Fallback>";
    let crowd = simulation.add_crowd(alert(nodes)).unwrap();
    let ids = simulation.spawn_batch(crowd, (0..5).map(|y| Agent::at([0.0, y as f32]))).unwrap();
    simulation.form_unit(&ids).unwrap();
    run(&mut simulation, 2);
    let expected = [
        ("suppress", [20.0, 0.0]),
        ("suppress", [20.0, 2.0]),
        ("suppress", [20.0, 4.0]),
        ("flank", [9.0; 2]),
        ("flank", [9.0; 2]),
    ];
    for (id, (role, post)) in ids.into_iter().zip(expected) {
        assert_eq!(
            (simulation.value(id, "role"), simulation.point(id, "post")),
            (Ok(Some(role.into())), Ok(Some(post)))
        );
    }
}

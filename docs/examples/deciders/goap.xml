<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <Script code="hunger += 0.5"/>
      <Locate position="{here}"/>
      <GoapPlanner>
        <Fact name="hungry" is="hunger > 50"/>
        <Fact name="solvent" is="coins > 0"/>
        <Goal name="eat" needs="!hungry" priority="hunger"/>
        <Goal name="save" needs="solvent" priority="1"/>
        <Operator name="work" makes="solvent" cost="10 + distance(here, mill)">
          <MoveTo goal="{mill}"/>
          <Sleep msec="4000" _onSuccess="coins += 1"/>
        </Operator>
        <Operator name="buy" needs="solvent" makes="has_food, !solvent" cost="distance(here, inn)">
          <MoveTo goal="{inn}" _onSuccess="coins -= 1"/>
        </Operator>
        <Operator name="fish" makes="has_food" cost="15 + distance(here, pond)">
          <MoveTo goal="{pond}"/>
          <Sleep msec="6000"/>
        </Operator>
        <Operator name="eat" needs="has_food" makes="!hungry, !has_food">
          <Sleep msec="1000" _onSuccess="hunger := 0; meals += 1"/>
        </Operator>
      </GoapPlanner>
    </ReactiveSequence>
  </BehaviorTree>
</root>

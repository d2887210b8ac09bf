<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <Leads rank="squad"/>
      <Locate time="{now}"/>
      <ForceSuccess>
        <Sequence name="lead the platoon">
          <Leads rank="platoon" strength="{strength}"/>
          <Despawn _skipIf="now < 10 || strength < 18"/>
          <RunOnce>
            <GiveOrder rank="platoon" task="march" place="50;10" spread="8"/>
          </RunOnce>
          <ReadReports rank="platoon" news="there" count="{arrived}"/>
        </Sequence>
      </ForceSuccess>
      <ReadOrder rank="squad" place="{goal}"/>
      <Sequence name="lead the squad">
        <FormUp formation="wedge"/>
        <MoveTo goal="{goal}"/>
        <SendReport rank="squad" news="there"/>
      </Sequence>
    </ReactiveSequence>
  </BehaviorTree>
</root>

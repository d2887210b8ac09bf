<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <RunOnce>
        <Locate position="{home}"/>
      </RunOnce>
      <ForceSuccess>
        <CanSee position="{stranger}" _onSuccess="crowded := true" _onFailure="crowded := false"/>
      </ForceSuccess>
      <Script code="charge -= 0.3"/>
      <Subsumption>
        <Layer name="keep clear" when="crowded">
          <Flee from="{stranger}" distance="3"/>
        </Layer>
        <Layer name="charge" when="charge < 20" while="charge < 95">
          <MoveTo goal="{home}"/>
          <Sleep msec="2000" _onSuccess="charge := 100; charges += 1"/>
        </Layer>
        <Layer name="roam">
          <Wander pace="0.6"/>
        </Layer>
      </Subsumption>
    </ReactiveSequence>
  </BehaviorTree>
</root>

<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <ForceSuccess>
        <Recall position="{stranger}" msec="1000" _onSuccess="afraid := true" _onFailure="afraid := false"/>
      </ForceSuccess>
      <HtnPlanner>
        <Compound name="Live">
          <Method if="afraid" do="Run"/>
          <Method do="Stock, Build"/>
        </Compound>
        <Compound name="Stock">
          <Method if="logs >= 2"/>
          <Method do="Chop, Stock"/>
          <Method do="FetchAxe, Stock"/>
        </Compound>
        <Task name="Run">
          <Flee from="{stranger}" distance="5"/>
        </Task>
        <Task name="FetchAxe" if="!has_axe" effect="has_axe := true">
          <MoveTo goal="5;5"/>
        </Task>
        <Task name="Chop" if="has_axe" effect="logs += 1">
          <MoveTo goal="35;10"/>
          <Sleep msec="2000"/>
        </Task>
        <Task name="Build" effect="logs -= 2; huts += 1">
          <MoveTo goal="20;35"/>
          <Sleep msec="3000"/>
        </Task>
      </HtnPlanner>
    </ReactiveSequence>
  </BehaviorTree>
</root>

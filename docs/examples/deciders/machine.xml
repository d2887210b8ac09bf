<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <StateMachine state="{mood}">
      <State name="Calm">
        <Transition to="Alert" message="seen" arguments="who={stranger}" probability="0.8"/>
        <StateMachine history="true">
          <State name="Walk">
            <Transition to="Rest" on="end"/>
            <PickPoint around="20;20" within="20" point="{spot}"/>
            <MoveTo goal="{spot}" pace="0.4"/>
          </State>
          <State name="Rest">
            <Transition to="Walk" after_msec="3000"/>
          </State>
        </StateMachine>
      </State>
      <State name="Alert">
        <Enter>
          <MakeSound decibels="70"/>
        </Enter>
        <Exit>
          <Script code="warnings += 1"/>
        </Exit>
        <Transition to="Calm" on="end"/>
        <Transition to="Calm" after_msec="5000"/>
        <Chase who="{stranger}" reach="1.5"/>
      </State>
    </StateMachine>
  </BehaviorTree>
</root>

<root BTCPP_format="4">
  <BehaviorTree ID="Guest">
    <StateMachine>
      <State name="Queueing">
        <Transition to="Dancing"><IsInside/></Transition>
        <ForceSuccess><MoveTo goal="30;10"/></ForceSuccess>
      </State>
      <State name="Dancing">
        <Transition to="Leaving" if="dances >= 4"/>
        <Dance around="30;10" dances="{dances}"/>
      </State>
      <State name="Leaving">
        <Enter><SayGoodbye/></Enter>
      </State>
    </StateMachine>
  </BehaviorTree>
</root>

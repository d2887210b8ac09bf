<root BTCPP_format="4">
  <BehaviorTree ID="Guest">
    <Sequence>
      <MoveTo goal="24;10"/>
      <Repeat num_cycles="4"><Dance around="30;10"/></Repeat>
      <SayGoodbye/>
    </Sequence>
  </BehaviorTree>
</root>

<root BTCPP_format="4">
  <BehaviorTree ID="Courier">
    <Sequence>
      <PickPoint within="10" point="{door}"/>
      <MoveTo goal="{door}"/>
      <Script code="knocks += 1"/>
      <Sleep msec="1500"/>
    </Sequence>
  </BehaviorTree>
</root>

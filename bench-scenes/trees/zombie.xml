<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Zombie">
    <ReactiveFallback>
      <Sequence name="be shot">
        <Chance probability="0.0125"/>
        <Despawn/>
      </Sequence>
      <Sequence name="catch up, and be struck down">
        <Follow who="{player}" reach="0.4"/>
        <Despawn/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>

<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Survivor">
    <Sequence>
      <PickPoint within="80" point="{refuge}"/>
      <MoveTo goal="{refuge}"/>
    </Sequence>
  </BehaviorTree>
</root>

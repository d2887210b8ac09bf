<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Burglar">
    <ReactiveFallback>
      <Sequence name="give up">
        <ReceiveMessage type="caught"/>
        <Despawn/>
      </Sequence>
      <Sequence name="hide">
        <CanSee position="{guard}"/>
        <Fallback>
          <TakeCover threat="{guard}" within="12"/>
          <Flee from="{guard}" distance="14"/>
        </Fallback>
        <Sleep msec="3000"/>
      </Sequence>
      <Sequence name="force a lock">
        <PickPoint within="25" point="{loot}"/>
        <MoveTo goal="{loot}" pace="0.5"/>
        <MakeSound decibels="65"/>
        <Sleep msec="2000"/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>

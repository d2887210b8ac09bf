<root BTCPP_format="4">
  <BehaviorTree ID="Watchman">
    <ReactiveFallback>
      <Sequence name="stop and shout at whoever comes near">
        <CanSee within="2"/>
        <Stamp layer="noise" amount="5"/>
        <Sleep msec="1000"/>
      </Sequence>
      <Sequence name="stroll">
        <PickPoint within="{beat}" point="{next}"/>
        <MoveTo goal="{next}" pace="0.6"/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>

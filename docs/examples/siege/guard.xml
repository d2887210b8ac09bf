<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <!-- Runs at a raider who is near, the slower the better, and shoves them. -->
    <Sequence>
      <PickTarget among="unhidden" within="5" side="others" score="-other.distance - 2 * other.speed"
                  who="{prey}" _onSuccess="picks := picks + 1"/>
      <Timeout msec="2000"><Follow who="{prey}" reach="0.5"/></Timeout>
      <KnockBack who="{prey}" speed="4"/>
      <Sleep msec="1500"/>
    </Sequence>
  </BehaviorTree>
</root>

<root BTCPP_format="4">
  <!-- The network flees, and the tree keeps the rule of the game. -->
  <BehaviorTree ID="Evader">
    <ReactiveFallback>
      <Sequence name="caught">
        <CanSee team="0" within="0.8"/>
        <Despawn/>
      </Sequence>
      <FollowPolicy policy="evader"/>
    </ReactiveFallback>
  </BehaviorTree>
</root>

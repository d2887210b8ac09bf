<root BTCPP_format="4">
  <BehaviorTree ID="Leave">
    <Sequence>
      <RetryUntilSuccessful num_attempts="-1">
        <MoveTo goal="4;-3" pace="{pace}"/>
      </RetryUntilSuccessful>
      <Despawn/>
    </Sequence>
  </BehaviorTree>
</root>

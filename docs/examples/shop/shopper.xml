<root BTCPP_format="4">
  <include path="leave.xml"/>
  <BehaviorTree ID="Shopper">
    <Sequence>
      <Script code="wanted := 1 + floor(4 * random()); basket := 0"/>
      <Parallel name="browse until the basket is full or the shop closes" success_count="1">
        <WaitForMessage type="closing"/>
        <Repeat num_cycles="{wanted}">
          <Fallback>
            <UseObject kind="shelf" _onSuccess="basket += 1"/>
            <Sleep msec="1000"/>
          </Fallback>
        </Repeat>
      </Parallel>
      <RetryUntilSuccessful num_attempts="-1" _skipIf="basket == 0">
        <UseObject kind="till"/>
      </RetryUntilSuccessful>
      <SubTree ID="Leave" pace="1"/>
    </Sequence>
  </BehaviorTree>
</root>

<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Parallel>
      <KeepRunningUntilFailure>
        <Sequence>
          <WaitForMessage type="seen" arguments="who={newcomer}"/>
          <AssertFacts facts="met({newcomer})"/>
        </Sequence>
      </KeepRunningUntilFailure>
      <KeepRunningUntilFailure>
        <ForceSuccess>
          <RuleSystem resolve="recency" memory="24">
            <Rule name="greet" when="met(?who), !known(?who)" retract="met(?who)" assert="known(?who)" effect="greeted += 1"/>
            <Rule name="suspect" when="met(?who), known(?who)" retract="met(?who)" assert="loiters(?who)"/>
            <Rule name="follow" when="loiters(?who)" priority="1" retract="loiters(?who)" effect="followed += 1">
              <Timeout msec="4000">
                <Chase who="{who}" reach="2"/>
              </Timeout>
            </Rule>
          </RuleSystem>
        </ForceSuccess>
      </KeepRunningUntilFailure>
    </Parallel>
  </BehaviorTree>
</root>

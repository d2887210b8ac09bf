<root BTCPP_format="4">
  <include path="leave.xml"/>
  <BehaviorTree ID="Thief">
    <ReactiveFallback>
      <Sequence name="go quietly">
        <ReceiveMessage type="arrest"/>
        <Despawn/>
      </Sequence>
      <Sequence name="steal, keep out of sight and slip away">
        <UseObject kind="shelf" pace="0.5"/>
        <Locate position="{here}"/>
        <MakeSound decibels="55"/>
        <SendMessage type="theft" arguments="place={here}" team="1" delay_msec="1500"/>
        <ForceSuccess>
          <Sequence>
            <Recall position="{guard}"/>
            <TakeCover threat="{guard}" within="8"/>
            <Sleep msec="2000"/>
          </Sequence>
        </ForceSuccess>
        <SubTree ID="Leave" pace="0.8"/>
      </Sequence>
    </ReactiveFallback>
  </BehaviorTree>
</root>

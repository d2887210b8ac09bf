<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <ReactiveSequence>
      <Script code="alarm := max(alarm - 0.2, 0)"/>
      <ForceSuccess>
        <ReceiveMessage type="theft" arguments="place={scene}" each="alarm := 15"/>
      </ForceSuccess>
      <UtilitySelector scores="alarm > 0 ? 3 : 0; alarm > 0 ? 2 : 0; 1.5; 1">
        <Sequence name="make an arrest">
          <CanSee who="{thief}"/>
          <Chase who="{thief}"/>
          <SendMessage type="arrest" to="{thief}" _onSuccess="arrests += 1; alarm := 0"/>
        </Sequence>
        <MoveTo name="run to the theft" goal="{scene}"/>
        <Sequence name="stop and turn to a noise">
          <Recall sense="hearing" msec="400" position="{noise}"/>
          <Stop/>
          <Face point="{noise}"/>
          <Sleep msec="1500"/>
        </Sequence>
        <Sequence name="patrol">
          <PickPoint within="12" around="12;8" point="{next}"/>
          <MoveTo goal="{next}" pace="0.3"/>
        </Sequence>
      </UtilitySelector>
    </ReactiveSequence>
  </BehaviorTree>
</root>

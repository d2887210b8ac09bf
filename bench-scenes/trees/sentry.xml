<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4" main_tree_to_execute="Sentry">
  <BehaviorTree ID="Sentry">
    <Sequence>
      <Locate position="{post}"/>
      <Script code="duty := 'watching'; is_alert := false"/>
      <KeepRunningUntilFailure>
        <ForceSuccess>
          <ReactiveFallback>
            <ReactiveSequence name="pursue">
              <CanSee who="{thief}" position="{clue}"/>
              <Script code="duty = 'pursuing'; is_alert = true"/>
              <Sequence>
                <SendMessage type="alarm" arguments="place={clue}" within="8" team="0"/>
                <Follow who="{thief}" reach="0.5"/>
                <SendMessage type="caught" to="{thief}"/>
              </Sequence>
            </ReactiveSequence>
            <Sequence name="take up a clue" _skipIf="is_alert">
              <Fallback>
                <ReceiveMessage type="alarm" arguments="place={clue}" each="is_alert = true"/>
                <Recall sense="hearing" msec="400" position="{clue}"/>
              </Fallback>
              <Script code="is_alert = true"/>
            </Sequence>
            <SubTree ID="Investigate" _autoremap="true" _skipIf="!is_alert"/>
            <Sequence name="return and keep watch">
              <Script code="duty = 'returning'"/>
              <MoveTo goal="{post}" pace="0.5"/>
              <Script code="duty = 'watching'"/>
              <Sleep msec="4000"/>
              <PickPoint around="{post}" within="5" point="{beat}"/>
              <MoveTo goal="{beat}" pace="0.35"/>
              <MoveTo goal="{post}" pace="0.35"/>
            </Sequence>
          </ReactiveFallback>
        </ForceSuccess>
      </KeepRunningUntilFailure>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Investigate">
    <Sequence _onSuccess="is_alert = false" _onFailure="is_alert = false">
      <Script code="duty = 'investigating'"/>
      <MoveTo goal="{clue}" pace="0.8"/>
      <Script code="duty = 'searching'"/>
      <Repeat num_cycles="3">
        <Sequence>
          <PickPoint around="{clue}" within="6" point="{spot}"/>
          <MoveTo goal="{spot}" pace="0.5"/>
        </Sequence>
      </Repeat>
      <ForceSuccess>
        <ReceiveMessage type="alarm" each="is_alert = false"/>
      </ForceSuccess>
    </Sequence>
  </BehaviorTree>
</root>

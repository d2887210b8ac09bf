<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Citizen">
    <ReactiveSequence>
      <Stamp layer="bustle" amount="0.2"/>
      <SampleInfluence layer="alarm" value="{alarm}"/>
      <ReactiveFallback>
        <Sequence name="cry out and back away from a thief">
          <CanSee within="1.5" position="{thief}"/>
          <Stamp layer="alarm" amount="1"/>
          <Flee from="{thief}" distance="3"/>
        </Sequence>
        <Sequence name="leave a commotion">
          <IsAbove value="{alarm}" threshold="1.5"/>
          <Parallel success_count="1">
            <FollowInfluence layer="alarm" direction="down"/>
            <Sleep msec="1500"/>
          </Parallel>
        </Sequence>
        <Sequence name="finish the errand in hand, then run another">
          <ForceSuccess>
            <MoveTo goal="{errand}" pace="0.8"/>
          </ForceSuccess>
          <PickPoint within="100" point="{errand}"/>
          <MoveTo goal="{errand}" pace="0.8"/>
        </Sequence>
      </ReactiveFallback>
    </ReactiveSequence>
  </BehaviorTree>
</root>

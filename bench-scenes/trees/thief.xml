<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Thief">
    <ReactiveSequence>
      <Stamp layer="bustle" amount="0.2"/>
      <SampleInfluence layer="bustle" value="{bustle}"/>
      <ReactiveFallback>
        <Sequence name="run from a guard">
          <CanSee position="{guard}"/>
          <Flee from="{guard}" distance="15"/>
        </Sequence>
        <Sequence name="pick a pocket and slip into the crowd">
          <IsAbove value="{bustle}" threshold="3"/>
          <Chance probability="0.05"/>
          <Stamp layer="alarm" amount="10"/>
          <Parallel success_count="1">
            <FollowInfluence layer="bustle" pace="0.6"/>
            <Sleep msec="2000"/>
          </Parallel>
        </Sequence>
        <Sequence name="prowl">
          <PickPoint within="50" point="{haunt}"/>
          <MoveTo goal="{haunt}" pace="0.4"/>
        </Sequence>
      </ReactiveFallback>
    </ReactiveSequence>
  </BehaviorTree>
</root>

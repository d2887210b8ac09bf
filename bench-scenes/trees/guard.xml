<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Guard">
    <ReactiveSequence>
      <Stamp layer="bustle" amount="0.2"/>
      <SampleInfluence layer="alarm" value="{alarm}"/>
      <ReactiveFallback>
        <Sequence name="chase a thief">
          <CanSee/>
          <Chase reach="1"/>
          <Stamp layer="alarm" amount="0.5"/>
        </Sequence>
        <Sequence name="look into a commotion">
          <IsAbove value="{alarm}" threshold="0.1"/>
          <Chance probability="0.2"/>
          <Parallel success_count="1">
            <FollowInfluence layer="alarm" pace="0.7"/>
            <Sleep msec="3000"/>
          </Parallel>
        </Sequence>
        <Sequence name="patrol a round and return">
          <Locate position="{post}"/>
          <PickPoint around="{post}" within="40" point="{beat}"/>
          <MoveTo goal="{beat}" pace="0.45"/>
          <PickPoint around="{post}" within="40" point="{beat}"/>
          <MoveTo goal="{beat}" pace="0.45"/>
          <MoveTo goal="{post}" pace="0.45"/>
        </Sequence>
      </ReactiveFallback>
    </ReactiveSequence>
  </BehaviorTree>
</root>

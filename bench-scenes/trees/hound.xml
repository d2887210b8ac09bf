<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Hound">
    <ReactiveFallback>
      <Sequence name="share a kill, and rest">
        <ReceiveMessage type="kill" arguments="place={carcass}"/>
        <MoveTo goal="{carcass}" pace="0.6"/>
        <Sleep msec="20000"/>
      </Sequence>
      <Sequence name="run a deer down">
        <CanSee who="{deer}" position="{spot}"/>
        <ForceSuccess>
          <Cooldown msec="5000">
            <Sequence>
              <MakeSound decibels="62"/>
              <SendMessage type="howl" arguments="place={spot}" within="20" team="1"/>
            </Sequence>
          </Cooldown>
        </ForceSuccess>
        <Chase who="{deer}" reach="1.2"/>
        <SendMessage type="bite" to="{deer}" arguments="damage=15"/>
        <Sleep msec="800"/>
      </Sequence>
      <Sequence name="answer a howl">
        <ReceiveMessage type="howl" arguments="place={spot}"/>
        <Timeout msec="3000">
          <MoveTo goal="{spot}"/>
        </Timeout>
      </Sequence>
      <ReactiveSequence name="follow the scent">
        <Recall sense="smell" msec="500"/>
        <FollowInfluence layer="scent" pace="0.6"/>
      </ReactiveSequence>
      <Wander pace="0.4"/>
    </ReactiveFallback>
  </BehaviorTree>
</root>

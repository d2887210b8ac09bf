<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Deer">
    <ReactiveSequence>
      <ForceSuccess>
        <ReceiveMessage type="bite" arguments="damage={damage}" each="health -= damage"/>
      </ForceSuccess>
      <Sequence name="fall" _skipIf="health > 0">
        <Locate position="{here}"/>
        <SendMessage type="kill" arguments="place={here}" within="12" team="1"/>
        <Despawn/>
      </Sequence>
      <Script code="breath = min(breath + 0.25, 30)"/>
      <ReactiveFallback>
        <ReactiveSequence name="bolt from a hound, until out of breath">
          <CanSee position="{hound}"/>
          <Script code="breath = max(breath - 1, 0); pace := breath > 0 ? 1 : 0.5"/>
          <Flee from="{hound}" distance="30" pace="{pace}"/>
        </ReactiveSequence>
        <Sequence name="hide from one that was seen or heard">
          <Recall position="{hound}" msec="1000"/>
          <TakeCover threat="{hound}" within="15" pace="0.7"/>
          <Sleep msec="3000"/>
        </Sequence>
        <RandomChoice name="graze" weights="1; 2">
          <Sleep msec="2000"/>
          <Timeout msec="5000">
            <Wander pace="0.25"/>
          </Timeout>
        </RandomChoice>
      </ReactiveFallback>
    </ReactiveSequence>
  </BehaviorTree>
</root>

<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Quarry">
    <Sequence>
      <ReceiveMessage type="bite" arguments="damage={damage}" each="health -= damage"/>
      <Sequence name="fall" _skipIf="health > 0">
        <Locate position="{here}"/>
        <SendMessage type="kill" arguments="place={here}" within="12" team="1"/>
        <Despawn/>
      </Sequence>
    </Sequence>
  </BehaviorTree>
</root>

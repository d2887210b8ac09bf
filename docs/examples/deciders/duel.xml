<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <ForceSuccess>
        <ReceiveMessage type="shot" arguments="damage={wound}" each="health -= wound; score -= wound"/>
      </ForceSuccess>
      <Script code="age += 0.2"/>
      <Despawn _skipIf="health > 0 && age < 60"/>
      <Locate position="{here}"/>
      <ReactiveFallback>
        <ReactiveSequence>
          <CanSee who="{foe}" position="{there}" _onSuccess="range := distance(here, there)"/>
          <LearningSelector observe="ammo == 0; range < 4; range < 8; health < 40" reward="score">
            <Sequence name="back off">
              <ScriptCondition code="health < 40 && range < 8"/>
              <Flee from="{there}" distance="12"/>
            </Sequence>
            <Sequence name="reload">
              <ScriptCondition code="ammo == 0"/>
              <Sleep msec="800" _onSuccess="ammo := 4"/>
            </Sequence>
            <Sequence name="close in">
              <ScriptCondition code="range >= 4"/>
              <Seek point="{there}" reach="2"/>
            </Sequence>
            <Sequence name="shoot">
              <Script _failureIf="ammo == 0" code="ammo -= 1; damage := random() * range < 4 ? 20 : 0; score += damage"/>
              <SendMessage type="shot" to="{foe}" arguments="damage={damage}"/>
              <Sleep msec="400"/>
            </Sequence>
          </LearningSelector>
        </ReactiveSequence>
        <Wander pace="0.5"/>
      </ReactiveFallback>
    </ReactiveSequence>
  </BehaviorTree>
</root>

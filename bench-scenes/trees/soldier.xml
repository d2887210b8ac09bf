<?xml version="1.0" encoding="UTF-8"?>
<!-- Every soldier has this tree, so that any can take over a command. OURS and THEIRS stand for the sides' layers. -->
<root BTCPP_format="4" main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <ReactiveSequence>
      <ForceSuccess>
        <ReceiveMessage type="shot" arguments="damage={wound}" each="health -= wound"/>
      </ForceSuccess>
      <Despawn _skipIf="health > 0"/>
      <ForceSuccess>
        <ReadOrder task="{role}" place="{post}"/>
      </ForceSuccess>
      <Parallel>
        <KeepRunningUntilFailure>
          <ForceSuccess>
            <ReactiveSequence>
              <Leads rank="squad" strength="{strength}"/>
              <ForceSuccess>
                <SubTree ID="Staff" _autoremap="true"/>
              </ForceSuccess>
              <SubTree ID="Squad" _autoremap="true"/>
            </ReactiveSequence>
          </ForceSuccess>
        </KeepRunningUntilFailure>
        <SubTree ID="Soldier" _autoremap="true"/>
      </Parallel>
    </ReactiveSequence>
  </BehaviorTree>

  <!-- From the lowest command up, since whoever does not lead a platoon leads nothing higher. -->
  <BehaviorTree ID="Staff">
    <Sequence>
      <Leads rank="platoon"/>
      <ForceSuccess name="send the squads to the objective, or to a fight near it">
        <Sequence>
          <ReadOrder rank="platoon" place="{aim}"/>
          <ForceSuccess>
            <Sequence>
              <ReadReports rank="platoon" news="contact" msec="1000" place="{trouble}"/>
              <SendReport rank="platoon" news="contact" place="{trouble}"/>
              <Script code="aim := distance(trouble, aim) < 10 ? aim + (trouble - aim) * 0.5 : aim"/>
            </Sequence>
          </ForceSuccess>
          <ScriptCondition code="!sent_to || distance(aim, sent_to) > 3"/>
          <GiveOrder rank="platoon" task="take" place="{aim}" spread="4" _onSuccess="sent_to := aim"/>
        </Sequence>
      </ForceSuccess>
      <Leads rank="company"/>
      <ForceSuccess name="share the flags out, sooner if there is fighting">
        <Sequence>
          <ReadOrder rank="company" task="{task}" place="{field}"/>
          <Locate time="{now}"/>
          <ForceSuccess>
            <ReadReports rank="company" news="contact" msec="1000" count="{fights}"/>
          </ForceSuccess>
          <ScriptCondition code="task == 'attack' && now >= planned_at + (fights > 0 ? 8 : 12) * has_planned && random() < 0.3"/>
          <ChooseObjectives rank="company" task="take" kind="flag" friends="OURS" foes="THEIRS" around="{field}" within="{reach}"
                            iterations="{iterations}" _onSuccess="planned_at := now; has_planned := true"/>
        </Sequence>
      </ForceSuccess>
      <Leads rank="brigade"/>
      <IfThenElse>
        <ReadOrder rank="brigade" task="{task}"/>
        <GiveOrder rank="brigade" task="{task}"/>
        <AlwaysSuccess/>
      </IfThenElse>
      <Leads rank="division"/>
      <IfThenElse>
        <ReadOrder rank="division" task="{task}"/>
        <GiveOrder rank="division" task="{task}"/>
        <AlwaysSuccess/>
      </IfThenElse>
      <ReadOrder rank="army" task="{task}"/>
      <GiveOrder rank="army" task="{task}"/>
    </Sequence>
  </BehaviorTree>

  <BehaviorTree ID="Squad">
    <ReactiveSequence>
      <ReadOrder rank="squad" place="{objective}"/>
      <Locate position="{here}"/>
      <ForceSuccess>
        <Sequence _onSuccess="contact := true" _onFailure="contact := false">
          <Recall position="{enemy}" msec="2000"/>
          <SendReport rank="squad" news="contact" place="{enemy}"/>
        </Sequence>
      </ForceSuccess>
      <Script code="far := distance(here, objective) > 8; strong := strength >= 5"/>
      <HtnPlanner max_steps="3">
        <Compound name="Act">
          <Method if="contact && strong" do="Deploy, Suppress, Flank"/>
          <Method if="contact || !far" do="Deploy, Hold"/>
          <Method do="March"/>
        </Compound>
        <Task name="March">
          <GiveOrder rank="squad" task="march"/>
          <FormUp formation="wedge"/>
          <Script code="bound := objective"/>
          <MoveTo goal="{bound}" _while="distance(bound, objective) < 3"/>
        </Task>
        <Task name="Deploy">
          <BreakRanks/>
          <Stop _skipIf="role != 'march'"/>
        </Task>
        <Task name="Hold">
          <GiveOrder rank="squad" task="hold" place="{objective}" spread="1"/>
          <Sleep msec="3000"/>
        </Task>
        <Task name="Suppress">
          <GiveOrder rank="squad" task="suppress" place="{here}" spread="1.5" part="0" parts="2"/>
        </Task>
        <Task name="Flank">
          <Script code="away := (here - enemy) * (y(objective) > y(here) ? 0.7 : -0.7) * (x(here) > x(enemy) ? 1 : -1); side := enemy + point(-y(away), x(away))"/>
          <GiveOrder rank="squad" task="flank" place="{side}" spread="1" part="1" parts="2"/>
          <Sleep msec="5000"/>
        </Task>
      </HtnPlanner>
    </ReactiveSequence>
  </BehaviorTree>

  <BehaviorTree ID="Soldier">
    <StateMachine>
      <State name="Follow">
        <Transition to="Fight" if="role && role != 'march'"/>
      </State>
      <State name="Fight">
        <Transition to="Follow" if="role == 'march'"/>
        <StateMachine>
          <State name="Advance">
            <Enter>
              <Script code="notice := role == 'flank' ? 9 : 20; going_to := post"/>
            </Enter>
            <Transition to="Fire">
              <CanSee within="{notice}"/>
            </Transition>
            <Transition to="Advance" if="going_to != post"/>
            <ForceSuccess>
              <MoveTo goal="{post}"/>
            </ForceSuccess>
            <Script code="notice := 20"/>
            <Sleep msec="4000"/>
          </State>
          <State name="Fire">
            <Enter>
              <Stop/>
            </Enter>
            <Transition to="Advance" on="failure"/>
            <Transition to="Reload" if="ammo == 0"/>
            <CanSee who="{target}" position="{threat}"/>
            <Face point="{threat}"/>
            <Locate position="{here}"/>
            <Script code="ammo -= 1; damage := random() * distance(here, threat) < 1.6 ? 34 : 0"/>
            <SendMessage type="shot" to="{target}" arguments="damage={damage}"/>
            <Sleep msec="600"/>
          </State>
          <State name="Reload">
            <Transition to="Advance" on="end"/>
            <ForceSuccess>
              <Timeout msec="2500">
                <TakeCover threat="{threat}" within="5"/>
              </Timeout>
            </ForceSuccess>
            <Sleep msec="1500" _onSuccess="ammo := 6"/>
            <Face point="{threat}"/>
          </State>
        </StateMachine>
      </State>
    </StateMachine>
  </BehaviorTree>
</root>

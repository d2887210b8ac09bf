<root BTCPP_format="4">
  <BehaviorTree ID="CourierAnimator">
    <StateMachine>
      <State name="Ground">
        <Transition to="Ladder" if="on_link"/>
        <Transition to="Knock" if="knocks != shown"/>
        <BlendClips by="speed">
          <Clip clip="idle" at="0" msec="2000" time="random()"/>
          <Clip clip="walk" at="1.4" stride="1.4"/>
          <Clip clip="run" at="4" stride="2.6"/>
        </BlendClips>
      </State>
      <State name="Ladder">
        <Transition to="Ground" if="!on_link"/>
        <PlayClip clip="climb" time="link_progress"/>
      </State>
      <State name="Knock">
        <Enter><Script code="shown := knocks"/></Enter>
        <Transition to="Ground" on="end"/>
        <PlayClip clip="knock" msec="800" mode="once" fade_msec="100"/>
      </State>
    </StateMachine>
  </BehaviorTree>
</root>

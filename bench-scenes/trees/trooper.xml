<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Trooper">
    <Sequence>
      <!-- A squad gets a new order every 20 s. Its number and the order's give all its members one objective. -->
      <Locate time="{now}"/>
      <Script code="phase := squad * 0.618034 - floor(squad * 0.618034); order := floor(now / 20 + phase)"/>
      <Script code="across := squad * 0.7548777 + order * 0.41; along := squad * 0.5698403 + order * 0.73"/>
      <Script code="objective := point(2 + (side - 4) * (across - floor(across)), 2 + (side - 4) * (along - floor(along)))"/>
      <Script code="left := 20000 * (order + 1 - phase) - 1000 * now"/>
      <Parallel name="until the next order" success_count="1" failure_count="2">
        <Sequence>
          <ForceSuccess>
            <MoveTo goal="{objective}"/>
          </ForceSuccess>
          <Sleep msec="20000"/>
        </Sequence>
        <Sleep msec="{left}"/>
      </Parallel>
    </Sequence>
  </BehaviorTree>
</root>

<!-- A quadruped of 6.4 kg with two servos in each leg, whose knees point at each other. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.004"/>

  <default>
    <!-- Its parts touch the floor, and not each other. -->
    <geom conaffinity="0" friction="0.9"/>
    <joint axis="0 1 0" armature="0.004" damping="0.05"/>
    <position kp="40" kv="0.6" forcerange="-14 14"/>
    <default class="hip"><joint range="-2 2"/></default>
    <default class="knee"><joint range="-2.8 2.8"/></default>
    <default class="thigh"><geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.018" mass="0.35"/></default>
    <default class="shin"><geom type="capsule" fromto="0 0 0 0 0 -0.15" size="0.011" mass="0.1"/></default>
    <default class="foot"><geom type="sphere" pos="0 0 -0.17" size="0.02" mass="0.03"/></default>
  </default>

  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1" conaffinity="1"/>
    <body name="trunk" pos="0 0 0.36">
      <freejoint name="root"/>
      <geom type="box" size="0.21 0.085 0.04" mass="4.48"/>
      <body name="front_left_thigh" pos="0.17 0.11 0">
        <joint name="front_left_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="front_left_shin" pos="0 0 -0.17">
          <joint name="front_left_knee" class="knee"/>
          <geom class="shin"/>
          <geom class="foot"/>
          <site name="front_left_foot" pos="0 0 -0.17"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.17 -0.11 0">
        <joint name="front_right_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="front_right_shin" pos="0 0 -0.17">
          <joint name="front_right_knee" class="knee"/>
          <geom class="shin"/>
          <geom class="foot"/>
          <site name="front_right_foot" pos="0 0 -0.17"/>
        </body>
      </body>
      <body name="rear_left_thigh" pos="-0.17 0.11 0">
        <joint name="rear_left_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="rear_left_shin" pos="0 0 -0.17">
          <joint name="rear_left_knee" class="knee"/>
          <geom class="shin"/>
          <geom class="foot"/>
          <site name="rear_left_foot" pos="0 0 -0.17"/>
        </body>
      </body>
      <body name="rear_right_thigh" pos="-0.17 -0.11 0">
        <joint name="rear_right_hip" class="hip"/>
        <geom class="thigh"/>
        <body name="rear_right_shin" pos="0 0 -0.17">
          <joint name="rear_right_knee" class="knee"/>
          <geom class="shin"/>
          <geom class="foot"/>
          <site name="rear_right_foot" pos="0 0 -0.17"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_hip" joint="front_left_hip"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_hip" joint="front_right_hip"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="rear_left_hip" joint="rear_left_hip"/>
    <position name="rear_left_knee" joint="rear_left_knee"/>
    <position name="rear_right_hip" joint="rear_right_hip"/>
    <position name="rear_right_knee" joint="rear_right_knee"/>
  </actuator>

  <keyframe>
    <key name="crouch" qpos="0 0 0.127209603  1 0 0 0  1.25 -2.5  1.25 -2.5  -1.25 2.5  -1.25 2.5"
         ctrl="1.25 -2.5  1.25 -2.5  -1.25 2.5  -1.25 2.5"/>
    <key name="stand" qpos="0 0 0.280046344  1 0 0 0  0.7 -1.4  0.7 -1.4  -0.7 1.4  -0.7 1.4"
         ctrl="0.7 -1.4  0.7 -1.4  -0.7 1.4  -0.7 1.4"/>
  </keyframe>
</mujoco>

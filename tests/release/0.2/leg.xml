<mujoco>
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" armature="0.01" damping="0.1"/>
    <geom type="capsule" size="0.02" mass="0.3" conaffinity="0"/>
    <position kp="30" kv="0.5"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 0.1" conaffinity="1"/>
    <body name="trunk" pos="0 0 0.52">
      <joint name="rail" type="slide" axis="0 0 1" armature="0" damping="0"/>
      <geom type="sphere" size="0.07" mass="3"/>
      <body name="thigh">
        <joint name="hip" range="-1.5 1.5"/>
        <geom fromto="0 0 0  0 0 -0.25"/>
        <body name="shin" pos="0 0 -0.25">
          <joint name="knee" range="-2.6 0"/>
          <geom fromto="0 0 0  0 0 -0.25"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="hip"/>
    <position joint="knee"/>
  </actuator>
  <keyframe>
    <key name="crouch" qpos="-0.189 0.9 -1.8" ctrl="0.9 -1.8"/>
  </keyframe>
</mujoco>

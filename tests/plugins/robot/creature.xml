<!-- Each kind of joint, spring, tendon and actuator that acts without a constraint, in three trees. -->
<mujoco model="creature">
  <compiler angle="radian"/>
  <option timestep="0.004" gravity="0.3 -0.2 -9"/>
  <default>
    <geom type="capsule" size="0.03" contype="0" conaffinity="0"/>
    <joint armature="0.01" damping="0.05"/>
  </default>
  <worldbody>
    <body name="trunk" pos="0.1 0.2 1" euler="0.1 0.2 0.3">
      <joint name="root" type="free" stiffness="0.7"/>
      <geom type="box" size="0.2 0.1 0.05" pos="0.02 0 0.01" euler="0.2 0 0.1"/>
      <site name="nose" pos="0.25 0 0.02" euler="0 0.4 0.1"/>
      <body name="tail" pos="-0.2 0 0" euler="0 0.3 2.8" gravcomp="0.6">
        <joint name="wag" type="ball" pos="0.01 0.02 0" stiffness="1.5"/>
        <joint name="stretch" type="slide" axis="1 0.2 0" stiffness="40" springref="0.02"/>
        <geom fromto="0 0 0 0.25 0.02 0"/>
        <body pos="0.25 0 0" euler="0.5 0 0">
          <geom type="ellipsoid" size="0.05 0.03 0.02"/>
        </body>
      </body>
      <body name="thigh" pos="0.1 0.1 -0.05" gravcomp="1">
        <joint name="roll" axis="1 0 0" pos="0 0.01 0.02" ref="0.2" actuatorgravcomp="true" actuatorfrcrange="-0.4 0.4"/>
        <joint name="pitch" axis="0 1 0.1" pos="0.02 0 0" stiffness="3" springref="-0.3"/>
        <geom fromto="0 0 0 0 0.02 -0.2"/>
        <body name="shin" pos="0 0.02 -0.2" euler="0 0.6 0">
          <joint name="knee" axis="0 1 0"/>
          <geom type="cylinder" fromto="0 0 0 0 0 -0.2"/>
        </body>
      </body>
    </body>
    <body name="post" pos="1 0 0" euler="0 0 0.5">
      <geom size="0.02 0.3"/>
      <body name="cart" pos="0 0 0.4">
        <joint name="rail" type="slide" axis="1 0 0" ref="0.1"/>
        <joint name="tilt" axis="0 1 0" pos="0 0 0.1"/>
        <geom type="sphere" size="0.06" pos="0.05 0 0"/>
      </body>
    </body>
    <body name="stone" pos="-1 0 0.5">
      <freejoint name="toss"/>
      <geom type="box" size="0.05 0.08 0.11" pos="0.01 0.02 0"/>
    </body>
  </worldbody>
  <tendon>
    <fixed name="hamstring" stiffness="5" damping="0.2" springlength="-0.05 0.05">
      <joint joint="pitch" coef="0.7"/>
      <joint joint="knee" coef="-0.4"/>
    </fixed>
  </tendon>
  <actuator>
    <motor name="roller" joint="roll" gear="3" ctrlrange="-0.5 0.5"/>
    <position name="lifter" joint="pitch" kp="8" kv="0.3" gear="1.5" damping="0.02" armature="0.003"/>
    <velocity name="pusher" joint="rail" kv="2" forcerange="-0.6 0.6"/>
    <general name="puller" tendon="hamstring" gaintype="affine" gainprm="1 0.3 -0.2" biastype="affine" biasprm="0.1 -2 -0.1"/>
    <motor name="wagger" joint="wag" gear="0.2 -0.1 0.3"/>
    <motor name="rocket" joint="toss" gear="0 1 2 0.01 0 0.02"/>
  </actuator>
  <keyframe>
    <key name="tossed" ctrl="0.1 0.2 0.05 0.4 -0.5 0.3"
         qpos="0 0.1 1.2 0.8 0.2 -0.4 0.4  0.9 0.1 0.3 -0.3 0.03  0.1 0.4 -0.6  0.2 0.3  -1 0 0.5 0.6 0 0.8 0"
         qvel="0.3 -0.2 1 1 -2 0.5  0.7 1.1 -0.4 0.1  0.5 -1 2  0.1 1  0.2 0 1 3 -1 2"/>
  </keyframe>
</mujoco>

<!-- The arm of arm.urdf, with what that leaves out: viscous damping, dry friction and rotor inertia. -->
<mujoco>
  <option gravity="0 -9.81 0" timestep="0.002" integrator="RK4"/>
  <size nstack="2000" njmax="8" nconmax="1"/>
  <worldbody>
    <body name="upper">
      <inertial pos="0 -0.2 0" mass="1" diaginertia="0.014 0.001 0.014"/>
      <joint name="shoulder" axis="0 0 1" damping="0.3" frictionloss="0.1" armature="0.04"/>
      <body name="fore" pos="0 -0.4 0">
        <inertial pos="0 -0.2 0" mass="0.8" diaginertia="0.011 0.001 0.011"/>
        <joint name="elbow" axis="0 0 1" damping="0.15" frictionloss="0.04" armature="0.02"/>
      </body>
    </body>
  </worldbody>
</mujoco>

<?xml version="1.0"?>
<!-- Three bars in a chain. The scene pins the last one to the ground, which is the fourth. -->
<robot name="four_bar">
  <link name="ground"/>
  <link name="crank">
    <inertial><origin xyz="0.07 0 0"/><mass value="0.1"/><inertia ixx="1e-5" iyy="2e-4" izz="2e-4"/></inertial>
  </link>
  <link name="coupler">
    <inertial><origin xyz="0.25 0.1 0"/><mass value="0.3"/><inertia ixx="2e-3" iyy="5e-3" izz="7e-3"/></inertial>
  </link>
  <link name="rocker">
    <inertial><origin xyz="0.2 0 0"/><mass value="0.2"/><inertia ixx="1e-5" iyy="3e-3" izz="3e-3"/></inertial>
  </link>
  <joint name="shaft" type="continuous">
    <parent link="ground"/><child link="crank"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="crank_pin" type="continuous">
    <parent link="crank"/><child link="coupler"/><origin xyz="0.15 0 0"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="rocker_pin" type="continuous">
    <parent link="coupler"/><child link="rocker"/><origin xyz="0.5 0 0"/><axis xyz="0 0 1"/>
  </joint>
</robot>

<?xml version="1.0"?>
<robot name="arm">
  <link name="base"/>
  <link name="upper">
    <inertial><origin xyz="0 0 0.1" rpy="0 1 0"/><mass value="1"/>
      <inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>
    <collision><geometry><cylinder radius="0.1" length="1e0"/></geometry></collision>
    <collision><geometry><box size="1 2 3"/></geometry></collision>
  </link>
  <link name="tip">
    <collision><geometry><sphere radius="0.1"/></geometry></collision>
    <collision><geometry><mesh filename="tip.stl"/></geometry></collision>
  </link>
  <link name="tool"/>
  <joint name="a" type="revolute"><parent link="base"/><child link="upper"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/><dynamics damping="0.1" friction="0.2"/></joint>
  <joint name="b" type="continuous"><parent link="upper"/><child link="tip"/><origin xyz="1e2 0 0"/>
    <mimic joint="a" multiplier="2" offset="1"/></joint>
  <joint name="c" type="fixed"><parent link="tip"/><child link="tool"/></joint>
</robot>

<?xml version="1.0"?>
<!-- Two links in the x-y plane. The forearm ends in a bat. -->
<robot name="two_link">
  <link name="base"/>
  <link name="upper">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="1.2"/>
      <inertia ixx="0.002" iyy="0.026" izz="0.026" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="fore">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="0.9"/>
      <inertia ixx="0.001" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.35 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.03" length="0.3"/></geometry>
    </collision>
  </link>
  <link name="hand"/>
  <joint name="shoulder" type="continuous">
    <parent link="base"/>
    <child link="upper"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper"/>
    <child link="fore"/>
    <origin xyz="0.5 0 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="wrist" type="fixed">
    <parent link="fore"/>
    <child link="hand"/>
    <origin xyz="0.35 0 0"/>
  </joint>
</robot>

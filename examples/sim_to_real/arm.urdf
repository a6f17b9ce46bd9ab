<?xml version="1.0"?>
<robot name="arm">
  <link name="base"/>
  <link name="upper">
    <inertial>
      <origin xyz="0 -0.2 0"/>
      <mass value="1"/>
      <inertia ixx="0.014" iyy="0.001" izz="0.014" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="fore">
    <inertial>
      <origin xyz="0 -0.2 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.011" iyy="0.001" izz="0.011" ixy="0" ixz="0" iyz="0"/>
    </inertial>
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
    <origin xyz="0 -0.4 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="wrist" type="fixed">
    <parent link="fore"/>
    <child link="hand"/>
    <origin xyz="0 -0.4 0"/>
  </joint>
</robot>

<?xml version="1.0"?>
<!-- A turntable, a shoulder, an elbow and a wrist. All links point up when the joints are at zero. -->
<robot name="table_arm">
  <link name="base"/>
  <link name="column">
    <inertial>
      <origin xyz="0 0 0.15"/>
      <mass value="3"/>
      <inertia ixx="0.03" iyy="0.03" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.18"/>
      <geometry><cylinder radius="0.045" length="0.24"/></geometry>
    </collision>
  </link>
  <link name="upper">
    <inertial>
      <origin xyz="0 0 0.2"/>
      <mass value="2"/>
      <inertia ixx="0.03" iyy="0.03" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.035" length="0.4"/></geometry>
    </collision>
  </link>
  <link name="fore">
    <inertial>
      <origin xyz="0 0 0.175"/>
      <mass value="1.2"/>
      <inertia ixx="0.013" iyy="0.013" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.025" length="0.35"/></geometry>
    </collision>
  </link>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.07"/>
      <mass value="0.4"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.0002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="tool"/>
  <joint name="turntable" type="revolute">
    <parent link="base"/>
    <child link="column"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="60" velocity="3"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="column"/>
    <child link="upper"/>
    <origin xyz="0 0 0.3"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" effort="60" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/>
    <child link="fore"/>
    <origin xyz="0 0 0.4"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.8" upper="2.8" effort="40" velocity="3"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="fore"/>
    <child link="hand"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="10" velocity="3"/>
  </joint>
  <joint name="flange" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.15"/>
  </joint>
</robot>

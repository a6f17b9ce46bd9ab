<?xml version="1.0"?>
<!-- A branching tree with skew axes, turned inertial frames, a slide and a welded link. Joints are not in name order. -->
<robot name="crane">
  <link name="base">
    <inertial>
      <origin xyz="0.01 0 0.05"/>
      <mass value="3"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.03" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="tower">
    <inertial>
      <origin xyz="0.02 -0.01 0.2"/>
      <mass value="2.5"/>
      <inertia ixx="0.05" iyy="0.045" izz="0.012" ixy="0.002" ixz="-0.003" iyz="0.001"/>
    </inertial>
  </link>
  <link name="jib">
    <inertial>
      <origin xyz="0.2 0.03 0" rpy="0.3 -0.4 0.2"/>
      <mass value="1.4"/>
      <inertia ixx="0.006" iyy="0.03" izz="0.028" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="trolley">
    <inertial>
      <origin xyz="0 0.02 -0.03"/>
      <mass value="0.6"/>
      <inertia ixx="0.002" iyy="0.003" izz="0.004" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="bracket">
    <inertial>
      <origin xyz="0.03 0 0" rpy="0 0.7 0"/>
      <mass value="0.2"/>
      <inertia ixx="0.0004" iyy="0.0007" izz="0.0006" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="hook">
    <inertial>
      <origin xyz="0.01 0.02 -0.15"/>
      <mass value="0.5"/>
      <inertia ixx="0.005" iyy="0.004" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <link name="ballast">
    <inertial>
      <origin xyz="-0.15 0 0.02" rpy="0.5 0 0"/>
      <mass value="1.1"/>
      <inertia ixx="0.004" iyy="0.009" izz="0.008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="slew" type="continuous">
    <parent link="base"/>
    <child link="tower"/>
    <origin xyz="0 0 0.1" rpy="0.1 0 0"/>
    <axis xyz="0 0 2"/>
  </joint>
  <joint name="luff" type="continuous">
    <parent link="tower"/>
    <child link="jib"/>
    <origin xyz="0.05 0 0.4" rpy="0 -0.3 0.2"/>
    <axis xyz="0 0.8 0.6"/>
  </joint>
  <joint name="travel" type="prismatic">
    <parent link="jib"/>
    <child link="trolley"/>
    <origin xyz="0.3 0 0" rpy="0.2 0.1 0"/>
    <axis xyz="1 0.2 0"/>
    <limit lower="-10" upper="10" effort="100" velocity="10"/>
  </joint>
  <joint name="weld" type="fixed">
    <parent link="trolley"/>
    <child link="bracket"/>
    <origin xyz="0 0.04 -0.05" rpy="0.4 0.5 0.6"/>
  </joint>
  <joint name="swing" type="continuous">
    <parent link="bracket"/>
    <child link="hook"/>
    <origin xyz="0.05 0 -0.02"/>
  </joint>
  <joint name="balance" type="continuous">
    <parent link="tower"/>
    <child link="ballast"/>
    <origin xyz="-0.05 0 0.35"/>
    <axis xyz="0 -1 0"/>
  </joint>
</robot>

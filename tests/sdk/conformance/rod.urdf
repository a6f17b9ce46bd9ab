<robot name="rod">
  <link name="base"/>
  <link name="bar">
    <inertial>
      <origin xyz="0.3 0 0"/>
      <mass value="1"/>
      <inertia ixx="0.02" iyy="0.03" izz="0.03" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="hinge" type="revolute">
    <parent link="base"/>
    <child link="bar"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="10" velocity="10"/>
  </joint>
</robot>

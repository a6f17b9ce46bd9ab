<robot name="hopper">
  <link name="origin"/>
  <link name="below"/>
  <link name="pivot"/>
  <link name="torso">
    <inertial><origin xyz="0 0 0"/><mass value="4.3"/><inertia ixx="0.05" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="thigh">
    <inertial><origin xyz="0.03 0 -0.15"/><mass value="1.8"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="shin">
    <inertial><origin xyz="-0.03 0 -0.15"/><mass value="1.8"/><inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="foot">
    <inertial><origin xyz="0.03 0 0"/><mass value="1.57"/><inertia ixx="0.013" iyy="0.013" izz="0.013" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="forward" type="prismatic">
    <parent link="origin"/><child link="below"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/><limit lower="-1000" upper="1000"/>
  </joint>
  <joint name="height" type="prismatic">
    <parent link="below"/><child link="pivot"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/><limit lower="-100" upper="100"/>
  </joint>
  <joint name="pitch" type="continuous">
    <parent link="pivot"/><child link="torso"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <joint name="hip" type="revolute">
    <parent link="torso"/><child link="thigh"/><origin xyz="0 0 -0.15"/><axis xyz="0 1 0"/><limit lower="-1.5" upper="0.5"/>
  </joint>
  <joint name="knee" type="revolute">
    <parent link="thigh"/><child link="shin"/><origin xyz="0.06 0 -0.3"/><axis xyz="0 1 0"/><limit lower="-0.4" upper="1.8"/>
  </joint>
  <joint name="ankle" type="revolute">
    <parent link="shin"/><child link="foot"/><origin xyz="-0.06 0 -0.3"/><axis xyz="0 1 0"/><limit lower="-0.9" upper="0.9"/>
  </joint>
</robot>

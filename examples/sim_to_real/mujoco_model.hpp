#pragma once

/// Makes `type = "mujoco"` available to scenes: joints that MuJoCo moves, with the paths of an arm and no derivatives.
void register_mujoco_model();

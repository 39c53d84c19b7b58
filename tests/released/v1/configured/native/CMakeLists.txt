project(native NONE)

# Cross-compiles for a Cortex-M7 with no operating system, with Debian's gcc-arm-none-eabi and newlib.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
# newlib defines PRId64 only after its own sys/types.h.
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m7 -mfloat-abi=hard -include sys/types.h")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

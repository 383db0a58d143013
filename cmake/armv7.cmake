# Cross-compiles for 32-bit Arm Linux with Debian's gcc-arm-linux-gnueabihf. NEON flushes subnormals there, so gcc uses it
# for integers and for moving data, and leaves float arithmetic to the VFP.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
set(CMAKE_C_FLAGS_INIT "-mfpu=neon")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm -L /usr/arm-linux-gnueabihf)

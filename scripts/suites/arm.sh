# The core's C tests, with the NEON kernels, cross-compiled for 64-bit Arm and run under an emulator.
need_packages cmake ninja-build gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user libcmocka-dev

# cmocka for Arm is unpacked in the build folder, so that the system needs no second architecture.
arm=$PWD/build-arm/cmocka
if [ ! -d "$arm/usr" ]; then
    echo "Downloading with apt-get: libcmocka-dev for arm64"
    mkdir -p "$arm/lists/partial" "$arm/cache"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$arm/lists"
         -o Dir::Cache="$arm/cache" -o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)")
    (cd "$arm" && "${apt[@]}" update && "${apt[@]}" download libcmocka-dev libcmocka0)
    for package in "$arm"/*.deb; do dpkg-deb --extract "$package" "$arm"; done
fi

# Those left out are long, and test nothing that differs by CPU.
except='_failures|_threads|_views|_planning|_statements' RAVEL_TEST_THINNING=5 \
    c_tests build-arm --toolchain cmake/aarch64.cmake -DRAVEL_TOOLS=OFF -DCMAKE_C_FLAGS=-Werror \
    -DCMOCKA_LIBRARY="$arm/usr/lib/aarch64-linux-gnu/libcmocka.so"

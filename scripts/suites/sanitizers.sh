# The C tests under AddressSanitizer and UBSan. Kernels that this CPU cannot run are not built.
need_packages "${build_packages[@]}" libcmocka-dev
widest=$(grep -qw avx2 /proc/cpuinfo && ! grep -qw avx512_vbmi2 /proc/cpuinfo && echo avx2 || true)
RAVEL_TEST_THINNING=3 c_tests build-asan -DRAVEL_SANITIZE=address,undefined -DRAVEL_WIDEST_ISA="$widest"

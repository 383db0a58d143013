# The C tests that start threads, under ThreadSanitizer. The kernels share nothing, so one instruction set is enough.
need_packages "${build_packages[@]}" libcmocka-dev
except='_kernels|_layouts|_views|_statements|_limits|_failures|_memory|_pool' RAVEL_TEST_THINNING=3 \
    c_tests build-tsan -DRAVEL_SANITIZE=thread -DRAVEL_WIDEST_ISA=baseline -DRAVEL_TOOLS=OFF

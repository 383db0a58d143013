# The C tests under ThreadSanitizer, but for the long ones that are not about threads.
need_packages "${build_packages[@]}" libcmocka-dev
except='_kernels|_layouts|_views|_statements|_linalg|_limits' c_tests build-tsan -DRAVEL_SANITIZE=thread

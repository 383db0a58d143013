# The C tests that start threads, under ThreadSanitizer.
need_packages "${build_packages[@]}" libcmocka-dev
c_tests build-tsan -DRAVEL_SANITIZE=thread

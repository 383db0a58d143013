# The C tests under the second compiler.
need_packages "${build_packages[@]}" libcmocka-dev clang
RAVEL_TEST_THINNING=3 c_tests build-clang -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-Werror

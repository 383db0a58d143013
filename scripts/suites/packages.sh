# Each way to install Ravel, from a copy of the checkout.
need_packages "${build_packages[@]}" dpkg-dev file git
need_python tests/python/requirements.txt tests/extended/requirements.txt
pytest -q tests/extended/test_packages.py

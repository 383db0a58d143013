# The worked examples on other systems: the quick builds always, and one of the rest, which the commit chooses so that
# a second run repeats the first. scripts/ports runs them all.
slow=(windows macos ios cortex-m7)
commit=$(git rev-parse --short=4 HEAD 2>/dev/null || echo 0)
scripts/ports musl armv7 riscv64 "${slow[16#$commit % ${#slow[@]}]}"

# A short round of each fuzz target, from the seeds alone. Its count of runs, not the clock, ends it.
rm -rf build-fuzz/corpus
scripts/fuzz 60 -seed=1 -runs=15000

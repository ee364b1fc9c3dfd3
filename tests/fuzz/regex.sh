#!/bin/sh
# Builds the pattern compiler's fuzz target with clang and runs it. Arguments go to libFuzzer.
#
# Shrunk tables let short patterns reach every layout of the DFA. Quick inputs are mutated more
# often, since one with a large repeat count takes as long as a thousand others.
set -e
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
printf '#include "%s"\n' tests/fuzz/regex.cpp src/unicode/*.cpp \
  $(printf 'regex/%s.cpp ' alphabet charset dfa graph program scanner scout syntax thompson) \
  > build/fuzz/all.cpp
"${CXX:-clang++}" -std=c++20 -O2 -g1 -DSTEPPE_SHRINK_TILES -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,stack-depth \
  -I. -Iinclude -Isrc -o build/fuzz/regex build/fuzz/all.cpp
printf '"%s"\n' '(?:' '(?P<a>' '(?i)' '(?m)' '{2,9}' '*?' '[^' '[:alpha:]' '\\b' '\\w' '\\pL' \
  '\\p{Greek}' '\\x{3b1}' '\\Q' '\xc3\xa9' > build/fuzz/words
exec build/fuzz/regex -dict=build/fuzz/words -artifact_prefix=build/fuzz/ -max_len=256 \
  -entropic_scale_per_exec_time=1 "$@" build/fuzz/corpus

#!/bin/sh
# Builds the pattern compiler's fuzz target with clang and runs it. Arguments go to libFuzzer.
set -e
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
"${CXX:-clang++}" -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -Iinclude -Isrc -o build/fuzz/regex tests/fuzz/regex.cpp src/unicode/*.cpp \
  $(printf 'src/regex/%s.cpp ' charset scanner syntax alphabet thompson graph dfa program)
printf '"%s"\n' '(?:' '(?P<a>' '(?i)' '(?m)' '{2,9}' '*?' '[^' '[:alpha:]' '\\b' '\\w' '\\pL' \
  '\\p{Greek}' '\\x{3b1}' '\\Q' '\xc3\xa9' > build/fuzz/words
exec build/fuzz/regex -dict=build/fuzz/words -artifact_prefix=build/fuzz/ -max_len=256 -len_control=0 "$@" \
  build/fuzz/corpus

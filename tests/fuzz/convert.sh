#!/bin/sh
# Builds the parsers' fuzz target with clang and runs it. Arguments go to libFuzzer. The layers
# below the conversions come from the library that `make release` builds, or the one in $LIBRARY.
set -e
cd "$(dirname "$0")/../.."
library=$(realpath "${LIBRARY:-build/release/src/libsteppe.so}")
mkdir -p build/fuzz/convert_corpus
"${CXX:-clang++}" -std=c++20 -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -Iinclude -Isrc -o build/fuzz/convert tests/fuzz/convert.cpp src/convert/*.cpp \
  "$library" -Wl,-rpath,"$(dirname "$library")"
printf '"%s"\n' 9223372036854775807 9007199254740993 4.9e-324 1.7976931348623157e308 00000000 \
  infinity nan 0x 255. true false %C3%A9 '%F %T.%9f%z\x0a' '2024-02-29 23:59:59.5+05:30' \
  '%a %B %I%p %Y %U %j\x0a' Sun September PM '%D %T\x0a' '-1 23:59:59.999' > build/fuzz/convert_words
exec build/fuzz/convert -dict=build/fuzz/convert_words -artifact_prefix=build/fuzz/ -max_len=1000 \
  "$@" build/fuzz/convert_corpus

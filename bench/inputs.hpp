// Host-side inputs of the cases that libcudf was timed on. Every value is a pure function of a
// seed.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace inputs {

// A bijection on 64-bit words (the SplitMix64 finaliser).
constexpr std::uint64_t mix(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

struct Random {
  std::uint64_t state;
  explicit Random(std::uint64_t seed) : state(mix(seed)) {}
  std::uint64_t next() { return mix(state++); }
  std::int64_t below(std::int64_t n) { return static_cast<std::int64_t>(next() % n); }
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double p) { return unit() < p; }
  // A rank in [0, n) whose probability falls as rank^-1.1.
  std::int64_t zipf(std::int64_t n) {
    double const tail = std::pow(static_cast<double>(n + 1), -0.1);
    return std::min(n, static_cast<std::int64_t>(std::pow(1 - unit() * (1 - tail), -10.0))) - 1;
  }
};

template <class T, class Draw>
std::vector<T> column(std::int64_t rows, std::uint64_t seed, Draw draw) {
  Random random(seed);
  std::vector<T> values(rows);
  for (auto& value : values) value = static_cast<T>(draw(random));
  return values;
}

// 30,000 distinct words, most frequent first. One in fifty holds a two-byte letter.
inline std::vector<std::string> vocabulary() {
  constexpr std::string_view letters = "eeeeeeetttttaaaaaoooooiiiinnnnsssshhhrrrdddllcuumwfgypbvk";
  Random random(1);
  std::set<std::string> seen;
  std::vector<std::string> words;
  while (words.size() < 30'000) {
    std::string word;
    auto const length = words.size() < 100 ? 2 + random.below(3) : 4 + random.below(7);
    for (int i = 0; i < length; ++i) word += letters[random.below(letters.size())];
    if (random.chance(0.02)) word.insert(1, "é");
    if (seen.insert(word).second) words.push_back(word);
  }
  return words;
}

// Prose-like UTF-8 with capitals, punctuation, numbers and a few e-mail addresses.
inline std::string prose(std::int64_t bytes) {
  auto const words = vocabulary();
  Random random(2);
  auto const word = [&] { return words[random.zipf(words.size())]; };
  std::string text;
  text.reserve(bytes + 64);
  while (std::ssize(text) < bytes) {
    auto const start = text.size();
    double const kind = random.unit();
    text += kind < 0.02 ? std::to_string(random.below(100'000)) : word();
    if (kind > 0.999) text += "@" + word() + ".org";
    if (kind > 0.02 && kind < 0.12) text[start] -= 'a' - 'A';
    double const gap = random.unit();
    text += gap < 0.04 ? ", " : gap < 0.08 ? ". " : gap < 0.09 ? "  " : " ";
  }
  text.resize(bytes);
  if (text.back() & 0x80) text.back() = text[bytes - 2] = ' ';
  return text;
}

// Cuts `text` at character boundaries into rows of mean/2 to 3*mean/2 bytes.
// `outliers` evenly spaced rows are 1 MiB long instead.
inline std::vector<std::int32_t> row_offsets(std::string_view text, int mean, int outliers = 0) {
  Random random(3);
  std::int64_t const size = std::ssize(text);
  std::vector<std::int32_t> offsets{0};
  int placed = 0;
  for (std::int64_t end = 0; end < size;) {
    bool const outlier = placed < outliers && end > size / (outliers + 1) * (placed + 1);
    placed += outlier;
    end = std::min(size, end + (outlier ? 1 << 20 : mean / 2 + random.below(mean + 1)));
    while (end < size && (text[end] & 0xc0) == 0x80) ++end;
    offsets.push_back(static_cast<std::int32_t>(end));
  }
  return offsets;
}

// The 20,000 most frequent words, and every letter as a first and as a later piece.
inline std::vector<std::string> wordpiece_vocabulary() {
  std::vector<std::string> pieces{"[UNK]", ",", ".", "@", "é", "##é"};
  for (char c :
       std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")) {
    pieces.emplace_back(1, c);
    pieces.push_back(std::string("##") + c);
  }
  auto const words = vocabulary();
  pieces.insert(pieces.end(), words.begin(), words.begin() + 20'000);
  return pieces;
}

// "left right" merges, best first, that build the 8,000 most frequent ASCII words letter by letter.
inline std::vector<std::string> bpe_merges() {
  auto const words = vocabulary();
  std::set<std::string> seen;
  std::vector<std::string> merges;
  for (auto const& word : std::vector(words.begin(), words.begin() + 8'000)) {
    if (word.find("é") != std::string::npos) continue;
    for (std::size_t i = 1; i < word.size(); ++i) {
      auto merge = word.substr(0, i) + " " + word[i];
      if (seen.insert(merge).second) merges.push_back(merge);
    }
  }
  return merges;
}

}  // namespace inputs

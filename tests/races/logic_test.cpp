// The parts of the library that need no CUDA, against plain models of what they should do.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <bitset>
#include <random>
#include <set>

#include "tools/races/library/instructions.hpp"
#include "tools/races/library/judge.hpp"
#include "tools/races/library/pages.hpp"
#include "tools/races/library/pinned.hpp"
#include "tools/races/library/repeats.hpp"
#include "tools/races/library/streams.hpp"
#include "tools/races/library/tensor_maps.hpp"

namespace synclab::races {
namespace {

constexpr std::size_t kBytes = 2048;
using Bytes = std::bitset<kBytes>;

Bytes bytes_of(const Pieces& pieces) {
  Bytes bytes;
  for (const Piece& piece : pieces) {
    for (Address at = piece.next_from(0); at < piece.end; at = piece.next_from(at + 1)) {
      bytes.set(at);
    }
  }
  return bytes;
}

// A record as the collector would send it. Some have so many gaps that they stay masks.
Pieces random_record(std::mt19937& random, Use use, Bytes& bytes) {
  const unsigned shift = random() % 3;
  const unsigned first = random() % ((kBytes >> shift) - 200);
  const unsigned last = first + random() % 200;
  const unsigned every = 1 + random() % 4;
  std::vector<Word> words(last / 64 - first / 64 + 1);
  for (unsigned unit = first; unit <= last; ++unit) {
    if (unit == first || unit == last || unit % every == 0) {
      words[unit / 64 - first / 64] |= Word{1} << unit % 64;
      bytes |= Bytes((1U << (1U << shift)) - 1) << (unit << shift);
    }
  }
  Pieces pieces;
  add_record(Key::of(1, 0, use, shift, 0), {first, last, 0, false, false},
             every == 1 ? std::vector<Word>() : words, 0, 0, pieces);
  merge(pieces);
  return pieces;
}

TEST(Pieces, HoldExactlyTheBytesOfTheirRecord) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Bytes bytes;
    const Pieces pieces = random_record(random, Use::read, bytes);
    ASSERT_EQ(bytes_of(pieces), bytes);
  }
}

TEST(Pieces, RowsAreExactUntilThereAreTooMany) {
  Pieces pieces;
  add_rows({{0, 2}, Use::read}, {{2, 100}, {3, 10}}, pieces);
  EXPECT_EQ(bytes_of(pieces).count(), 12U);
  EXPECT_EQ(pieces.back().begin, 120U);
  add_rows({{0, 2}, Use::read}, {{1'000'000, 4}}, pieces = {});
  ASSERT_EQ(pieces.size(), 1U);
  EXPECT_TRUE(pieces[0].is_partial);
  EXPECT_EQ(pieces[0].end, 3'999'998U);
}

// The model keeps every access, and for each the set of all that come before it.
TEST(Judge, FindsTheWorkThatRacesAndNoOther) {
  struct Done {
    Bytes bytes;
    bool writes;
    std::set<Serial> after;
  };
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    Streams streams;
    Judge judge;
    std::map<Serial, Done> done;
    std::array<std::set<Serial>, 4> known;  // To three streams, and to the host.
    const auto stream = [&](std::size_t index) -> Stream& {
      return streams.add({index, 0}, StreamKind::non_blocking, 0);
    };
    for (int step = 0; step < 80; ++step) {
      const std::size_t one = random() % 3;
      if (const std::size_t other = random() % 12; other < 3) {
        stream(one).clock.join(stream(other).clock);
        known[one].insert(known[other].begin(), known[other].end());
      } else if (other == 3) {
        streams.learn(streams.pending(stream(one)));
        known[3].insert(known[one].begin(), known[one].end());
        judge.shadow.sweep(streams.host());
      }
      known[one].insert(known[3].begin(), known[3].end());
      const auto work = std::make_shared<const Work>(streams.next_in(stream(one)));
      Done now{{}, random() % 3 == 0, known[one]};
      ASSERT_TRUE(
          judge.check(work, random_record(random, now.writes ? Use::write : Use::read, now.bytes)));
      const auto races = [&](const std::pair<const Serial, Done>& old) {
        return now.after.count(old.first) == 0 && (now.writes || old.second.writes) &&
               (now.bytes & old.second.bytes).any();
      };
      const std::vector<Verdict> verdicts = judge.settle(judge.suspects());
      ASSERT_EQ(!verdicts.empty(), std::any_of(done.begin(), done.end(), races)) << seed;
      for (const Verdict& verdict : verdicts) {
        const auto& old = *done.find(verdict.first.work->serial);
        ASSERT_TRUE(races(old) && now.bytes[verdict.at] && old.second.bytes[verdict.at]);
      }
      known[one].insert(work->serial);
      done[work->serial] = std::move(now);
    }
  }
}

// What two pieces in no order come to: "race", a reason for doubt, or "none".
std::string verdict_on(const Piece& first, const Piece& second) {
  Streams streams;
  Judge judge;
  for (const Piece* piece : {&first, &second}) {
    Stream& stream = streams.add({piece == &first, 0}, StreamKind::non_blocking, 0);
    judge.check(std::make_shared<const Work>(streams.next_in(stream)), {*piece});
  }
  const auto verdicts = judge.settle(judge.suspects());
  return verdicts.empty() ? "none" : verdicts[0].doubt != nullptr ? verdicts[0].doubt : "race";
}

TEST(Judge, TellsFlagsAndAtomicsFromRaces) {
  const auto word = [](Use use) { return Piece({0, 4}, use); };
  EXPECT_EQ(verdict_on(word(Use::atomic), word(Use::atomic)), "none");
  EXPECT_EQ(verdict_on(word(Use::signal), word(Use::poll)), "none");
  EXPECT_EQ(verdict_on(word(Use::signal), word(Use::signal)), "flag");
  EXPECT_EQ(verdict_on(word(Use::write), word(Use::atomic)), "race");
  EXPECT_EQ(verdict_on(word(Use::write), word(Use::poll)), "flag");
  EXPECT_EQ(verdict_on({{0, 1U << 20U}, Use::write}, word(Use::poll)), "race");
}

TEST(Judge, DoubtsWhatItDoesNotKnowExactly) {
  Piece tensor({0, 100}, Use::write);
  tensor.may_only_read = true;
  EXPECT_EQ(verdict_on(tensor, {{0, 4}, Use::read}), "direction");
  EXPECT_EQ(verdict_on(tensor, {{0, 4}, Use::write}), "race");
  tensor.is_partial = true;
  EXPECT_EQ(verdict_on(tensor, {{0, 4}, Use::write}), "which_bytes");
  EXPECT_EQ(verdict_on(tensor, {{0, 100}, Use::write}), "race");
}

TEST(Shadow, StaysWithinItsLimitAndSaysWhatItForgot) {
  Streams streams;
  Shadow shadow(1U << 16U);
  Stream& busy = streams.add({1, 0}, StreamKind::non_blocking, 0);
  for (Address at = 0; at < 5000; ++at) {
    const auto work = std::make_shared<const Work>(streams.next_in(busy));
    shadow.add(std::make_shared<const Access>(Access{work, {{at, at + 1}, Use::write}}));
    if (shadow.wants_sweep()) {
      shadow.sweep(streams.host());
    }
  }
  const auto other = std::make_shared<const Work>(
      streams.next_in(streams.add({2, 0}, StreamKind::non_blocking, 0)));
  std::set<Address> kept;
  shadow.compare({other, {{0, 5000}, Use::read}},
                 [&](const Access&, Address at) { return !kept.insert(at).second; });
  EXPECT_LT(kept.size() * sizeof(Access), 1U << 16U);
  EXPECT_EQ(*kept.rbegin(), 4999U);
  EXPECT_TRUE(shadow.has_forgotten(*other));
  EXPECT_FALSE(shadow.has_forgotten(streams.next_in(busy)));
}

TEST(Pinned, KnowsAndOpensJustTheBuffersThatExist) {
  static std::set<Address> opened;
  protect_pages = [](Address begin, std::uint64_t bytes, int protection) {
    return bytes == Pages::kSize && protection == (PROT_READ | PROT_WRITE) &&
           opened.insert(begin).second;
  };
  std::mt19937 random(7);
  std::set<Address> existing;
  const auto any_page = [&] { return (1 + random() % 40) * Pages::kSize; };
  for (int step = 0; step < 2000; ++step) {
    const Address page = any_page();
    if (existing.insert(page).second) {
      ASSERT_TRUE(add_pinned(page + 8, {page, page + Pages::kSize}));
    } else {
      existing.erase(page);
      remove_pinned(page + 8);
    }
    const Address asked = any_page();
    ASSERT_EQ(is_pinned({asked + 100, asked + 101}), existing.count(asked) == 1);
    opened.clear();
    open_all_pinned();
    ASSERT_EQ(opened, existing);
  }
}

TEST(Pages, AreProtectedJustWhileWorkMayUseThem) {
  constexpr Address kPages = 12;
  std::mt19937 random(2);
  std::vector<int> actual(kPages, PROT_READ | PROT_WRITE);
  Pages pages([&](Range range, int protection) {
    std::fill_n(&actual[range.begin / Pages::kSize], range.size() / Pages::kSize, protection);
  });
  Buffers buffers;
  buffers.add({{0, kPages * Pages::kSize}, Side::pinned});
  Streams streams;
  std::array<Pieces, 2> pending;
  for (int step = 0; step < 2000; ++step) {
    const std::size_t index = random() % 2;
    Stream& stream = streams.add({index, 0}, StreamKind::non_blocking, 0);
    const Address begin = random() % ((kPages - 3) * Pages::kSize);
    const Range range{begin, begin + 1 + random() % (2 * Pages::kSize)};
    if (random() % 3 == 0) {
      streams.learn(stream.clock);
      pages.drop_known(streams.host());
      pending[index].clear();
    } else {
      pending[index].emplace_back(range, random() % 2 == 0 ? Use::read : Use::write);
      pages.watch(streams.next_in(stream), {pending[index].back()}, buffers, false);
    }
    const auto hold = pages.hold(Pages::around(range));
    ASSERT_EQ(actual[begin / Pages::kSize], PROT_READ | PROT_WRITE);
    pages.release(hold);
    std::vector<int> wanted(kPages, PROT_READ | PROT_WRITE);
    for (const Pieces& pieces : pending) {
      for (const Piece& piece : pieces) {
        for (Address page = piece.begin / Pages::kSize; page * Pages::kSize < piece.end; ++page) {
          wanted[page] = std::min(wanted[page], writes(piece.use) ? PROT_NONE : PROT_READ);
        }
      }
    }
    ASSERT_EQ(actual, wanted) << step;
  }
}

TEST(Repeats, NeedTheSameBytesTwiceAndNoOverlap) {
  Streams streams;
  Repeats repeats;
  Stream& main = streams.add({1, 0}, StreamKind::non_blocking, 0);
  const auto launch = [&](Word key, Address end) {
    repeats.launched(key, std::make_shared<const Work>(streams.next_in(main)), true, false);
    repeats.learn(key, {{{0, end}, Use::read}});
  };
  for (Address step = 1; step <= 600; ++step) {
    launch(1, 8);
    launch(2, step);
  }
  EXPECT_NE(repeats.footprint_of(1), nullptr);
  EXPECT_EQ(repeats.footprint_of(2), nullptr);
  EXPECT_EQ(repeats.note(streams.next_in(streams.add({2, 0}, StreamKind::non_blocking, 0))),
            nullptr);
  EXPECT_EQ(repeats.footprint_of(1), nullptr);
}

// As cuBLAS 13.1 passed them on an H200, for 1024 x 512 by 512 x 768 in bfloat16.
constexpr TensorMap kLeft{0x57E00000, 0x7FE4, 0x46522, 0x40, 0, 0x10000000, 0,    0,
                          0x1FF,      0x3FF,  0,       0,    0, 0x3F000000, 0x3F, 0};
constexpr TensorMap kRight{0x57F00000, 0x7FE4, 0x46522, 0x60, 0, 0x10000000, 0,    0,
                           0x2FF,      0x1FF,  0,       0,    0, 0x3F000000, 0x1F, 0};
constexpr TensorMap kResult{0xD4000000, 0x7FE3, 0x46522, 0x60, 0, 0x10000000, 0,   0,
                            0x2FF,      0x3FF,  0,       0,    0, 0x3F000000, 0x7, 0};

std::vector<std::string> tensors_of(const char* kernel, std::uint64_t blocks,
                                    const std::vector<TensorMap>* loaded) {
  Buffers buffers;
  buffers.add({{0x7FE300000000, 0x7FE500000000}});
  std::string arguments(48, '\x7F');
  for (const TensorMap& map : {kRight, kLeft, kRight, kResult}) {
    arguments.append(reinterpret_cast<const char*>(map.data()), sizeof map);
  }
  Code code;
  code.loads_tensors = code.stores_tensors = true;
  Pieces pieces;
  EXPECT_TRUE(add_tensors({kernel, code, blocks, maps_among(arguments, buffers), loaded}, pieces));
  std::vector<std::string> words;
  for (const Piece& piece : pieces) {
    words.push_back((piece.may_only_read ? "uses "
                     : writes(piece.use) ? "writes "
                                         : "reads ") +
                    std::string(piece.is_partial ? "some of " : "") +
                    std::to_string(piece.size() / 2));
  }
  return words;
}

TEST(TensorMaps, GiveAProductsOperandsAndResult) {
  using Words = std::vector<std::string>;
  const std::vector<TensorMap> loaded{kRight, kLeft};
  const Words known{"reads 393216", "reads 524288", "writes 786432"};
  EXPECT_EQ(tensors_of("nvjet_sm90_tst", 7, nullptr), known);
  EXPECT_EQ(tensors_of("own", 128, &loaded), known);
  EXPECT_EQ(tensors_of("own", 7, nullptr),
            Words({"uses some of 393216", "uses some of 524288", "uses some of 786432"}));
}

TEST(Instructions, HaveTheirWidthAndLock) {
  const auto read = [](std::string code) {
    code.resize(16);
    return instruction_at(reinterpret_cast<const unsigned char*>(code.data()));
  };
  EXPECT_EQ(read("\x88\x07").widest, 1U);                   // mov [rdi], al
  EXPECT_EQ(read("\x0F\xB7\x07").widest, 2U);               // movzx eax, word [rdi]
  EXPECT_EQ(read("\xF3\x0F\x11\x07").widest, 4U);           // movss [rdi], xmm0
  EXPECT_EQ(read("\x48\x89\x07").widest, 8U);               // mov [rdi], rax
  EXPECT_EQ(read("\xF3\x0F\x7F\x07").widest, 16U);          // movdqu [rdi], xmm0
  EXPECT_EQ(read("\xC5\xFE\x7F\x07").widest, 32U);          // vmovdqu [rdi], ymm0
  EXPECT_EQ(read("\x62\xF1\xFE\x48\x7F\x07").widest, 64U);  // vmovdqu64 [rdi], zmm0
  EXPECT_TRUE(read("\xF0\x0F\xB1\x17").is_locked);          // lock cmpxchg [rdi], edx
  EXPECT_FALSE(read("\x0F\xB1\x17").is_locked);
}

#ifdef __x86_64__
TEST(Instructions, SeesAnAnswerOverwrittenAndNothingElse) {
  const auto discards = [](std::string code) {
    code.resize(128);
    return discards_result(reinterpret_cast<const unsigned char*>(code.data()));
  };
  EXPECT_TRUE(discards("\x48\x8B\x45\xE0"));          // mov rax, [rbp - 32]
  EXPECT_TRUE(discards("\xBF\x01\x02\x03\x04\xE8"));  // mov edi, n; call
  EXPECT_FALSE(discards("\x85\xC0"));                 // test eax, eax
  EXPECT_FALSE(discards("\x89\xC7\xE8"));             // mov edi, eax; call
  EXPECT_FALSE(discards("\x89\x45\xFC\xE8"));         // mov [rbp - 4], eax; call
  EXPECT_FALSE(discards("\x48\x83\xC4\x08\xC3"));     // add rsp, 8; ret
}
#endif

}  // namespace
}  // namespace synclab::races

#include "tensor_maps.hpp"

#include <set>

#include "../../shared/bits.hpp"

namespace synclab::races {
namespace {

// By the number that PTX's tensormap.replace gives each type. The last are narrower than a byte.
constexpr std::array<unsigned, 16> kElementBytes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4, 0, 0, 0};

Address address_of(const TensorMap& map) { return Address{map[1]} << 32U | map[0]; }
unsigned rank_of(const TensorMap& map) { return (map[2] >> 4U & 7U) + 1; }
Range first_row(const TensorMap& map) {
  const std::uint64_t bytes = (std::uint64_t{map[8]} + 1) * kElementBytes[map[2] >> 7U & 15U];
  return {address_of(map), address_of(map) + bytes};
}

std::vector<Stride> strides_of(const TensorMap& map) {
  std::vector<Stride> strides;
  for (unsigned dimension = 0; dimension + 1 < std::min(rank_of(map), 5U); ++dimension) {
    const std::uint64_t high = map[7] >> 4 * dimension & 15U;
    strides.push_back(
        {std::uint64_t{map[9 + dimension]} + 1, (high << 32U | map[3 + dimension]) * 16});
  }
  return strides;
}

bool is_plausible(const TensorMap& map, Buffers& buffers) {
  if (address_of(map) % 16 != 0 || rank_of(map) > 5 || map[2] >> 24U != 0 ||
      first_row(map).size() == 0 || buffers.at(address_of(map)) == nullptr) {
    return false;
  }
  double last = static_cast<double>(first_row(map).end - 1);
  for (const Stride stride : strides_of(map)) {
    last += static_cast<double>(stride.count - 1) * static_cast<double>(stride.bytes);
  }
  const auto is_zero = [](std::uint32_t word) { return word == 0; };
  return std::all_of(&map[8 + rank_of(map)], &map[13], is_zero) && map[13] >> 24U != 0 &&
         last < 0x1p52 && buffers.at(static_cast<Address>(last)) != nullptr;
}

// Then the launch is taken to use its tensors whole. A box is at most 128 bytes wide if it is
// swizzled, so a block may take several in a row.
bool has_block_for_each_box(const TensorMap& map, std::uint64_t blocks) {
  const auto boxes = [&](unsigned dimension) {
    const unsigned less_one =
        dimension == 0 ? map[13] >> 24U : map[14] >> 8 * (dimension - 1) & 0xFFU;
    return std::uint64_t{map[8 + dimension]} / (less_one + 1) + 1;
  };
  std::uint64_t rows = 1;
  for (unsigned dimension = 1; dimension < rank_of(map); ++dimension) {
    rows *= boxes(dimension);
  }
  const bool is_widest = ((map[13] >> 24U) + 1) * kElementBytes[map[2] >> 7U & 15U] == 128;
  return blocks == rows * boxes(0) || (is_widest && blocks == rows);
}

// The products and convolutions of NVIDIA's libraries use their tensors whole, and pass the two
// operands first, and then the result.
bool is_library_product(std::string_view kernel) {
  return kernel.rfind("nvjet_", 0) == 0 || kernel.find("_xmma_") != std::string_view::npos;
}

Address result_of_product(const TensorCopies& copies) {
  const auto& maps = copies.passed;
  for (std::size_t index = 2; index < maps.size() && copies.code.stores_tensors; ++index) {
    const Address address = address_of(maps[index]);
    if (address != address_of(maps[0]) && address != address_of(maps[1])) {
      return address;
    }
  }
  return 0;
}

}  // namespace

std::vector<TensorMap> maps_among(std::string_view arguments, Buffers& buffers) {
  std::vector<TensorMap> maps;
  for (std::size_t offset = 0; offset + sizeof(TensorMap) <= arguments.size(); offset += 16) {
    if (const auto map = field<TensorMap>(arguments.data(), offset); is_plausible(map, buffers)) {
      maps.push_back(map);
      offset += sizeof(TensorMap) - 16;
    }
  }
  return maps;
}

bool add_tensors(const TensorCopies& copies, Pieces& pieces) {
  const auto& [kernel, code, blocks, passed, loaded] = copies;
  const bool is_product = is_library_product(kernel) && passed.size() >= 2;
  const bool is_whole =
      is_product || std::any_of(passed.begin(), passed.end(), [&](const TensorMap& map) {
        return has_block_for_each_box(map, copies.blocks);
      });
  std::set<std::pair<Address, Use>> added;
  const auto add = [&](const TensorMap& map, Use use, bool may_only_read) {
    Piece row(first_row(map), use);
    row.is_partial = !is_whole;
    row.may_only_read = may_only_read;
    if (added.emplace(mix(mix(address_of(map), map[8]), map[9]), use).second) {
      add_rows(row, strides_of(map), pieces);
    }
  };
  std::set<Address> unloaded;
  std::transform(passed.begin(), passed.end(), std::inserter(unloaded, unloaded.end()), address_of);
  for (const TensorMap& map : loaded != nullptr ? *loaded : std::vector<TensorMap>()) {
    unloaded.erase(address_of(map));
    add(map, Use::read, false);
  }
  Address result = is_product ? result_of_product(copies) : 0;
  if (!is_product && code.stores_tensors && unloaded.size() == 1 &&
      (loaded != nullptr || !code.loads_tensors)) {
    result = *unloaded.begin();
  }
  for (std::size_t index = 0; index < passed.size(); ++index) {
    const TensorMap& map = passed[index];
    const auto is_same = [&](std::size_t other) {
      return address_of(map) == address_of(passed[other]);
    };
    const bool may_load = code.loads_tensors && loaded == nullptr;
    const bool is_operand = is_product && (is_same(0) || is_same(1));
    if (address_of(map) == result) {
      add(map, Use::write, false);
    } else if (code.stores_tensors && result == 0 && (!is_product || index >= 2)) {
      add(map, Use::write, true);
    } else if (may_load && (!is_operand || index < 2)) {
      add(map, Use::read, false);
    }
  }
  const bool needs_maps = code.stores_tensors || (code.loads_tensors && loaded == nullptr);
  return !needs_maps || !passed.empty();
}

}  // namespace synclab::races

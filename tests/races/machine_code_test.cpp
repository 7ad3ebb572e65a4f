#include "tools/races/library/machine_code.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace synclab::races {
namespace {

std::string cubin_for(const std::string& architecture) {
  std::ostringstream bytes;
  bytes << std::ifstream(CUBINS "/machine_code_" + architecture + ".cubin").rdbuf();
  return bytes.str();
}

TEST(MachineCode, IsReadAsNvccMakesIt) {
  for (const std::string architecture : {"75", "90"}) {
    SCOPED_TRACE(architecture);
    ModuleCode module = read_cubin(cubin_for(architecture));
    auto& kernels = module.kernels;
    EXPECT_EQ(kernels.count("plain"), 0U);
    EXPECT_TRUE(kernels["polls"].polls && !kernels["polls"].signals);
    EXPECT_TRUE(kernels["signals"].signals && !kernels["signals"].polls);
    EXPECT_EQ(kernels.count("counts"), 0U);
    for (const char* name : {"locks", "takes_ticket", "tells_host", "fences"}) {
      EXPECT_TRUE(kernels[name].synchronizes) << name;
    }
    EXPECT_EQ(module.constant_name, "table");
    ASSERT_EQ(kernels["reads_constant"].constants.size(), 1U);
    EXPECT_EQ(kernels["reads_constant"].constants[0].begin, 20U);
    EXPECT_TRUE(kernels["indexes_constant"].indexes_constants);
    EXPECT_EQ(kernels["loads_tensor"].loads_tensors, architecture == "90");
    EXPECT_EQ(kernels["stores_tensor"].stores_tensors, architecture == "90");
    EXPECT_FALSE(kernels["loads_tensor"].stores_tensors);
  }
}

TEST(MachineCode, OtherBytesAreNotRead) {
  EXPECT_FALSE(read_cubin(".version 8.0").is_read);
  EXPECT_TRUE(read_cubin(cubin_for("90").substr(0, 300)).kernels.empty());
}

}  // namespace
}  // namespace synclab::races

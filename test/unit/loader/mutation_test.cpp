// Whatever verifies cannot corrupt memory: programs are damaged at random, and those that still
// pass the verifier are run. Under AddressSanitizer every heap, stack and message is an allocation
// of its own, and the collector runs at every safe point, so a bad access ends the test.
#include <zlib.h>

#include <random>

#include "loader/jbc.hpp"
#include "test/support/catch.hpp"
#include "test/support/simulated_vm.hpp"
#include "tools/load/extension.hpp"
#include "tools/text/files.hpp"

namespace joist {
namespace {

using Random = std::mt19937_64;

// JOIST_MUTANTS and JOIST_SEED in the environment make a longer or another search.
std::uint64_t setting(const char* name, std::uint64_t usual) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : usual;
}

auto& any_of(auto& items, Random& random) { return items[random() % items.size()]; }

std::string bytecode_of(const std::string& path) {
    AtomTable atoms;
    const std::optional<ImageFile> file =
        ImageReader({load::extension()}).open(JOIST_SOURCE_DIR "/" + path, atoms);
    REQUIRE(file);
    return jbc::write(file->verified.image());
}

std::string with_damaged_bytes(std::string bytes, Random& random) {
    constexpr std::size_t checksum_at = 12;
    constexpr std::size_t header_bytes = 16;
    for (std::uint64_t left = 1 + random() % 2; left > 0; --left) {
        char& byte = bytes[header_bytes + random() % (bytes.size() - header_bytes)];
        byte = static_cast<char>(random() % 2 == 0 ? byte ^ 1 << random() % 8 : random() % 16);
    }
    const auto* data = reinterpret_cast<const Bytef*>(bytes.data());
    const uLong checksum =
        crc32_z(crc32_z(0, data, checksum_at), data + header_bytes, bytes.size() - header_bytes);
    for (std::size_t i = 0; i < 4; ++i)
        bytes[checksum_at + i] = static_cast<char>(checksum >> 8 * i);
    return bytes;
}

// These keep the code well formed, so far more of them get as far as running.
void damage_code(Image& image, Random& random) {
    std::vector<Image::Instruction>& code = any_of(image.functions, random).code;
    Image::Instruction& victim = any_of(code, random);
    const Image::Instruction& donor = any_of(any_of(image.functions, random).code, random);
    const std::uint64_t way = random() % 6;
    if (way == 0) {
        victim = donor;
    } else if (way == 1) {
        std::swap(victim, any_of(code, random));
    } else if (way == 2) {
        const isa::InstructionInfo& other = any_of(isa::instructions, random);
        if (other.accepts_count(victim.operands.size())) victim.opcode = other.opcode;
    } else if (!victim.operands.empty()) {
        isa::Operand& operand = any_of(victim.operands, random);
        if (way == 3 && !donor.operands.empty()) {
            operand = any_of(donor.operands, random);
        } else if (operand.kind == isa::Operand::Kind::constant) {
            operand =
                random() % 2 == 0 ? isa::Operand::x(random() % 3) : isa::Operand::y(random() % 2);
        } else {
            operand.value =
                random() % (operand.kind == isa::Operand::Kind::label ? code.size() : 5);
        }
    }
}

// Says whether the mutant verified and ran.
bool try_mutant(const std::string& original, Random& random) {
    constexpr int steps = 60;
    constexpr Reductions slice = 25;
    test::SimulatedVm vm(2, {.max_processes = 50, .interpreter = {slice, random() % 4 != 0}});
    Image image;
    try {
        const bool by_bytes = random() % 2 == 0;
        image = jbc::read(by_bytes ? with_damaged_bytes(original, random) : original, vm.atoms);
        for (std::uint64_t left = by_bytes ? 0 : 1 + random() % 2; left > 0; --left) {
            damage_code(image, random);
        }
    } catch (const jbc::FormatError&) {
        return false;
    }
    auto outcome = verify(image);
    auto* verified = std::get_if<VerifiedImage>(&outcome);
    if (verified == nullptr || !vm.start(std::move(*verified))) return false;
    for (int step = 0; step < steps && !vm.runtime.is_stopping(); ++step) {
        vm.scheduler(random() % 2).step();
        vm.simulation.now += std::chrono::milliseconds(5);
    }
    return true;
}

TEST_CASE("a damaged program is refused, or runs without harm to the VM") {
    const std::string path = GENERATE(
        as<std::string>{}, "test/programs/interpreter/every_instruction.jasm",
        "samples/counter.jasm", "test/programs/interpreter/calls.jasm",
        "test/programs/interpreter/switches.jasm", "test/programs/processes/selective_receive.jasm",
        "test/programs/memory/large_frames.jasm");
    INFO(path);
    const std::string original = bytecode_of(path);
    Random random(setting("JOIST_SEED", 1));
    const std::uint64_t mutants = setting("JOIST_MUTANTS", 1000);
    std::uint64_t ran = 0;
    for (std::uint64_t i = 0; i < mutants; ++i) ran += try_mutant(original, random) ? 1 : 0;
    CHECK(ran > mutants / 10);
    CHECK(ran < mutants * 9 / 10);
}

TEST_CASE("the program that is damaged most uses every instruction") {
    AtomTable atoms;
    const Image image =
        jbc::read(bytecode_of("test/programs/interpreter/every_instruction.jasm"), atoms);
    for (const isa::InstructionInfo& info : isa::instructions) {
        INFO(info.name);
        CHECK(std::ranges::any_of(image.functions, [&](const Image::Function& function) {
            return std::ranges::count(function.code, info.opcode, &Image::Instruction::opcode) != 0;
        }));
    }
}

}  // namespace
}  // namespace joist

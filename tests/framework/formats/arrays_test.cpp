#include <zlib.h>

#include "formats/image.hpp"
#include "formats/npy.hpp"
#include "support/support.hpp"

namespace saltus::test {
namespace {

std::filesystem::path sample(const std::string& name) { return source_file("tests/framework/formats/data/" + name); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), to.size(), to);
}

std::string big_endian(unsigned long number) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string data(size, '\0');
  compress(reinterpret_cast<Bytef*>(data.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return data.substr(0, size);
}

/// A square of 8-bit levels, whose chunks have the right checksums whatever the data are.
std::string grey_png(unsigned long side, const std::string& data) {
  std::string png = "\x89PNG\r\n\x1A\n";
  const std::string header = big_endian(side) + big_endian(side) + '\x08' + std::string(4, '\0');
  for (const std::string& chunk : {"IHDR" + header, "IDAT" + data, std::string("IEND")}) {
    png += big_endian(chunk.size() - 4) + chunk +
           big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()));
  }
  return png;
}

TEST_CASE("arrays that NumPy saved read the same in each type and order") {
  Array expected = Array::filled({2, 3, 4}, 0);  // numpy.arange(24).reshape(2, 3, 4) - 3
  for (std::size_t i = 0; i < 24; ++i) expected[i] = static_cast<double>(i) - 3;
  for (const char* name : {"fortran.npy", "big_f4.npy", "f2.npy", "i2.npy", "i8.npy"}) {
    CAPTURE(name);
    CHECK(read_npy(sample(name)) == expected);
  }
}

TEST_CASE("an array round-trips, and a faulty file is refused") {
  for (const Array& array : {Array(0.1), Array{1, 2}, Array(), Array({2, 1}, {1e-300, 3})}) {
    CHECK(parse_npy(to_npy(array), "a.npy") == array);
  }
  const std::string good = to_npy({1, 2});
  const auto error = [](const std::string& bytes) { return error_of([&] { parse_npy(bytes, "a.npy"); }); };
  CHECK(contains(error(good.substr(0, good.size() - 1)), "needs 16 bytes"));
  CHECK(contains(error(replaced(good, "'<f8'", "'|O' ")), "pickled"));
  CHECK(contains(error(replaced(good, "'<f8'", "'<c8'")), "'<c8'"));
  CHECK(contains(error(replaced(good, "(2,), }", "(4294967296, 4294967296), }")), "too large"));
  CHECK(contains(error("1,2,3,4,5,6,7,8"), "not a .npy file"));
}

TEST_CASE("images read with y upward and levels from 0 to 1") {
  CHECK(read_image(sample("grey16.png")) == Array({2, 2}, {1 / 65535.0, 32768 / 65535.0, 0, 1}));
  const Array colour = read_image(sample("alpha.png"));
  CHECK(colour.shape == Extents{1, 2, 3});
  CHECK(relative_error(colour, {1, 0, 0, 0.2, 0.2, 0.2}) < 1e-12);
  const std::string dark_logo = to_png(Array({1, 2, 2}, {0, 1, 0, 0}));  // Opaque black, then transparent.
  CHECK(parse_image(dark_logo, "a.png") == Array({1, 2}, {0, 1}));
  const Array grey = read_image(sample("grey.jpg"));
  CHECK(grey.shape == Extents{8, 8});
  CHECK(relative_error(grey, Array::filled({8, 8}, 0.4)) < 0.01);
}

TEST_CASE("an image round-trips, and a faulty one is refused") {
  const std::string png = to_png(Array({2, 2}, {-1, 0.2, 0.4, 7}));
  CHECK(relative_error(parse_image(png, "a.png"), {0, 0.2, 0.4, 1}) < 1e-12);
  CHECK(parse_image(to_png(Array::filled({1, 2, 3}, 0.2)), "a.png").shape == Extents{1, 2});
  const auto error = [](const std::string& bytes) { return error_of([&] { parse_image(bytes, "a.png"); }); };
  CHECK(contains(error(png.substr(0, 45)), "damaged"));
  CHECK(contains(error("GIF89a"), "neither a PNG nor a JPEG"));
  std::string long_chunk = png;
  long_chunk[33] = 0x7B;  // The pixels' chunk claims 2 GB.
  CHECK(contains(error(long_chunk), "damaged"));
  CHECK(contains(error(grey_png(16386, deflated(""))), "too large"));
}

TEST_CASE("a PNG with any one bit flipped, or cut anywhere, is refused") {
  const std::string png = contents_of(sample("grey16.png"));
  for (std::size_t at = 0; at < png.size(); ++at) {
    std::string flipped = png;
    flipped[at] = static_cast<char>(flipped[at] ^ 4);
    CHECK_THROWS_AS(parse_image(flipped, "a.png"), InputError);
    CHECK_THROWS_AS(parse_image(png.substr(0, at), "a.png"), InputError);
  }
}

TEST_CASE("a PNG must hold exactly its pixels, and what is beyond them is never inflated") {
  const std::string pixels(8 * 9, '\0');
  CHECK(parse_image(grey_png(8, deflated(pixels)), "a.png") == Array::filled({8, 8}, 0));
  std::string wrong_sum = deflated(pixels);
  wrong_sum.back() = static_cast<char>(wrong_sum.back() ^ 1);
  for (const std::string& data : {wrong_sum, deflated(pixels.substr(9)), deflated(pixels + pixels)}) {
    CHECK(contains(error_of([&] { parse_image(grey_png(8, data), "a.png"); }), "damaged"));
  }
  // A reader that went on would meet the damage at the end, and name that.
  std::string endless = deflated(std::string(1 << 22, '\0'));
  endless.replace(endless.size() - 20, 20, 20, '\xFF');
  CHECK(contains(error_of([&] { parse_image(grey_png(8, endless), "a.png"); }), "Extra compressed data"));
}

TEST_CASE("an interlaced PNG reads as any other") {
  const Array levels = read_image(sample("interlaced.png"));  // 0 to 44, from the top left.
  REQUIRE(levels.shape == Extents{5, 9});
  for (std::size_t i = 0; i < 45; ++i) {
    const std::size_t expected = 9 * (4 - i / 9) + i % 9;
    CHECK(255 * levels[i] == doctest::Approx(expected));
  }
}

TEST_CASE("a JPEG whose data are missing, cut short or corrupt is refused") {
  const std::string whole = contents_of(sample("grey.jpg"));
  for (const std::string& damaged :
       {contents_of(sample("no_scan.jpg")), contents_of(sample("bad_code.jpg")), whole.substr(0, whole.size() - 4)}) {
    CHECK(contains(error_of([&] { parse_image(damaged, "a.jpg"); }), "damaged"));
  }
}

}  // namespace
}  // namespace saltus::test

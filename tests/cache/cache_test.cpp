#include <thread>

#include "cache/disk/disk_store.hpp"
#include "cache/entry_format.hpp"
#include "cache/memory_layer.hpp"
#include "cache/remote/s3_store.hpp"
#include "cache/remote/schemes.hpp"
#include "support.hpp"
#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln::test {
namespace {

EntryPtr numbered(int number) { return seal(sample_entry("scale<" + std::to_string(number) + ">")); }

TEST(EntryFormat, IsThatOfTheGoldenFile) {
  const EntryPtr entry = seal(sample_entry());
  const std::string golden = read_file(fs::path(CUKILN_GOLDEN) / "entry-v2", 1 << 20).value_or("");
  EXPECT_EQ(write_entry(*entry), golden);
  EXPECT_EQ(write_entry(*read_entry(golden, entry->name)), golden);
}

TEST(EntryFormat, OfAnOlderVersionIsAQuietMiss) {
  const std::string golden = read_file(fs::path(CUKILN_GOLDEN) / "entry-v1", 1 << 20).value_or("");
  EXPECT_EQ(read_entry(golden, seal(sample_entry())->name), nullptr);
}

TEST(EntryFormat, NoticesEveryCutAndEveryFlippedBit) {
  const EntryPtr entry = seal(sample_entry());
  const std::string bytes = write_entry(*entry);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    ASSERT_THROW(read_entry(bytes.substr(0, i), entry->name), FormatError);
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << (i % 8)));
    ASSERT_THROW(read_entry(flipped, entry->name), FormatError);
  }
  EXPECT_THAT([&] { read_entry(bytes, numbered(1)->name); }, ThrowsMessage<FormatError>(HasSubstr("another entry")));
}

TEST(EntryFormat, WithARightChecksumAndWrongLengthsTakesNoMoreMemoryThanItsBytes) {
  const EntryPtr entry = seal(sample_entry());
  const std::string bytes = write_entry(*entry);
  Random random;
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string body = bytes.substr(0, bytes.size() - kDigestLength);
    const std::string claim = encode(std::uint64_t{1} << random.below(64));
    body.replace(14 + random.below(body.size() - 14), random.below(3), claim);
    try {
      ASSERT_LE(read_entry(body + digest(body), entry->name)->data.size(), body.size());
    } catch (const FormatError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 4000);
}

TEST(EntryFormat, OfAnotherVersionIsAQuietMiss) {
  const std::string body = "cukiln-entry\n" + encode(kCacheVersion + 1) + "anything";
  EXPECT_EQ(read_entry(body + digest(body), "name"), nullptr);
}

TEST(EntryFormat, RefusesAFieldOutsideItsStruct) {
  Entry entry = sample_entry();
  entry.kernels[0].parameters[1].fields[1].offset = 14;
  EXPECT_THROW(seal(entry), FormatError);
}

TEST(MemoryLayer, DropsTheLeastRecentlyUsed) {
  MemoryLayer memory;
  memory.set_capacity(10000);
  for (const int number : {1, 2}) memory.publish(numbered(number));
  memory.touch(numbered(1)->name);
  memory.publish(numbered(3));
  EXPECT_THAT(memory.list_namesakes("scale.cu"), ElementsAre(numbered(3)->name, numbered(1)->name));
}

class Disk : public InFolder {
 protected:
  void put(DiskStore& store, int number) {
    const EntryPtr entry = numbered(number);
    store.put(entry->name, ids_of(*entry), write_entry(*entry));
    fs::last_write_time(folder().entry_path(entry->name),
                        fs::file_time_type::clock::now() - std::chrono::seconds(100000 - number));
  }
  [[nodiscard]] CacheFolder folder() const { return CacheFolder(dir()); }
};

TEST_F(Disk, EvictsTheLeastRecentlyUsedAndItsMarks) {
  DiskStore store(dir(), Usage{1 << 20, 3});
  for (const int number : {1, 2, 3}) put(store, number);
  store.touch(numbered(1)->name);
  put(store, 4);
  EXPECT_THAT(store.list(namesake_id("scale.cu")),
              ElementsAre(numbered(1)->name, numbered(4)->name, numbered(3)->name));
  EXPECT_FALSE(fs::exists(folder().index_dir(request_id(numbered(2)->program, "scale<2>"))));
}

TEST_F(Disk, TooLargeToScanKeepsItsCapAndItsRecentEntries) {
  DiskStore store(dir(), Usage{1 << 30, 1500});
  for (int number = 0; number < 1700; ++number) put(store, number);
  EXPECT_EQ(folder().all_entries().size(), 1500U);
  for (int number = 400; number < 1700; ++number) ASSERT_TRUE(store.get(numbered(number)->name)) << number;
}

TEST_F(Disk, HealsAUsageFileThatIsLostOrWrong) {
  DiskStore store(dir(), Usage{1 << 20, 5});
  for (int number = 0; number < 5; ++number) put(store, number);
  fs::remove(folder().usage_path());
  put(store, 5);
  EXPECT_EQ(folder().all_entries().size(), 5U);
  write_file(folder().usage_path(), std::string(4096, '\x7f'), dir());
  put(store, 6);
  EXPECT_EQ(folder().all_entries().size(), 5U);
}

TEST_F(Disk, KeepsItsCapUnderManyWriters) {
  DiskStore store(dir(), Usage{1 << 20, 20});
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&store, thread] {
      for (int i = 0; i < 40; ++i) {
        const EntryPtr entry = numbered((thread * 100) + i);
        store.put(entry->name, ids_of(*entry), write_entry(*entry));
      }
    });
  }
  threads.clear();
  EXPECT_THAT(folder().all_entries().size(), AllOf(::testing::Le(20U), ::testing::Ge(10U)));
}

TEST(RemoteAddress, HasAllItsPartsAndNeverQuotesThePassword) {
  const Url address = Url::parse("redis://me:p%40ss:w@rd%21@[::1]:7000/3");
  EXPECT_EQ(std::tuple(address.user, address.password, address.host, address.port, address.path),
            std::tuple("me", "p@ss:w@rd!", "::1", 7000, "3"));
  for (const char* url : {"ftp://:s3cr3t@host", "redis://:s3cr3t@host:port", "redis://:s3cr3t@",
                          "redis://:s3cr3t@host/db", "redis://:s3cr3t", "https://host/s3cr3t@other",
                          "https://host/?key=s3cr3t", "https://s3cr3t%0A@host", "https://me:s3cr3t@host/a b",
                          "s3://s3cr3t@bucket", "s3://key:s3cr3t@bucket:9000", "s3://key:s3cr3t@bucket/a/../b"}) {
    EXPECT_THAT([&] { RemoteAddress::parse(url); }, ThrowsMessage<ArgumentError>(::testing::Not(HasSubstr("s3cr3t"))));
  }
}

TEST(RemoteAddress, OfAnyTextIsRefusedOrHasALabelThatMeansTheSameWithNoPassword) {
  constexpr std::array kSchemes{"http", "https", "s3", "rediss"};
  constexpr std::array kPieces{"a", "b.c", "7", ":", "/", "/", "%", "%2F", "?", "#", "[", "]", " ", "..", "\n", "@"};
  Random random;
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string text = std::string(random.pick(kSchemes)) + "://me:s3cr3t@h" + random.text(kPieces, 5);
    std::string label;
    try {
      label = RemoteAddress::parse(text).label();
    } catch (const ArgumentError& error) {
      EXPECT_FALSE(contains(error.what(), "s3cr3t")) << text;
      continue;
    }
    ++accepted;
    EXPECT_FALSE(contains(label, "s3cr3t")) << text;
    EXPECT_EQ(RemoteAddress::parse(label).label(), label) << text;
  }
  EXPECT_GT(accepted, 500);
}

TEST(ObjectIndex, CutAnywhereGivesTheNamesBeforeTheCut) {
  const std::vector<std::string> names{numbered(1)->name, numbered(2)->name, numbered(3)->name};
  const std::string bytes = write_object_index(names);
  EXPECT_EQ(bytes, "cukiln-index\n" + names[0] + "\n" + names[1] + "\n" + names[2] + "\n");
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    const std::string cut = bytes.substr(0, size);
    std::vector<std::string> whole = names;
    std::erase_if(whole, [&](const std::string& name) { return !contains(cut, name); });
    EXPECT_EQ(read_object_index(cut), whole);
  }
  EXPECT_EQ(read_object_index("<html>"), std::nullopt);
}

TEST(ObjectIndex, OfAnyTextGivesOnlyNamesOfEntries) {
  const std::string name = numbered(1)->name;
  const std::vector<std::string> pieces{name, "\n", "\n", "\r", "../", "?", host_code_name(digest("")), {'\0'}};
  Random random;
  for (int i = 0; i < 2000; ++i) {
    const std::string lines = random.text(pieces, 8);
    const bool has_name = contains("\n" + lines + "\n", "\n" + name + "\n");
    EXPECT_EQ(read_object_index("cukiln-index\n" + lines), std::vector<std::string>(has_name ? 1 : 0, name));
  }
}

// Where the store would send its requests with only these of Amazon's variables set. Nothing is sent.
std::string s3_url(std::string_view url, const std::map<std::string, std::string>& variables = {}) {
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3",
                           "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_CA_BUNDLE"})
    ::unsetenv(name);
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  return S3Store(Url::parse(url), {}).endpoint().url;
}

TEST(S3Store, FindsItsServerAsAmazonsToolsDo) {
  EXPECT_EQ(s3_url("s3://kernels"), "https://kernels.s3.us-east-1.amazonaws.com/");
  EXPECT_EQ(s3_url("s3://kernels/a//b c=~/", {{"AWS_REGION", "eu-west-2"}, {"AWS_DEFAULT_REGION", "other"}}),
            "https://kernels.s3.eu-west-2.amazonaws.com/a/b%20c%3D~/");
  EXPECT_EQ(s3_url("s3://my.kernels", {{"AWS_DEFAULT_REGION", "cn-north-1"}}),
            "https://s3.cn-north-1.amazonaws.com.cn/my.kernels/");
  EXPECT_EQ(s3_url("s3://kernels/a", {{"AWS_ENDPOINT_URL_S3", "http://[::1]:9/"}, {"AWS_ENDPOINT_URL", "http://b"}}),
            "http://[::1]:9/kernels/a/");
  for (const auto& variable : std::map<std::string, std::string>{{"AWS_REGION", "s3cr3t.example/"},
                                                                 {"AWS_ENDPOINT_URL", "http://me:s3cr3t@host"},
                                                                 {"AWS_ENDPOINT_URL_S3", "s3cr3t:9000"},
                                                                 {"AWS_ACCESS_KEY_ID", "s3cr3t\nHost: other"},
                                                                 {"AWS_SECRET_ACCESS_KEY", "s3cr3t"}}) {
    EXPECT_THAT(
        [&] { s3_url("s3://kernels", {variable}); },
        ThrowsMessage<std::runtime_error>(AllOf(HasSubstr(variable.first), ::testing::Not(HasSubstr("s3cr3t")))));
  }
}

}  // namespace
}  // namespace cukiln::test

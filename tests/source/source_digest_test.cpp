// The digest that a hit takes of a header is the one that a compile has recorded.
#include "source/source_digest.hpp"

#include <sys/stat.h>

#include "source/source_file.hpp"
#include "support.hpp"

namespace cukiln::test {
namespace {

class SourceDigest : public InFolder {};

TEST_F(SourceDigest, IsThatOfTheCleanedText) {
  const std::string large(100000, 'a');
  const fs::path path = dir() / "header.h";
  for (const std::string& text :
       {std::string(), std::string("int a;\n"), large, large + "\r\n", "\xef\xbb\xbf" + large}) {
    write_file(path, text, dir());
    EXPECT_EQ(digest_of_source(path), read_source(path)->digest);
  }
  write_file(path, large + '\0', dir());
  EXPECT_THROW(digest_of_source(path), CompileError);
}

TEST_F(SourceDigest, IsEmptyForWhatIsNoFile) {
  ASSERT_EQ(::mkfifo((dir() / "fifo").c_str(), 0600), 0);
  for (const fs::path& path : {dir() / "absent", dir() / "fifo", dir() / "fifo" / "below", dir()})
    EXPECT_EQ(digest_of_source(path), "");
}

}  // namespace
}  // namespace cukiln::test

// Nothing is compiled here, so a few names can stand for every list and header that the library embeds.
#include "util/embedded.hpp"

std::optional<std::string_view> cukiln::embedded_file(std::string_view /*path*/) { return "free exp quoted strlen"; }

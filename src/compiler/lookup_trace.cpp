// A reply's digest covers the text as it is served, and the file's identity, on which `#pragma once` depends.
#include "compiler/lookup_trace.hpp"

#include <algorithm>

#include "util/digest.hpp"

namespace cukiln {
namespace {

std::string digest_of(const FileReply& reply) {
  return reply.identity.empty() ? "" : digest(reply.identity + digest(reply.text));
}

}  // namespace

FetchFile traced(const FetchFile& fetch, std::vector<Lookup>& trace) {
  return [&fetch, &trace](const std::string& path) {
    FileReply reply = fetch(path);
    trace.push_back({path, digest_of(reply)});
    return reply;
  };
}

bool replay(std::span<const Lookup> trace, const FetchFile& fetch) {
  return std::ranges::all_of(trace,
                             [&](const Lookup& lookup) { return digest_of(fetch(lookup.path)) == lookup.reply; });
}

}  // namespace cukiln
